import chess
import numpy as np
import pytest

from chessworth.board import walks
from chessworth.board.notation import from_boards, from_fens


def exact_outcomes(board, plies):
    """By enumeration: the chance that a walk finishes, and the mover's score times that chance."""
    if outcome := board.outcome():
        return 1.0, 0.5 if outcome.winner is None else 0.0
    if plies == 0:
        return 0.0, 0.0
    results = []
    for move in board.legal_moves:
        board.push(move)
        finished, score = exact_outcomes(board, plies - 1)
        board.pop()
        results.append((finished, finished - score))
    return tuple(np.mean(results, axis=0))


@pytest.mark.parametrize("fen", ["8/6Q1/8/8/8/5K2/7k/8 w - -", "7k/5K2/8/8/6n1/8/8/6R1 w - -"])
def test_the_mean_matches_enumeration(fen):
    finished, score = exact_outcomes(chess.Board(fen), 3)
    result = walks.walk_scores(from_fens([fen]), walks=400_000, max_plies=3)
    assert result.plain[0] == pytest.approx(score / finished, abs=0.01)


@pytest.mark.parametrize(
    ("fen", "plain", "adjudicated"),
    [
        ("8/8/8/3k4/8/8/8/KR6 w", np.nan, 1.0),
        ("8/8/8/3k4/8/8/8/KBN5 w", np.nan, 1.0),
        ("8/8/8/3k4/8/8/8/KNN5 w", np.nan, np.nan),
        ("8/8/8/3k4/8/8/P7/K7 w", np.nan, np.nan),
        ("8/8/8/3k4/8/8/8/KR6 b", np.nan, 0.0),
        ("8/8/8/3k4/8/8/8/KB6 w", 0.5, 0.5),
        ("k7/1Q6/1K6/8/8/8/8/8 b", 0.0, 0.0),
        ("k7/2Q5/1K6/8/8/8/8/8 b", 0.5, 0.5),
    ],
)
def test_how_walks_end(fen, plain, adjudicated):
    result = walks.walk_scores(from_fens([fen]), walks=8, max_plies=1)
    np.testing.assert_equal([result.plain[0], result.adjudicated[0]], [plain, adjudicated])


def test_scores_depend_on_the_seed_but_not_on_order_or_workers(random_boards, monkeypatch):
    positions = from_boards(random_boards)
    first = walks.walk_scores(positions, walks=4).adjudicated
    monkeypatch.setenv("CHESSWORTH_WORKERS", "1")
    again = walks.walk_scores(positions[::-1], walks=4).adjudicated[::-1]
    other = walks.walk_scores(positions, walks=4, seed=1).adjudicated
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first, other, equal_nan=True)
