from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from chessworth.games.ingest import POSITIONS, ingest
from chessworth.games.settings import GameFilter
from chessworth.studies.squares.method.sample import PIECE, SQUARE, Sample

STARTER = Path(__file__).parents[3] / "data" / "starter" / "masters.pgn.zst"


@pytest.fixture(scope="session")
def positions(tmp_path_factory):
    """Those of 700 master games."""
    out = tmp_path_factory.mktemp("masters")
    ingest([STARTER], out, GameFilter(max_games=700))
    return pl.read_parquet(out / POSITIONS)


@pytest.fixture(scope="session")
def frame(positions):
    """Every third position, with no labels yet."""
    rows = positions.filter(pl.col("ply") >= 10, pl.col("ply") % 3 == 0)
    return rows.with_columns(group="game", pawns=0.0, best_move=pl.lit(0, pl.UInt16))


@pytest.fixture(scope="session")
def games(frame):
    return Sample.of(frame)


@pytest.fixture(scope="session")
def truth():
    """A table of 384 placements that rewards the centre and advancing, with some roughness."""
    file, rank = SQUARE % 8, SQUARE // 8
    squares = 0.06 * rank - 0.08 * np.abs(file - 3.5) + np.random.default_rng(0).normal(0, 0.2, 384)
    return np.array([1.1, 2.7, 3.4, 4.5, 8.2, 0])[PIECE] + squares


@pytest.fixture(scope="session")
def label():
    """Label a sample from a table. The noise drifts through each game, as real errors do."""

    def labelled(sample, table, seed, noise=1.0):
        rng = np.random.default_rng(seed)
        walk = rng.normal(0, 0.25, len(sample)).cumsum()
        _, first, game = np.unique(sample.group, return_index=True, return_inverse=True)
        errors = walk - walk[first][game] + rng.normal(0, 0.4, len(sample))
        exact = (sample.white - sample.black) @ table + 0.1 * sample.turn
        return replace(sample, pawns=exact + noise * errors)

    return labelled
