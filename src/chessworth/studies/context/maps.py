"""Heatmaps of what a net makes of each piece on each square, over many positions.

The colour scales are fixed, so that any two arms' maps can be set side by side.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from chessworth.board.position import KINGS, PIECE_NAMES, Positions, piece_boards
from chessworth.evaluators.protocol import Evaluator
from chessworth.pages.boards import SEQUENTIAL, Scale, heatmap_svg
from chessworth.search.worth import static_values

MAP_POSITIONS = 6000
"""Held-out positions that the maps are drawn from."""
FEWEST = 10
"""A square that a piece has stood on less often is left blank."""
VALUE_SCALE = Scale(-0.75, 0.75, "pawns above the piece's mean")
SPREAD_SCALE = Scale(0, 1, "standard deviation, in pawns", SEQUENTIAL)


@dataclass(frozen=True)
class ValuesBySquare:
    """Arrays of shape (5, 64), by piece and square from its owner's side. Kings have no value."""

    mean: NDArray[np.float64]
    spread: NDArray[np.float64]
    """The standard deviation: how much the value depends on the rest of the board."""
    count: NDArray[np.int64]

    @classmethod
    def of(cls, net: Evaluator, positions: Positions) -> Self:
        boards = piece_boards(positions).view(np.uint8)
        present = np.unpackbits(boards, axis=1, bitorder="little").reshape(-1, 2, 6, 64)
        row, black, piece, square = np.nonzero(present[:, :, :KINGS])
        values = static_values(net, positions)[row, square]
        cell = 64 * piece + (square ^ 56 * black)

        def total(weights: NDArray[np.float64] | None) -> NDArray[np.float64]:
            return np.bincount(cell, weights, 64 * KINGS).astype(np.float64)

        count = total(None)
        mean = total(values) / np.maximum(count, 1)
        spread = np.sqrt(total((values - mean[cell]) ** 2) / np.maximum(count - 1, 1))
        return cls(mean.reshape(-1, 64), spread.reshape(-1, 64), count.astype(int).reshape(-1, 64))

    def piece_mean(self, piece: int) -> float:
        """Over all the places where the piece stood."""
        return float(self.mean[piece] @ self.count[piece] / max(self.count[piece].sum(), 1))

    def piece_spread(self, piece: int) -> float:
        """The typical standard deviation on one square."""
        variance = self.spread[piece] ** 2 @ self.count[piece] / max(self.count[piece].sum(), 1)
        return float(np.sqrt(variance))


def value_maps(values: ValuesBySquare) -> dict[str, Markup]:
    """Two maps for each piece, by names such as `knight-mean` and `knight-variation`."""
    maps = {}
    for piece, name in enumerate(PIECE_NAMES[:KINGS]):
        enough, mean = values.count[piece] >= FEWEST, values.piece_mean(piece)
        maps[f"{name}-mean"] = heatmap_svg(
            np.where(enough, values.mean[piece] - mean, np.nan),
            f"White {name}: {mean:.2f} pawns on average",
            VALUE_SCALE,
            number_format="+z.2f",
        )
        maps[f"{name}-variation"] = heatmap_svg(
            np.where(enough, values.spread[piece], np.nan),
            f"White {name}: variation with context",
            SPREAD_SCALE,
        )
    return maps
