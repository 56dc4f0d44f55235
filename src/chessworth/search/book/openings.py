"""Level openings from master games, which scripts/pick_openings.py picks."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet

Lines = NDArray[np.uint16]
"""Shape (n, plies): the move codes of each opening, from the standard start."""


@functools.cache
def book(tuning: bool) -> Lines:
    """The openings for tuning, or those for matches. No position is in both."""
    rows = read_parquet(Path(__file__).with_name("openings.parquet")).filter(tuning=tuning)
    return np.array(rows["moves"].to_numpy())


def openings(pairs: int, seed: int, *, tuning: bool = False) -> Lines:
    """An opening for each pair of games, all different. More pairs only add to a seed's list."""
    lines = book(tuning)
    if pairs > len(lines):
        raise ChessworthError(
            f"The book has {len(lines):,} openings. Play at most {2 * len(lines):,} games."
        )
    return lines[np.random.default_rng(seed).permutation(len(lines))[:pairs]]
