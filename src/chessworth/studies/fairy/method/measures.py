"""What is measured of a piece on real boards: the article's total, and kinds of mobility."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import WHITE, from_frame, occupied, piece_count
from chessworth.compute.progress import progress
from chessworth.studies.fairy.method.pieces import Piece
from chessworth.studies.fairy.method.published import Boards
from chessworth.studies.fairy.method.reach import for_colour, reach

MEASURES = ("total", "moves", "control", "forward", "two_moves")
CALIBRATION_POSITIONS = 500
"""More would not help: at this many, the sample's error is a small part of the model's."""

_AHEAD = np.array([[(1 << square // 8 * 8) - 1] for square in range(64)], np.uint64)


def _mobility(placed: Piece, boards: Boards) -> dict[str, NDArray[np.float64]]:
    found = reach(placed.rays, boards.positions)
    moves = (found.walks & ~occupied(boards.positions)) | (
        found.attacks & boards.positions[:, WHITE]
    )
    twice = moves.copy()
    for start in range(64):
        ever = int(np.bitwise_or.reduce(moves[start]))
        for via in (square for square in range(64) if ever >> square & 1):
            twice[start] |= moves[via] * (moves[start] & np.uint64(1 << via) != 0)
        twice[start] &= ~np.uint64(1 << start)
    squares = {
        "moves": moves,
        "control": found.attacks,
        "forward": found.attacks & _AHEAD,
        "two_moves": twice,
    }
    return {
        name: np.bitwise_count(bitboards).mean(axis=0, where=boards.vacant)
        for name, bitboards in squares.items()
    }


def thinned(sample: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced rows, enough for the calibrated method."""
    return sample.gather_every(-(-sample.height // CALIBRATION_POSITIONS))


def measure(pieces: Iterable[Piece], sample: pl.DataFrame, mobility: bool = True) -> pl.DataFrame:
    """A row for each piece, colour and position: `piece`, `white`, `group`, `men` and MEASURES.

    `men` counts the pieces on the board, and `total` is the article's. The others, which need
    `mobility`, are means over the empty squares: `moves` counts the moves and captures that the
    piece would have, `control` the squares that it attacks, `forward` those of them that lie
    ahead, and `two_moves` the squares that it reaches in one move or two.
    """
    positions, listed = from_frame(sample), list(pieces)
    boards = Boards(np.concatenate([for_colour(positions, white) for white in (False, True)]))
    shared = {
        "white": np.repeat([False, True], len(positions)),
        "group": np.tile(sample["group"].to_numpy(), 2),
        "men": piece_count(boards.positions),
    }
    frames = []
    with progress("Placing pieces", len(listed)) as advance:
        for placed in listed:
            measures = _mobility(placed, boards) if mobility else {}
            measures["total"] = boards.scores(placed).sum(axis=0)
            frames.append(pl.DataFrame({"piece": placed.name, **shared, **measures}))
            advance(1)
    return pl.concat(frames)
