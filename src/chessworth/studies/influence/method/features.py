"""The terms of the evaluation function: White's counts less Black's, for each kind of piece."""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import PIECE_NAMES, Positions, white_to_move
from chessworth.compute.executors import run_shards
from chessworth.compute.progress import progress
from chessworth.studies.influence.method.activity import activity
from chessworth.studies.influence.method.usual import SHAPE, Usual

SHARD = 2048

MATERIAL = ("turn", "count")
REACHED = ("reached1", "reached2", "reached3")
ENGAGED = ("engaged1", "engaged2", "engaged3", "trapped")
FUNCTION = (*MATERIAL, *REACHED, *ENGAGED)
"""The terms of the saved evaluation function."""
_BY_KIND = ("count", "moves", *REACHED, *ENGAGED)

Terms = dict[str, NDArray[np.float64]]
"""Each has shape (n, 6), with a column for each kind of piece, or (n, 1)."""


def _count(positions: Positions) -> tuple[NDArray[np.int16], Usual]:
    found = activity(positions)
    pieces, kinds = found.pieces, len(PIECE_NAMES)
    counts = np.column_stack(
        [
            np.ones(len(pieces), np.uint8),
            *(np.bitwise_count(pieces[name]) for name in ("moves", "reached", "engaged")),
            found.trapped,
        ]
    )
    cells, signs = pieces["position"] * kinds + pieces["kind"], np.where(pieces["white"], 1, -1)
    leads = [np.bincount(cells, signs * column, len(positions) * kinds) for column in counts.T]
    return np.array(leads, np.int16).reshape(len(_BY_KIND), -1, kinds), Usual.of(positions, found)


def measure(positions: Positions) -> tuple[Terms, Usual]:
    """The positions' terms, and from the same search what is usual for their pieces."""
    leads = np.zeros((len(_BY_KIND), len(positions), len(PIECE_NAMES)))
    seen = np.zeros(SHAPE, np.int64)
    shards = [positions[start : start + SHARD] for start in range(0, len(positions), SHARD)]
    with progress("Scoring pieces", len(positions)) as advance:
        for index, (counts, usual) in run_shards(_count, shards):
            leads[:, index * SHARD : (index + 1) * SHARD] = counts
            seen += usual.counts
            advance(len(shards[index]))
    turn = np.where(white_to_move(positions), 1.0, -1.0)[:, None]
    return {"turn": turn, **dict(zip(_BY_KIND, leads, strict=True))}, Usual(seen)
