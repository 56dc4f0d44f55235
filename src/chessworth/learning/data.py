"""Encoded rows in memory, and the LightningDataModule that cuts them into batches.

The nets are so small that a DataLoader, which fetches and collates row by row, would cost more
than their arithmetic. So each batch is one gather from each array.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pytorch_lightning as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from chessworth.compute.errors import ChessworthError
from chessworth.learning.nets import Column

EVALUATION_BATCH = 8192

Pair: TypeAlias = tuple[tuple[Tensor, ...], Tensor]
"""The arguments of a net's `forward`, and the targets."""
Step: TypeAlias = Pair | dict[int, Pair]
"""What a Lightning step gets. For an ensemble: by member, for those that have rows left."""


@dataclass(frozen=True)
class Rows:
    """Arrays with a row for each example. A net gets its inputs in the types they have here."""

    inputs: tuple[Column, ...]
    targets: NDArray[Any]

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: NDArray[Any]) -> "Rows":
        """The rows at these indices, or under this mask."""
        return Rows(tuple(array[rows] for array in self.inputs), self.targets[rows])

    def tensors(self, rows: NDArray[Any]) -> Pair:
        inputs = tuple(torch.from_numpy(np.asarray(array[rows])) for array in self.inputs)
        return inputs, torch.from_numpy(self.targets[rows])


class Batches:
    """One epoch of steps, as Lightning takes it in place of a DataLoader.

    With a `seed` the order follows from it and the epoch alone, so a resumed training sees the
    same batches, and several devices share each batch. Without one, every device gets every row.
    """

    def __init__(
        self,
        members: Sequence[Rows],
        size: int,
        seed: int | None = None,
        trainer: pl.Trainer | None = None,
    ) -> None:
        self.members, self.size, self.seed, self.trainer = members, size, seed, trainer

    def __len__(self) -> int:
        return math.ceil(max(map(len, self.members)) / self.size)

    def _order(self, count: int) -> NDArray[np.intp]:
        if self.seed is None:
            return np.arange(count)
        epoch = self.trainer.current_epoch if self.trainer else 0
        order = np.random.default_rng([self.seed, epoch]).permutation(count)
        # Batch normalisation cannot train on a last batch of one row.
        return np.append(order, order[0]) if count % self.size == 1 else order

    def _own(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """This device's part of a batch. None may be empty, or the others would wait for ever."""
        if self.trainer is None or (devices := self.trainer.world_size) == 1:
            return rows
        return np.resize(rows, max(len(rows), devices))[self.trainer.global_rank :: devices]

    def __iter__(self) -> Iterator[Step]:
        orders = [self._order(len(rows)) for rows in self.members]
        for start in range(0, len(self) * self.size, self.size):
            step = {
                member: rows.tensors(self._own(order[start : start + self.size]))
                for member, (rows, order) in enumerate(zip(self.members, orders, strict=True))
                if start < len(rows)
            }
            yield step if len(self.members) > 1 else step[0]


class RowData(pl.LightningDataModule):
    """Training, validation and test rows, for one net or for each member of an ensemble."""

    def __init__(self, batch_size: int = 512, seed: int = 0) -> None:
        super().__init__()
        self.batch_size, self.seed = batch_size, seed
        self.splits: Mapping[str, Sequence[Rows]] = {}
        """By split, each member's rows."""
        self._given = False

    @classmethod
    def of(cls, *, batch_size: int, seed: int = 0, **splits: Rows | Sequence[Rows]) -> Self:
        """From rows that are encoded already, given as `train`, `validation` and maybe `test`."""
        data = cls(batch_size=batch_size, seed=seed)
        data.splits = {
            split: [rows] if isinstance(rows, Rows) else rows for split, rows in splits.items()
        }
        data._given = True
        return data

    def load(self, stage: str) -> Mapping[str, Sequence[Rows]]:
        """The rows, encoded for the Trainer's module. Subclasses know where to find them."""
        raise NotImplementedError

    def setup(self, stage: str) -> None:
        if not self._given:
            self.splits = self.load(stage)

    def rows(self, split: str) -> Sequence[Rows]:
        if not self.splits:
            self.setup("fit")
        members = self.splits.get(split, ())
        if not members or not (any if split == "test" else all)(map(len, members)):
            raise ChessworthError(f"There are no {split} rows. Add more games.")
        return members

    def constant_mse(self) -> float:
        """The validation MSE of the best prediction that is the same everywhere."""
        targets = np.concatenate([rows.targets for rows in self.rows("validation")])
        return float(np.var(targets, dtype=np.float64))

    def train_dataloader(self) -> Batches:
        return Batches(self.rows("train"), self.batch_size, self.seed, self.trainer)

    def val_dataloader(self) -> Batches:
        return Batches(self.rows("validation"), max(self.batch_size, EVALUATION_BATCH))

    def test_dataloader(self) -> Batches:
        return Batches(self.rows("test"), max(self.batch_size, EVALUATION_BATCH))
