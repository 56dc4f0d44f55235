"""An evaluation function on the diagrams, and the distribution of engagement scores.

Its terms are White's counts less Black's, for each kind of piece. One pass over the positions gives
both the terms and the distribution.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import PIECE_NAMES, Positions, piece_count, white_to_move
from chessworth.compute.executors import run_shards
from chessworth.compute.progress import progress
from chessworth.evaluators.protocol import Evaluation
from chessworth.learning.saved import SavedModel
from chessworth.studies.influence.method.activity import QUARTERS, Activity, activity

TABLE = "influence-usual.parquet"
BANDS = (8, 14, 20, 26, 32)
"""The most pieces on the board in each band. An open board raises every score."""
SHAPE = (len(PIECE_NAMES), len(BANDS), 64 * int(QUARTERS.max()))
SHARD = 2048
BATCH = 100_000

MATERIAL = ("turn", "count")
REACHED = ("reached1", "reached2", "reached3")
ENGAGED = ("engaged1", "engaged2", "engaged3", "trapped")
FUNCTION = (*MATERIAL, *REACHED, *ENGAGED)
"""The terms of the saved evaluation function."""
_BY_KIND = ("count", "moves", *REACHED, *ENGAGED)

Terms = dict[str, NDArray[np.float64]]
"""Each has shape (n, 6), with a column for each kind of piece, or (n, 1)."""


@dataclass(frozen=True)
class ScoreDistribution:
    """How engaged each kind of piece is in a set of games, given how full the board is."""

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

    def median(self, kind: int, pieces: int) -> float | None:
        """The median score of a kind with `pieces` pieces on the board; None if none was seen."""
        running = self.counts[kind, np.searchsorted(BANDS, pieces)].cumsum()
        return int(np.searchsorted(running, running[-1] / 2)) / 4 if running[-1] else None

    def percentile(self, kind: int, pieces: int, quarters: int) -> float | None:
        """The percentage of such pieces that score less, with ties counting half."""
        counts = self.counts[kind, np.searchsorted(BANDS, pieces)]
        below = counts[:quarters].sum() + counts[quarters] / 2
        return float(100 * below / counts.sum()) if counts.any() else None


def _count(positions: Positions) -> tuple[NDArray[np.int16], ScoreDistribution]:
    found = activity(positions)
    pieces, kinds = found.pieces, len(PIECE_NAMES)
    counts = np.column_stack(
        [
            np.ones(len(pieces), np.uint8),
            *(np.bitwise_count(pieces[name]) for name in ("moves", "reached", "engaged")),
            found.trapped,
        ]
    )
    cells = pieces["position"] * kinds + pieces["kind"]
    signs = np.where(pieces["white"], 1, -1)
    leads = [np.bincount(cells, signs * column, len(positions) * kinds) for column in counts.T]
    return np.array(leads, np.int16).reshape(len(_BY_KIND), -1, kinds), ScoreDistribution.of(
        positions, found
    )


def measure(positions: Positions) -> tuple[Terms, ScoreDistribution]:
    """The positions' terms, and from the same search the distribution of their pieces' scores."""
    leads = np.zeros((len(_BY_KIND), len(positions), len(PIECE_NAMES)))
    seen = np.zeros(SHAPE, np.int64)
    shards = [positions[start : start + SHARD] for start in range(0, len(positions), SHARD)]
    with progress("Scoring pieces", len(positions)) as advance:
        for index, (counts, usual) in run_shards(_count, shards):
            leads[:, index * SHARD : (index + 1) * SHARD] = counts
            seen += usual.counts
            advance(len(shards[index]))
    turn = np.where(white_to_move(positions), 1.0, -1.0)[:, None]
    return {"turn": turn, **dict(zip(_BY_KIND, leads, strict=True))}, ScoreDistribution(seen)


@dataclass(frozen=True)
class InfluenceEvaluator:
    """A static sum over the pieces' diagrams. It searches no moves."""

    name: str
    weights: Mapping[str, NDArray[np.float64]]

    def evaluate(self, positions: Positions) -> Evaluation:
        pawns = np.empty(len(positions))
        for start in range(0, len(positions), BATCH):
            terms, _ = measure(positions[start : start + BATCH])
            pawns[start : start + BATCH] = sum(terms[t] @ self.weights[t] for t in FUNCTION)
        return Evaluation.of_pawns(pawns)


def from_saved(model: SavedModel, name: str) -> InfluenceEvaluator:
    for term in FUNCTION:
        weights, size = model.weights[term], 1 if term == "turn" else len(PIECE_NAMES)
        if weights.shape != (size,) or not np.isfinite(weights).all():
            raise ValueError(f"'{term}' must be {size} finite weights")
    return InfluenceEvaluator(name, model.weights)
