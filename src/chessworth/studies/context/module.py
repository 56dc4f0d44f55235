"""The context study's LightningModule and LightningDataModule."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import huber_loss

from chessworth.compute.errors import ChessworthError
from chessworth.labelled.shards import ShardRows, Shards
from chessworth.learning.batch import Batch
from chessworth.learning.data import Pair, RowData, Rows
from chessworth.learning.module import Regressor
from chessworth.learning.nets import encoded, optional
from chessworth.learning.plugins import project_root
from chessworth.studies.context.dataset import CEILING, POSITIONS, for_mover, held_out, squashed
from chessworth.studies.context.nets import context_net
from chessworth.studies.context.settings import ContextArm

MOST_PREPARED = 1_000_000
"""Training positions that a net's `prepare` is shown."""

_DEFAULT = ContextArm()


def _squashed(pawns: Tensor) -> Tensor:
    return CEILING * torch.tanh(pawns / CEILING)


class ContextModule(Regressor):
    """Predicts the mover's advantage in pawns. It logs `train_mse`, `val_mse` and `test_mse`.

    Those errors are between predictions and targets that are both squashed by 4 tanh(x / 4).

    `net` is a `torch.nn.Module`, or a name as in params.yaml, which is made with `options` (and
    `width`, if it is `nnue`). The default is `nnue`, unless a subclass has a `forward` of its own.
    """

    DEFAULTS: ClassVar[Mapping[str, Any]] = _DEFAULT.model_dump(include={*Regressor.DEFAULTS})

    fits_results = False
    """Whether game results are part of the targets. `ContextData` sets it."""

    def __init__(
        self,
        net: nn.Module | str | None = None,
        *,
        options: Mapping[str, Any] | None = None,
        width: int = _DEFAULT.width,
        contrast: float = _DEFAULT.contrast,
        outlier: float = _DEFAULT.outlier,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        schedule: str | None = None,
    ) -> None:
        super().__init__((), learning_rate, weight_decay, schedule)
        self.save_arguments(net)
        self.hparams.update(contrast=contrast, outlier=outlier)
        if net is None and type(self).forward is not Regressor.forward:
            return
        if not isinstance(net, nn.Module):
            net = context_net(net or "nnue", options or {}, width)
        self.nets.append(net)

    def mse(self, predictions: Tensor, targets: Tensor) -> Tensor:
        return super().mse(_squashed(predictions), _squashed(targets))

    def loss(self, inputs: tuple[Tensor, ...], targets: Tensor) -> Tensor:
        """The net's own loss if it has one, and else Huber's, as shallow labels have outliers.

        A family's rows are neighbours, and the differences between them are what a search compares.
        So a share `contrast` of the loss is on the differences between neighbouring rows.
        """
        if self.nets and (own_loss := optional(self.nets[0], "loss")):
            return own_loss(inputs, targets)
        predicted = self(*inputs).to(targets.dtype)
        if self.fits_results:  # Huber's loss would find the commonest result, not the mean
            return self.mse(predicted, targets)

        errors = _squashed(predicted) - _squashed(targets)
        delta = self.hparams["outlier"]
        alone = huber_loss(errors, torch.zeros_like(errors), delta=delta)
        apart = huber_loss(errors, errors.roll(1), delta=delta)
        return torch.lerp(alone, apart, self.hparams["contrast"])


def _rows(net: nn.Module, labelled: ShardRows) -> Rows:
    inputs = encoded(net, Batch(labelled.positions))
    return Rows(inputs, for_mover(labelled.pawns, labelled.positions))


class _Stream:
    """An epoch of training steps, read from disk and encoded as they are needed."""

    def __init__(self, data: "ContextData") -> None:
        self.data = data

    def __len__(self) -> int:
        return self.data.shards.batch_count("train", self.data.batch_size)

    def __iter__(self) -> Iterator[Pair]:
        data, trainer = self.data, self.data.trainer
        epoch, device, devices = 0, 0, 1
        if trainer:
            epoch, device, devices = trainer.current_epoch, trainer.global_rank, trainer.world_size
        for labelled in data.shards.epoch(data.batch_size, data.seed, epoch, device, devices):
            rows = _rows(data.net, labelled)
            inputs = tuple(torch.from_numpy(np.asarray(column)) for column in rows.inputs)
            yield inputs, torch.from_numpy(rows.targets)


class ContextData(RowData):
    """The project's positions, encoded for the module that the Trainer is given.

    A batch is `(inputs, targets)`, and the targets are the mover's advantage in pawns. Training
    rows stream from disk, in an order that follows from `seed` and the epoch. `project` is the
    project's folder, by default the one that the current folder is in. `folder` names instead what
    `chessworth positions` wrote.
    """

    def __init__(
        self,
        batch_size: int = _DEFAULT.batch_size,
        *,
        seed: int = 0,
        project: str | Path | None = None,
        folder: str | Path | None = None,
    ) -> None:
        super().__init__(batch_size, seed)
        self.shards = Shards(folder or Path(project or project_root()) / POSITIONS)

    @property
    def net(self) -> nn.Module:
        """What the rows are encoded for. With no Trainer they are planes."""
        return self.trainer.lightning_module if self.trainer else nn.Identity()

    def load(self, stage: str) -> dict[str, list[Rows]]:
        net = self.net
        parts = {split: held_out(self.shards, split) for split in ("validation", "test")}
        if isinstance(net, ContextModule):
            net.fits_results = self.shards.result_share > 0
        if stage == "fit" and (prepare := optional(net, "prepare")):
            train = Batch(self.shards.read("train", MOST_PREPARED).positions)
            prepare(train, np.concatenate([part.positions for part in parts.values()]))
        return {split: [_rows(net, part)] for split, part in parts.items()}

    def constant_mse(self) -> float:
        return float(np.var(squashed(self.rows("validation")[0].targets)))

    def train_dataloader(self) -> Any:
        if not self.shards.count("train"):
            raise ChessworthError(
                f"{self.shards.folder} has no training rows. Give more positions."
            )
        return _Stream(self)
