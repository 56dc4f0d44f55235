"""The study's positions: the shards that the stage `positions` writes."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.notation import to_fens
from chessworth.board.position import Positions, white_to_move
from chessworth.compute.errors import ChessworthError
from chessworth.lab.project import DATA
from chessworth.labelled.shards import ShardRows, Shards

POSITIONS = DATA / "positions"
MOST_HELD_OUT = 100_000
"""Validation and test rows that are scored. Where there are more, these are a fair sample."""
CEILING = 4.0
"""Errors are measured on pawns squashed to within so many, since +6 or +9 is much the same."""


def squashed(pawns: NDArray[np.floating]) -> NDArray[np.float64]:
    return CEILING * np.tanh(pawns.astype(np.float64) / CEILING)


def held_out(shards: Shards, split: str) -> ShardRows:
    rows = shards.read(split, MOST_HELD_OUT)
    if not len(rows):
        raise ChessworthError(f"{shards.folder} has no {split} rows. Give more positions.")
    return rows


def for_mover(pawns: NDArray[Any], positions: Positions) -> NDArray[Any]:
    """White's advantage as the mover's, or the mover's as White's."""
    return np.where(white_to_move(positions), pawns, -pawns)


def context_dataset(project: Path, split: str) -> pl.DataFrame:
    """One split, as `load_dataset("context")` gives it."""
    rows = Shards(project / POSITIONS).read(split)
    columns = {
        "fen": pl.Series(to_fens(rows.positions), dtype=pl.String),
        "pawns": rows.pawns,
        "result": pl.Series(rows.result, nan_to_null=True),
        "white_to_move": white_to_move(rows.positions),
        "game": rows.game,
        "family": rows.family,
    }
    return pl.DataFrame(columns).with_columns(split=pl.lit(split))
