"""Train nets on packed rows with Lightning: AdamW on the MSE, stopped early on validation rows.

The nets are so small that a DataLoader and Lightning's bookkeeping would cost more than the
arithmetic. So rows are gathered a block at a time, and one Lightning step takes an optimiser step
for every batch in its block.
"""

import copy
import logging
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from numpy.typing import NDArray
from pytorch_lightning.strategies import DDPStrategy, SingleDeviceStrategy
from torch import Tensor, nn

from chessworth.compute.errors import ChessworthError
from chessworth.learning.adam import BareAdamW
from chessworth.learning.inference import one_thread, predict
from chessworth.learning.settings import Hardware, Training

__all__ = ["Fit", "OnEpoch", "Rows", "fit", "fit_members", "predict", "quiet_lightning"]

OnEpoch: TypeAlias = Callable[[int, float], object]
"""Called with the epoch, counted from 0, and its validation MSE. It may raise to stop training."""

BLOCK_BATCHES = 128


@dataclass(frozen=True)
class Rows:
    """Arrays with a row for each example. A net gets its inputs in the types they have here."""

    inputs: tuple[NDArray[Any], ...]
    targets: NDArray[Any]

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: NDArray[Any]) -> "Rows":
        """The rows at these indices, or under this mask."""
        return Rows(tuple(array[rows] for array in self.inputs), self.targets[rows])


@dataclass(frozen=True)
class Fit:
    val_mse: float
    """The validation MSE of the weights that were kept."""
    curves: dict[int, dict[str, float]]
    """`train_mse` and `val_mse` by epoch. The first is the mean over the epoch's batches."""


