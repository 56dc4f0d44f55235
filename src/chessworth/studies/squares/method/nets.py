"""The two methods as torch modules. Each can list its value for every state."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from chessworth.studies.squares.method.sample import CLASSICAL, PIECE, PLACEMENTS, SQUARE, Floats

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

    def tables(self) -> tuple[Tensor, Tensor]:
        """As in `evaluator.SquareTable`."""
        return self.layers(self.inputs).T.expand(2, -1), torch.zeros(2)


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
