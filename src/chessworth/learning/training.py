"""Train a module with a stock Trainer: early stopping, a checkpoint each epoch, and resuming."""

import pickle
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import (
    EarlyStopping,
    ProgressBar,
    RichProgressBar,
    StochasticWeightAveraging,
)
from pytorch_lightning.loggers import CSVLogger, Logger
from pytorch_lightning.utilities.seed import isolate_rng

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note, warn
from chessworth.learning.callbacks import KeepBest, LastCheckpoint, SeedEachEpoch, make_callback
from chessworth.learning.data import RowData
from chessworth.learning.hardware import make_trainer, quiet_lightning
from chessworth.learning.module import OPTIMISER, Regressor
from chessworth.learning.nets import one_thread
from chessworth.learning.settings import Hardware, Training

LAST, FINISHED = "last.ckpt", "finished.pt"


class Diverged(ChessworthError):
    """No epoch had a finite validation error."""


class FitOptions(TypedDict, total=False):
    """The arguments of `fit` that do not change the weights, for callers to pass on."""

    logger: Logger | None
    callbacks: Sequence[pl.Callback]
    checkpoints: Path | None
    outputs: Path | None
    name: str
    progress: bool


@dataclass(frozen=True)
class Fit:
    val_mse: float
    """The validation MSE of the weights that were kept."""
    curves: dict[int, dict[str, float]]
    """`train_mse` and `val_mse` by epoch. The first is the mean over the epoch's batches."""


@contextmanager
def _no_subnormals() -> Iterator[None]:
    """Adam's averages for rare inputs decay into subnormal numbers, which many CPUs do slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Lightning turns Ctrl-C into an exit and then ignores it; and SIGTERM into a clean exit."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit as stop:
        if not isinstance(stop.__context__, KeyboardInterrupt) and stop.code is not None:
            raise
        signal.signal(signal.SIGINT, handler)
        raise KeyboardInterrupt from None


def _read(path: Path) -> dict[str, Any] | None:
    """One of our own files, if it is there and whole. It may hold only tensors and plain values."""
    if not path.is_file():
        return None
    try:
        return torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, IndexError, KeyError):
        warn(f"Cannot resume from {path}, which is damaged or holds more than tensors.")
        path.unlink()
        return None


def _averages_at_the_end(callbacks: Sequence[pl.Callback]) -> bool:
    """Whether the result is an average that no epoch validates, and that needs the last epoch."""
    return any(isinstance(callback, StochasticWeightAveraging) for callback in callbacks)


def _with_usual(
    callbacks: Sequence[pl.Callback], training: Training, progress: bool
) -> list[pl.Callback]:
    """These callbacks, then the usual ones that they do not replace."""
    chosen = list(callbacks)
    stopping = EarlyStopping("val_mse", patience=training.patience)
    has_own = any(callback.state_key == stopping.state_key for callback in chosen)
    if not has_own and not _averages_at_the_end(chosen):
        chosen.append(stopping)
    if progress and sys.stderr.isatty() and not _has_bar(chosen):
        chosen.append(RichProgressBar(refresh_rate=4, console_kwargs={"stderr": True}))
    return chosen


def _has_bar(callbacks: Sequence[pl.Callback]) -> bool:
    return any(isinstance(callback, ProgressBar) for callback in callbacks)


def _replay(curves: dict[int, dict[str, float]], logger: Logger | None) -> None:
    """Give a new run the epochs that an interrupted one had done."""
    if logger:
        for epoch, errors in curves.items():
            logger.log_metrics(errors, epoch)
        logger.finalize("success")


def _validation_mse(module: Regressor, data: RowData) -> float:
    with quiet_lightning(), one_thread():
        trainer = make_trainer(Hardware(), logger=False, enable_progress_bar=False)
        return float(trainer.validate(module, data, verbose=False)[0]["val_mse"])


def fit(
    module: Regressor,
    data: RowData,
    training: Training,
    hardware: Hardware,
    *,
    seed: int,
    logger: Logger | None = None,
    callbacks: Sequence[pl.Callback] = (),
    checkpoints: Path | None = None,
    outputs: Path | None = None,
    name: str = "The net",
    progress: bool = False,
) -> Fit:
    """Train `module`, and leave it on the CPU, in float32, each member with its best weights.

    `seed` fixes any dropout; the first weights and the order of the rows are the caller's to seed.
    The work is on one thread, so the result does not depend on the number of cores.

    `checkpoints` is a folder for this very training: the same data, params and code. A training
    that was cut short goes on from there, and ends with the same weights. `outputs` is where
    callbacks write unless they are told otherwise. `progress` shows a bar in a terminal.
    """
    module.hparams.update(training.model_dump(include=set(OPTIMISER)))
    added = [*map(make_callback, training.callbacks), *callbacks]
    averaged = _averages_at_the_end(added)
    with ExitStack() as stack:
        folder = checkpoints or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if result := _read(folder / FINISHED):
            note(f"{name}: resuming from a checkpoint; its training had finished.")
            _replay(result["curves"], logger)
        else:
            for context in (quiet_lightning, one_thread, _no_subnormals, _interruptible):
                stack.enter_context(context())
            stack.enter_context(isolate_rng(include_cuda=False))
            keep = KeepBest(folder / FINISHED, keep_last=averaged)
            chosen = [SeedEachEpoch(seed), keep, *_with_usual(added, training, progress)]
            if last := _read(folder / LAST):
                note(f"{name}: resuming from the checkpoint of epoch {last['epoch']}.")
                _replay(last["callbacks"][keep.state_key]["curves"], logger)
            chosen += [LastCheckpoint(folder / LAST)] if checkpoints else []
            if training.callbacks and not logger:  # LearningRateMonitor and its like need one
                logger = CSVLogger(outputs or folder, name="")
            trainer = make_trainer(
                hardware,
                max_epochs=training.max_epochs,
                logger=logger or False,
                callbacks=chosen,
                default_root_dir=outputs or folder,
                enable_checkpointing=any(isinstance(c, pl.callbacks.Checkpoint) for c in chosen),
                enable_progress_bar=_has_bar(chosen),
                enable_model_summary=False,
                enable_autolog_hparams=False,
                num_sanity_val_steps=0,
            )
            trainer.fit(module, data, ckpt_path=folder / LAST if last else None, weights_only=True)
            result = torch.load(folder / FINISHED, weights_only=True)

    members = module.cpu().float().members
    if len(result["errors"]) < len(members):
        raise Diverged(f"{name} diverged in its first epoch. Lower the learning rate.")
    for member, net in enumerate(members):
        net.load_state_dict(result["weights"][member])
    if averaged:
        val_mse = _validation_mse(module, data)
    else:
        errors = [result["errors"][member] for member in range(len(members))]
        sizes = [len(rows) for rows in data.rows("validation")]
        val_mse = float(np.average(errors, weights=sizes))
    if val_mse > (constant := data.constant_mse()):
        warn(
            f"{name} is worse than a constant prediction: its validation MSE is {val_mse:.4g}, and "
            f"that of the mean {constant:.4g}. Try another learning rate, or more epochs."
        )
    return Fit(val_mse, result["curves"])
