"""The net that fits a table to labelled families.

The members of a family share most of what a table cannot see, such as the pawn structure and the
kings' shelter. Differences between them are free of that, and are what a search compares.
"""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import huber_loss

from chessworth.board.position import KINGS, PAWNS, from_frame, white_to_move
from chessworth.compute.errors import ChessworthError
from chessworth.learning.data import Rows
from chessworth.search.table import (
    MATERIAL,
    REACHABLE,
    PieceSquareTable,
    middlegame_share,
    placements,
)
from chessworth.studies.arena.method.scores import CEILING, next_in_family, squashed
from chessworth.studies.arena.settings import TableTraining

PAWN_RANK_SMOOTHING = 0.1
"""A pawn's value does leap from rank to rank, so its ranks get this share of the smoothing."""
BASE_SPEED = 4.0
"""Base values have further to go than squares, so their parameters count so many times."""


class TaperedNet(nn.Module):
    """A table for each phase, blended. Each input holds a position, and then a variation of it."""

    def __init__(self, settings: TableTraining, rows: int) -> None:
        super().__init__()
        self.settings, self.rows = settings, rows
        self.base = nn.Parameter(torch.tensor(MATERIAL.values[:, :, 8] / BASE_SPEED).float())
        self.squares = nn.Parameter(torch.zeros(2, 6, 8, 8))
        self.move = nn.Parameter(torch.zeros(2))

    def values(self) -> Tensor:
        return BASE_SPEED * self.base[:, :, None] + self.squares.flatten(2)

    def _predict(self, pieces: Tensor, share: Tensor, turn: Tensor) -> Tensor:
        sums = pieces.to(share.dtype) @ self.values().flatten(1).T + turn[..., None] * self.move
        return CEILING * torch.tanh((share * sums[..., 0] + (1 - share) * sums[..., 1]) / CEILING)

    def forward(self, pieces: Tensor, share: Tensor, turn: Tensor, labels: Tensor) -> Tensor:
        return self._predict(pieces[:, 0], share[:, 0], turn[:, 0])

    def loss(self, inputs: tuple[Tensor, ...], targets: Tensor) -> Tensor:
        """Huber's loss, since a shallow search now and then mislabels a position by a piece."""
        pieces, share, turn, labels = inputs
        predicted, delta = self._predict(pieces, share, turn), self.settings.outlier
        alone = huber_loss(predicted[:, 0], targets, delta=delta)
        apart = huber_loss(predicted.diff(), labels.diff(), delta=delta)
        return torch.lerp(alone, apart, self.settings.contrast)

    def penalty(self) -> Tensor:
        squares = self.squares
        ranks = squares.diff(dim=2).square().sum(dim=(0, 2, 3))
        rough = squares.diff(dim=3).square().sum() + ranks[1:].sum()
        rough = rough + PAWN_RANK_SMOOTHING * ranks[PAWNS]
        lopsided = (squares - squares.flip(3)).square().sum()
        return (self.settings.smoothing * rough + self.settings.symmetry * lopsided) / 2 / self.rows


def family_rows(labels: pl.DataFrame, part: str) -> Rows:
    """Each position of a split, paired with the next of its family."""
    rows = labels.filter(split=part)
    if rows.is_empty():
        raise ChessworthError(f"No label is in the {part} part. Raise label_arena.labels.")
    positions, pawns = from_frame(rows), squashed(rows["pawns"].to_numpy())
    pair = np.column_stack([np.arange(rows.height), next_in_family(rows["family"].to_numpy())])
    numbers = middlegame_share(positions), 2.0 * white_to_move(positions) - 1, pawns
    inputs = placements(positions)[pair], *(each.astype(np.float32)[pair] for each in numbers)
    return Rows(inputs, pawns.astype(np.float32))


def table_of(net: TaperedNet) -> PieceSquareTable:
    values = net.values().detach().double().numpy()
    values[:, KINGS] -= values[:, KINGS].mean(axis=1, keepdims=True)
    return PieceSquareTable("tuned", values * REACHABLE)
