"""The two methods as torch modules, with their LightningModule and LightningDataModule."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from chessworth.compute.errors import ChessworthError
from chessworth.games.split import PARTS
from chessworth.lab.datasets import stored_rows
from chessworth.learning.data import RowData, Rows
from chessworth.learning.module import OPTIMISER, Regressor
from chessworth.studies.squares.method.estimate import state_rows
from chessworth.studies.squares.method.sample import (
    CLASSICAL,
    PIECE,
    PLACEMENTS,
    SQUARE,
    Floats,
    Sample,
)

EMPTY_SLOT = 2 * PLACEMENTS
"""Pads a position's list of states."""


class PaperNet(nn.Module):
    """(colour, piece, square), each one-hot, through tanh layers to one linear output."""

    inputs: Tensor

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        colour, piece = np.repeat([0, 1], PLACEMENTS), np.tile(PIECE, 2)
        square = np.concatenate([SQUARE, SQUARE ^ 56])
        inputs = np.hstack([np.eye(2)[colour], np.eye(6)[piece], np.eye(64)[square]])
        self.register_buffer("inputs", torch.from_numpy(inputs).float(), persistent=False)
        sizes = [inputs.shape[1], *(max(width >> layer, 2) for layer in range(depth))]
        hidden = [part for size in pairwise(sizes) for part in (nn.Linear(*size), nn.Tanh())]
        self.layers = nn.Sequential(*hidden, nn.Linear(sizes[-1], 1))

    def forward(self, states: Tensor) -> Tensor:
        # There are only 768 different inputs, so the layers run on those and rows look theirs up.
        # The gradient is the same, and a batch of any size costs about as much as one of 768.
        return self.layers(self.inputs)[:, 0].gather(0, states.long())


class AdjustedNet(nn.Module):
    """The model of the module `adjusted`, with a table for each phase.

    `material` has shape (2, 6): the five piece values and the move, from which training starts.
    """

    def __init__(self, shrinkage: float, material: Floats | None = None) -> None:
        super().__init__()
        if material is None:
            material = np.tile([*CLASSICAL, 0], (2, 1))
        self.pieces = nn.Parameter(torch.tensor(material[:, :5]).float())
        self.move = nn.Parameter(torch.tensor(material[:, 5]).float())
        self.squares = nn.Parameter(torch.zeros(2, 6, 64))
        self.shrinkage = shrinkage
        self.rows = 1
        """The number of training rows, among which the penalty is shared."""

    def penalty(self) -> Tensor:
        """The ridge penalty, on the scale of a batch's MSE."""
        return self.shrinkage / self.rows * self.squares.square().sum()

    def tables(self) -> tuple[Tensor, Tensor]:
        """As in `evaluator.SquareTable`."""
        with_king = nn.functional.pad(self.pieces, (0, 1))
        return (with_king[:, :, None] + self.squares).flatten(1).repeat(1, 2), self.move

    def forward(self, states: Tensor, endgame: Tensor, turn: Tensor) -> Tensor:
        """`states` has shape (n, 32), and is padded with EMPTY_SLOT."""
        table, move = self.tables()
        white, black = table.chunk(2, dim=1)
        signed = nn.functional.pad(torch.cat([white, -black], dim=1), (0, 1))
        phase = endgame.long()
        index = states.long() + phase[:, None] * signed.shape[1]
        pawns = signed.flatten().gather(0, index.flatten()).view_as(index).sum(dim=1)
        return pawns + move.gather(0, phase) * turn


class SquareModule(Regressor):
    """Predicts an evaluation in pawns. It logs `train_mse`, `val_mse` and `test_mse`.

    `net` is `adjusted` (the default, with its ridge penalty `shrinkage`), `paper` (with `width`
    and `depth`), or any `torch.nn.Module`.
    """

    DEFAULTS = OPTIMISER | {"learning_rate": 0.03}

    def __init__(
        self,
        net: nn.Module | str | None = None,
        *,
        width: int = 64,
        depth: int = 2,
        shrinkage: float = 100.0,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        schedule: str | None = None,
    ) -> None:
        super().__init__((), learning_rate, weight_decay, schedule)
        self.save_arguments(net)
        if isinstance(net, nn.Module):
            self.nets.append(net)
        elif net == "paper":
            self.nets.append(PaperNet(width, depth))
        elif net not in (None, "adjusted"):
            raise ChessworthError(f"There is no method {net!r}. Choose paper or adjusted.")
        elif net or type(self).forward is Regressor.forward:
            self.nets.append(AdjustedNet(shrinkage))

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if stage == "fit" and isinstance(data, RowData):
            for net in self.nets:
                if isinstance(net, AdjustedNet):
                    net.rows = len(data.rows("train")[0])


@dataclass(frozen=True)
class _States:
    """States that are kept as int16, and that a net gets as int64, which every layer takes."""

    states: NDArray[np.int16]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Any) -> "_States":
        return _States(self.states[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.int64]:
        return self.states.astype(np.int64)


def training_rows(sample: Sample, method: str) -> Rows:
    if method == "paper":
        states, targets = state_rows(sample)
        return Rows((_States(states),), targets)
    quiet = sample.rows_of(method)
    pieces = sparse.hstack([quiet.white, quiet.black], format="csr")
    counts = np.diff(pieces.indptr)
    slots = np.full((len(quiet), counts.max(initial=0)), EMPTY_SLOT, np.int16)
    slots[np.arange(slots.shape[1]) < counts[:, None]] = pieces.indices
    inputs = (slots, quiet.endgame, quiet.turn.astype(np.float32))
    return Rows(inputs, quiet.pawns.astype(np.float32))


class SquareData(RowData):
    """The project's labelled positions, as the rows of a `method`: by default, the module's.

    Under `paper` a row is one piece. Under `adjusted` it is a quiet position. `project` is the
    project's folder; by default the one that the current folder is in.
    """

    def __init__(
        self,
        batch_size: int = 2048,
        *,
        seed: int = 0,
        method: str | None = None,
        project: str | Path | None = None,
    ) -> None:
        super().__init__(batch_size, seed)
        if method not in (None, "paper", "adjusted"):
            raise ChessworthError(f"There is no method {method!r}. Choose paper or adjusted.")
        self.method, self.project = method, project

    def load(self, stage: str) -> dict[str, list[Rows]]:
        nets = self.trainer.lightning_module.modules() if self.trainer else ()
        papers = any(isinstance(net, PaperNet) for net in nets)
        method = self.method or ("paper" if papers else "adjusted")
        frame = stored_rows("squares", self.project)
        return {
            part: [training_rows(Sample.of(frame.filter(split=part)), method)] for part in PARTS
        }
