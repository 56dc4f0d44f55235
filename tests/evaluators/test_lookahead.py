"""Look-ahead, against a plain minimax over python-chess and against real tablebases."""

import chess
import numpy as np
import pytest

from chessworth.board.notation import from_boards, from_fens, to_move
from chessworth.board.position import piece_count
from chessworth.board.symmetry import hashes
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators import lookahead
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.exact import Syzygy
from chessworth.evaluators.lookahead import Lookahead, tree_sizes
from chessworth.evaluators.protocol import Evaluation
from chessworth.lab.evaluators import evaluate
from tests.evaluators.conftest import SYZYGY

FENS = [
    "7k/8/5K2/8/8/8/8/6Q1 w - - 0 1",  # mates and stalemates
    "8/8/8/8/8/2k5/1p6/3K3N b - - 0 1",  # promotions
    "8/8/8/8/8/3k4/3p4/3K4 w - - 0 1",  # stalemate
    "8/8/4k3/8/3pP3/8/8/4K3 b - e3 0 1",
    "8/8/4k3/4R3/8/8/8/4K3 b - - 0 1",  # a capture leaves bare kings
    "R5k1/8/6K1/8/8/8/8/8 b - - 0 1",  # mate
]


class Noise:
    """Scores that nothing but a true minimax gets right."""

    name = "noise"

    def evaluate(self, positions):
        return Evaluation.of_pawns(hashes(positions) / 2**61 - 4)


class Only:
    """Calls positions with this many pieces level, and knows no others."""

    name = "only"

    def __init__(self, pieces):
        self.pieces = pieces

    def evaluate(self, positions):
        return Evaluation.of_scores(np.where(piece_count(positions) == self.pieces, 0.5, np.nan))


def after(board, move):
    child = board.copy(stack=False)
    child.push(move)
    return child


def minimax(board, plies):
    if outcome := board.outcome():
        return 0.5 if outcome.winner is None else float(outcome.winner)
    if plies == 0:
        return Noise().evaluate(from_boards([board])).score[0]
    choose = max if board.turn else min
    return choose(minimax(after(board, move), plies - 1) for move in board.legal_moves)


@pytest.mark.parametrize("plies", [0, 1, 2, 3])
def test_it_is_minimax_whatever_the_batches(plies, monkeypatch):
    monkeypatch.setattr(lookahead, "BATCH", 50)
    boards = [chess.Board(fen) for fen in FENS]
    found = Lookahead(Noise(), plies).evaluate(from_boards(boards))
    assert found.score == pytest.approx([minimax(board, plies) for board in boards])
    for board, score, move in zip(boards, found.score, found.best_move, strict=True):
        if plies and not board.is_game_over():
            assert minimax(after(board, to_move(move)), plies - 1) == pytest.approx(score)


def test_the_quickest_mate_is_chosen_and_counted():
    fens = [FENS[0], "k7/8/2K5/8/8/8/8/7R w - - 0 1", FENS[5], FENS[2]]
    found = Lookahead(Noise(), 3).evaluate(from_fens(fens))
    assert to_move(found.best_move[0]).uci() == "g1g7"
    assert found.pawns.tolist() == [20, 19, 21, 0]


def test_a_value_that_hangs_on_an_unknown_one_is_unknown():
    fens = [
        "8/8/4k3/8/3r4/8/8/3RK3 w - - 0 1",  # Rxd4 leaves what the evaluator covers
        "7k/8/6K1/8/8/8/n7/R7 w - - 0 1",  # so does Rxa2
        "n6k/8/6K1/8/8/8/8/Q7 b - - 0 1",  # no capture
        "n6k/8/6K1/8/8/8/8/5Q2 w - - 0 1",  # mate in one
        "8/8/8/8/8/8/8/QQ2K2R w - - 0 1",  # no black king
    ]
    found = Lookahead(Only(4), 1).evaluate(from_boards([chess.Board(fen) for fen in fens]))
    assert found.score == pytest.approx([np.nan, np.nan, 0.5, 1, np.nan], nan_ok=True)
    assert found.pawns == pytest.approx([np.nan, np.nan, np.nan, 20, np.nan], nan_ok=True)
    assert Lookahead(Only(9), 1).evaluate(from_fens(FENS[:1])).score == [1]
    assert Lookahead(Only(9), 2).evaluate(from_fens([])).score.shape == (0,)


def test_tree_sizes_are_the_published_perft_numbers():
    start = from_fens([chess.STARTING_FEN])
    assert [tree_sizes(start, n, 10**6)[0] for n in range(5)] == [0, 20, 420, 9322, 206_603]


def test_a_search_that_is_too_large_is_refused_at_once():
    positions = from_fens([FENS[5], chess.STARTING_FEN])
    with pytest.raises(ChessworthError, match=r"32 plies ahead from rnbq.* allows 4 at most"):
        Lookahead(Noise(), 32).evaluate(positions)
    for plies in (-1, 33):
        with pytest.raises(ChessworthError, match="0 to 32 plies"):
            Lookahead(Noise(), plies)


def test_an_engine_gets_a_smaller_tree(stockfish):
    engine = Engine(nodes=100)
    with pytest.raises(ChessworthError, match="allows 3 at most"):
        Lookahead(engine, 4).evaluate(from_fens([chess.STARTING_FEN]))
    assert engine.searched == 0


def test_a_tablebase_agrees_with_itself_at_any_depth():
    tables, positions = Syzygy(SYZYGY), from_fens([*FENS[::2], "8/8/8/8/8/2k5/1p6/3K4 b"])
    exact = tables.evaluate(positions).score
    assert set(exact) == {0, 0.5, 1}
    assert (Lookahead(tables, 2).evaluate(positions).score == exact).all()


def test_evaluate_lists_moves_that_agree_with_the_search():
    (found,) = evaluate(FENS[1], evaluator=Noise(), plies=2, moves=True)
    assert found.score == found.moves[0].score == pytest.approx(minimax(chess.Board(FENS[1]), 2))
