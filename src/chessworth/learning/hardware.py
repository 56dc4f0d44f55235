"""The `hardware` params as a Lightning Trainer."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from chessworth.compute.errors import ChessworthError
from chessworth.learning.settings import Hardware

if TYPE_CHECKING:
    from pytorch_lightning import Trainer


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hide Lightning's banners and tips, which each of a stage's trainings would repeat."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def make_trainer(hardware: Hardware, **options: Any) -> "Trainer":
    from lightning_fabric.plugins.environments.lightning import LightningEnvironment
    from lightning_fabric.utilities.exceptions import MisconfigurationException
    from pytorch_lightning import Trainer
    from pytorch_lightning.strategies import DDPStrategy, StrategyRegistry

    if hardware.strategy != "auto" and hardware.strategy not in StrategyRegistry:
        raise ChessworthError(
            f"Change `hardware` in the params: hardware.strategy is {hardware.strategy!r}, which "
            "Lightning does not know. Use auto, or ddp for several devices."
        )
    strategy: str | DDPStrategy = hardware.strategy
    if hardware.strategy.startswith("ddp") or (strategy == "auto" and hardware.devices > 1):
        # Lightning's plain "ddp" would run the whole command again in each process, logging too.
        strategy = DDPStrategy(
            start_method="fork" if hardware.accelerator == "cpu" else "spawn",
            find_unused_parameters=True,  # such as those of a member that has no rows left
        )
    # A stage starts its own processes. Left to itself, Lightning would take a SLURM job's tasks
    # for them, and the task's number for a rank that logs and saves nothing.
    environment = LightningEnvironment()
    environment.set_global_rank(0)
    try:
        return Trainer(
            accelerator=hardware.accelerator,
            devices=hardware.devices,
            precision=hardware.precision,
            strategy=strategy,
            plugins=[environment],
            **options,
        )
    except (MisconfigurationException, ValueError, RuntimeError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ChessworthError(
            f"Change `hardware` in the params, now {hardware}. Lightning says: {reason}"
        ) from None


def check(hardware: Hardware) -> None:
    """Refuse a strategy or a device that this machine lacks. The defaults need no Lightning."""
    if hardware != Hardware():
        import pytorch_lightning  # noqa: F401  (it sets its log level as it is imported)

        with quiet_lightning():
            make_trainer(hardware, logger=False)
