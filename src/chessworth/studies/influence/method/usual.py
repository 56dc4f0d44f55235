"""How engaged each kind of piece usually is, given how full the board is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import PIECE_NAMES, Positions, piece_count
from chessworth.studies.influence.method.activity import QUARTERS, Activity

TABLE = "influence-usual.parquet"
BANDS = (8, 14, 20, 26, 32)
"""The most pieces on the board in each band. An open board raises every score."""
SHAPE = (len(PIECE_NAMES), len(BANDS), 64 * int(QUARTERS.max()))


@dataclass(frozen=True)
class Usual:
    counts: NDArray[np.int64]
    """Pieces seen, by kind, band and engagement score in quarters."""

    @classmethod
    def of(cls, positions: Positions, found: Activity) -> Self:
        bands = np.searchsorted(BANDS, piece_count(positions))[found.pieces["position"]]
        cells = np.ravel_multi_index((found.pieces["kind"], bands, found.quarters), SHAPE)
        return cls(np.bincount(cells, minlength=np.prod(SHAPE)).reshape(SHAPE))

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        counts = np.zeros(SHAPE, np.int64)
        kinds = [PIECE_NAMES.index(name) for name in frame["piece"]]
        bands = np.searchsorted(BANDS, frame["max_pieces"].to_numpy())
        counts[kinds, bands, frame["quarters"].to_numpy()] = frame["count"].to_numpy()
        return cls(counts)

    def to_frame(self) -> pl.DataFrame:
        kinds, bands, quarters = seen = np.nonzero(self.counts)
        return pl.DataFrame(
            {
                "piece": np.take(PIECE_NAMES, kinds),
                "max_pieces": np.take(BANDS, bands),
                "quarters": quarters,
                "count": self.counts[seen],
            }
        )

    def median(self, kind: int, men: int) -> float | None:
        """The median score of a kind with `men` pieces on the board; None if none was seen."""
        running = self.counts[kind, np.searchsorted(BANDS, men)].cumsum()
        return int(np.searchsorted(running, running[-1] / 2)) / 4 if running[-1] else None

    def percentile(self, kind: int, men: int, quarters: int) -> float | None:
        """The percentage of such pieces that score less, with ties counting half."""
        counts = self.counts[kind, np.searchsorted(BANDS, men)]
        below = counts[:quarters].sum() + counts[quarters] / 2
        return float(100 * below / counts.sum()) if counts.any() else None