class _Members(pl.LightningModule):
    """Nets that train side by side, each with its own rows, optimiser and early stopping."""

    # Buffers, because only the state comes back from the processes of a distributed run.
    history: Tensor
    best: Tensor

    def __init__(
        self,
        nets: Sequence[nn.Module],
        train: Sequence[Rows],
        validation: Sequence[Rows],
        training: Training,
        seed: int,
        on_epoch: OnEpoch | None,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.nets = nn.ModuleList(nets)
        self.train_rows, self.validation_rows = train, validation
        self.settings, self.seed, self.on_epoch = training, seed, on_epoch
        self.bare: list[BareAdamW] = []
        self.register_buffer("history", torch.full((training.max_epochs, 2), math.nan))
        self.register_buffer("best", torch.full((len(nets),), math.inf))
        self.best_weights: list[dict[str, Tensor]] = [{} for _ in nets]
        self.waited = [0] * len(nets)
        self.train_mse = np.zeros(len(nets))

    def configure_optimizers(self) -> list[torch.optim.AdamW]:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return [
            torch.optim.AdamW(net.parameters(), rate, weight_decay=decay, fused=True)
            for net in self.nets
        ]

    def active(self) -> list[int]:
        return [m for m, waited in enumerate(self.waited) if waited < self.settings.patience]

    def blocks(self) -> Iterator[tuple[int, float, list[Tensor]]]:
        """One epoch of (member, share of its rows already seen, inputs and targets)."""
        devices = self.trainer.world_size
        # Autocast would keep its copies of the first weights until the Lightning step ends.
        size = self.batch_size() * (1 if self.mixed() else BLOCK_BATCHES)
        for member in self.active():
            rows = self.train_rows[member]
            order = np.random.default_rng([self.seed, self.current_epoch]).permutation(len(rows))
            if devices > 1:  # equal shares, or one process would wait for ever for the others
                order = np.resize(order, math.ceil(len(rows) / devices) * devices)
                order = order[self.global_rank :: devices]
            for start in range(0, len(order), size):
                chosen = order[start : start + size]
                arrays = (array.take(chosen, axis=0) for array in (*rows.inputs, rows.targets))
                yield member, start / len(order), [torch.from_numpy(array) for array in arrays]

    def batch_size(self) -> int:
        """This device's part of a batch."""
        return math.ceil(self.settings.batch_size / self.trainer.world_size)

    def mixed(self) -> bool:
        return str(self.trainer.precision).endswith("mixed")

    def on_train_start(self) -> None:
        # Lightning has work to do in a step only if it shares gradients or scales the loss.
        if isinstance(self.trainer.strategy, SingleDeviceStrategy) and not self.mixed():
            self.bare = [BareAdamW(optimiser) for optimiser in self.trainer.optimizers]

    def on_train_epoch_start(self) -> None:
        self.train_mse[self.active()] = 0

    def training_step(self, block: tuple[int, float, list[Tensor]]) -> None:
        member, seen, (*inputs, targets) = block
        net, optimisers = self.nets[member], self.optimizers()
        optimiser = optimisers[member] if isinstance(optimisers, list) else optimisers
        share = self.trainer.world_size / len(self.train_rows[member])
        columns = (tensor.split(self.batch_size()) for tensor in (*inputs, targets.to(self.dtype)))
        errors = []
        for *batch, wanted in zip(*columns, strict=True):
            optimiser.param_groups[0]["lr"] = self.settings.rate_at(self.current_epoch + seen)
            loss = nn.functional.mse_loss(net(*batch).to(self.dtype), wanted)
            if self.bare:
                self.bare[member].descend(loss)
            else:
                self.manual_backward(loss)
                optimiser.step()
                optimiser.zero_grad()
            errors.append(loss.detach() * len(wanted))
            seen += share * len(wanted)
        self.train_mse[member] += share * torch.stack(errors).sum().item()

    def on_train_epoch_end(self) -> None:
        errors = np.array(self.best.tolist())
        for member in self.active():
            net, rows = self.nets[member], self.validation_rows[member]
            errors[member] = np.mean((predict(net, rows.inputs) - rows.targets) ** 2)
            self.waited[member] += 1
            if errors[member] < self.best[member]:
                self.best[member], self.waited[member] = errors[member], 0
                self.best_weights[member] = copy.deepcopy(net.state_dict())
        train_mse = self.history.new_tensor(_pooled(self.train_mse, self.train_rows))
        self.history[self.current_epoch, 0] = self.trainer.strategy.reduce(train_mse)
        self.history[self.current_epoch, 1] = _pooled(errors, self.validation_rows)
        if self.on_epoch:
            self.on_epoch(self.current_epoch, self.history[self.current_epoch, 1].item())
        self.trainer.should_stop = not self.active()

    def on_train_end(self) -> None:
        for net, weights in zip(self.nets, self.best_weights, strict=True):
            if weights:
                net.load_state_dict(weights)


class _Epochs:
    """What Lightning iterates over in place of a DataLoader, once an epoch."""

    def __init__(self, members: _Members) -> None:
        self.members = members

    def __iter__(self) -> Iterator[tuple[int, float, list[Tensor]]]:
        return self.members.blocks()


def _pooled(errors: Any, rows: Sequence[Rows]) -> float:
    return float(np.average(errors, weights=[len(part) for part in rows]))


@contextmanager
def quiet_lightning() -> Iterator[None]:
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


@contextmanager
def _no_subnormals() -> Iterator[None]:
    """Adam's averages for rare inputs decay into subnormal numbers, which many CPUs do slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _trainer(training: Training, hardware: Hardware, members: int) -> pl.Trainer:
    strategy: str | DDPStrategy = hardware.strategy
    if hardware.strategy.startswith("ddp") or (strategy == "auto" and hardware.devices > 1):
        # Lightning's plain "ddp" would run the whole command again in each process, logging too.
        strategy = DDPStrategy(
            start_method="fork" if hardware.accelerator == "cpu" else "spawn",
            find_unused_parameters=members > 1,
        )
    try:
        return pl.Trainer(
            accelerator=hardware.accelerator,
            devices=hardware.devices,
            precision=hardware.precision,
            strategy=strategy,
            max_epochs=training.max_epochs,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
        )
    except (MisconfigurationException, ValueError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise ChessworthError(
            f"Change `hardware` in the params. Lightning says: {reason}"
        ) from None


def fit_members(
    nets: Sequence[nn.Module],
    train: Sequence[Rows],
    validation: Sequence[Rows],
    training: Training,
    hardware: Hardware,
    *,
    seed: int,
    on_epoch: OnEpoch | None = None,
) -> Fit:
    """Train each net on its own rows, exactly as `fit` would, but an epoch of all at a time.

    The errors are over all the rows together. A net that has stopped counts with its best weights.
    """
    if not all(len(rows) for rows in (*train, *validation)):
        raise ChessworthError("Training needs both training and validation rows. Add more games.")
    with quiet_lightning(), one_thread(), _no_subnormals(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        trainer = _trainer(training, hardware, len(nets))
        apart = isinstance(trainer.strategy, DDPStrategy)
        live = None if apart else on_epoch
        members = _Members(nets, train, validation, training, seed, live)
        try:
            trainer.fit(members, _Epochs(members))
        except SystemExit:
            if trainer.interrupted:  # Lightning turns Ctrl-C into an exit
                raise KeyboardInterrupt from None
            raise
    members.float()
    if not members.best.isfinite().all():
        raise ChessworthError("Training diverged in its first epoch. Lower the learning rate.")
    curves = {
        epoch: {"train_mse": train_mse, "val_mse": val_mse}
        for epoch, (train_mse, val_mse) in enumerate(members.history.tolist())
        if not math.isnan(val_mse)
    }
    if apart and on_epoch:
        for epoch, errors in curves.items():
            on_epoch(epoch, errors["val_mse"])
    return Fit(_pooled(members.best.tolist(), validation), curves)


def fit(
    net: nn.Module,
    train: Rows,
    validation: Rows,
    training: Training,
    hardware: Hardware,
    *,
    seed: int,
    on_epoch: OnEpoch | None = None,
) -> Fit:
    """Train `net`, and leave it on the CPU, in float32, with the weights of its best epoch.

    `net(*inputs)` gives shape (n,). `seed` fixes the order of the rows and any dropout; the first
    weights are the caller's to seed. The work is on one thread, so the result does not depend on
    the number of cores. With a distributed strategy the devices share each batch, and `on_epoch`
    hears of the epochs only after the last.
    """
    return fit_members(
        [net], [train], [validation], training, hardware, seed=seed, on_epoch=on_epoch
    )
