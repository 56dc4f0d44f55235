"""The starter's endgames, for the benchmarks that need real positions."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.measure import STARTER
from chessworth.board.notation import from_fens
from chessworth.board.position import Positions
from chessworth.evaluators.exact import wdl_score


def starter_endings(count: int) -> tuple[Positions, NDArray[np.float32]]:
    """A seeded sample, and the mover's score in each position."""
    table = pl.read_csv(STARTER / "endgame-wdl.csv.zst").sample(count, seed=0, shuffle=True)
    return from_fens(table["fen"]), wdl_score(table["wdl"].to_numpy()).astype(np.float32)
