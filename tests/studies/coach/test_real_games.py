import numpy as np
import polars as pl
import pytest

from benchmarks.coach import blunder_agreement
from chessworth.games.reading import read_games
from chessworth.games.settings import GameFilter
from chessworth.search.shipped.named import load_table
from chessworth.studies.coach.method.analysis import recorded_scores
from chessworth.studies.coach.method.lessons import compare_with_peers, side_totals
from chessworth.studies.coach.method.moves import judged_moves
from chessworth.studies.coach.method.placement import with_placement
from chessworth.studies.coach.method.topics import all_topics

pytestmark = pytest.mark.slow


def test_blunders_agree_with_lichess(stockfish, shared):
    """So small a sample gets some slack. The first search alone gives about 0.74 and 0.65."""
    found = blunder_agreement(25)
    assert found["precision"].value >= 0.83
    assert found["recall"].value >= 0.69


def test_shuffled_sides_seldom_yield_a_finding(shared):
    path = shared / "data/games/lichess-amateur-evals.pgn.zst"
    games, positions, _ = read_games([path], GameFilter(max_games=150))
    moves = judged_moves(games, positions, recorded_scores(positions))
    moves = with_placement(moves, load_table().values[0]).with_columns(mine=pl.col("white_to_move"))
    totals = np.array(side_totals(moves, all_topics(moves)))
    assert totals.shape[-1] > 25

    rng, alarms = np.random.default_rng(1), []
    for _ in range(400):
        swapped = rng.random((games.height, 1)) < 0.5
        gaps = compare_with_peers(*np.where(swapped, totals[:, ::-1], totals))
        alarms.append(any(gap.difference.exceeds(0) is not None for gap in gaps))
    assert 0 < np.mean(alarms) <= 0.05
