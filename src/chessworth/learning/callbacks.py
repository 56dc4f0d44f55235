"""The callbacks of every training, and those that the params add."""

import importlib
import math
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from torch import Tensor

from chessworth.compute.atomic import atomic_file
from chessworth.compute.errors import ChessworthError
from chessworth.learning.module import Regressor, member_metric
from chessworth.learning.plugins import blamed, is_plugin, load_plugin
from chessworth.learning.settings import CallbackSettings

CURVES = ("train_mse", "val_mse")


def make_callback(settings: CallbackSettings) -> pl.Callback:
    path = settings.class_path
    if is_plugin(path):
        kind = load_plugin(path)
    else:
        module, _, name = path.rpartition(".")
        if module.startswith("lightning.pytorch"):
            raise ChessworthError(f"In {path}, write pytorch_lightning for lightning.pytorch.")
        with blamed(path, "be imported"):
            kind = getattr(importlib.import_module(module), name)
    if not (isinstance(kind, type) and issubclass(kind, pl.Callback)):
        raise ChessworthError(f"{path} is not a subclass of pytorch_lightning.Callback.")
    with blamed(path, f"be made with the init_args {settings.init_args}"):
        return kind(**settings.init_args)


def seed_all(*entropy: int) -> None:
    """Seed the global generators of torch, NumPy and Python, any of which a plug-in may use."""
    pl.seed_everything(int(np.random.SeedSequence(entropy).generate_state(1)[0]), verbose=False)


class SeedEachEpoch(pl.Callback):
    """Dropout then follows from the seed and the epoch, so a resumed training repeats it."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        seed_all(self.seed, trainer.current_epoch, trainer.global_rank)


class LastCheckpoint(ModelCheckpoint):
    """Rewrites one file after every epoch. Its own class keeps its state apart from a user's."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            path.parent, path.stem, save_on_train_epoch_end=True, enable_version_counter=False
        )


class KeepBest(pl.Callback):
    """Records the curves and each member's best weights, and writes both when training ends.

    A file is how results leave the processes of a distributed run, and outlive a killed stage.
    """

    def __init__(self, result: Path, keep_last: bool = False) -> None:
        """With `keep_last`, the weights that training ends with replace the best epoch's."""
        self.result = result
        self.keep_last = keep_last
        self._validated: list[dict[str, Tensor]] = []
        self.curves: dict[int, dict[str, float]] = {}
        self.errors: dict[int, float] = {}
        self.weights: dict[int, dict[str, Tensor]] = {}
        self.stopped = False

    def state_dict(self) -> dict[str, Any]:
        return {"curves": self.curves, "errors": self.errors, "weights": self.weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)

    def on_save_checkpoint(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint["should_stop"] = trainer.should_stop

    def on_load_checkpoint(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self.stopped = checkpoint["should_stop"]

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # Lightning would go on for another epoch from a checkpoint made as it stopped early.
        trainer.should_stop |= self.stopped

    def on_validation_batch_start(
        self,
        trainer: pl.Trainer,
        pl_module: pl.LightningModule,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        # A callback that averages weights swaps its own in for just as long as validation runs.
        if batch_idx == 0:
            self._validated = _copy_weights(pl_module)

    def on_validation_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        _log_by_epoch(pl_module)

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        for member, weights in enumerate(self._validated):
            name = member_metric("val_mse", member) if len(self._validated) > 1 else "val_mse"
            if name not in trainer.callback_metrics:
                raise ChessworthError(f"{type(pl_module).__name__} must log `{name}`.")
            error = float(trainer.callback_metrics[name])
            if error < self.errors.get(member, math.inf):
                self.errors[member] = error
                self.weights[member] = weights

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        _log_by_epoch(pl_module)
        logged = trainer.callback_metrics
        self.curves[trainer.current_epoch] = {
            name: float(logged[name]) for name in CURVES if name in logged
        }

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.keep_last:
            self.weights = dict(enumerate(_copy_weights(pl_module)))
        if trainer.is_global_zero:
            with atomic_file(self.result) as scratch, scratch.open("wb") as file:
                torch.save(self.state_dict(), file)


def _copy_weights(module: pl.LightningModule) -> list[dict[str, Tensor]]:
    assert isinstance(module, Regressor)
    return [
        {key: tensor.to("cpu", copy=True) for key, tensor in net.state_dict().items()}
        for net in module.members
    ]


def _log_by_epoch(module: pl.LightningModule) -> None:
    """Loggers take `step` for their x-axis. Epochs compare across batch sizes; steps do not."""
    module.log("step", float(module.current_epoch), reduce_fx="max", sync_dist=True)
