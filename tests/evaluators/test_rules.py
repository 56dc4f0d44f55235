"""The rules layer, against python-chess and for every kind of evaluator."""

import shutil
import subprocess
import sys

import chess
import numpy as np
import pytest

from chessworth.board.notation import from_boards, from_fens
from chessworth.compute.bundled import BUNDLED_TABLES
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.protocol import Evaluation
from chessworth.evaluators.rules import ending, final_scores, history_matters
from chessworth.lab.evaluators import evaluate, open_evaluator
from tests.evaluators.conftest import SYZYGY

FINISHED = {
    "7k/5Q2/6K1/8/8/8/8/8 b": 0.5,
    "rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq": 0,
    "8/8/8/4k3/8/8/3BK3/8 w": 0.5,
    "R5k1/8/6K1/8/8/8/8/8 b - - 100 90": 1,
    "8/8/8/4k3/8/8/3QK3/8 w - - 100 90": 0.5,
}
QUEEN_UP = "8/8/8/4k3/8/8/3QK3/8 w - - {} 110"


class Optimist:
    name = "optimist"

    def evaluate(self, positions):
        return Evaluation.of_pawns(np.full(len(positions), 5.0))


@pytest.fixture(params=["own", "syzygy", "stockfish", "material", "nnue"])
def evaluator(request):
    if request.param == "stockfish":
        return request.getfixturevalue("stockfish")
    return {"own": Optimist(), "syzygy": SYZYGY}.get(request.param, request.param)


def after(fen, moves):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_san(move)
    return board


def test_final_scores_are_those_of_python_chess(random_boards):
    boards = [*random_boards, *map(chess.Board, FINISHED)]
    truth = [
        float(not b.turn) if b.is_checkmate()
        else 0.5 if b.is_stalemate() or b.is_insufficient_material()
        else np.nan
        for b in boards
    ]  # fmt: skip
    np.testing.assert_equal(final_scores(from_boards(boards)), truth)
    assert np.isnan(final_scores(from_boards([chess.Board.empty()]))).all()


@pytest.mark.parametrize("plies", [0, 1])
def test_a_finished_game_has_its_result(evaluator, plies):
    found = evaluate(FINISHED, evaluator=evaluator, plies=plies)
    assert [value.score for value in found] == list(FINISHED.values())
    assert [value.pawns for value in found] == [0, -21, 0, 21, 0]


def test_a_win_needs_time_on_the_halfmove_clock(evaluator):
    won = [
        QUEEN_UP.format(0),
        "6k1/8/6K1/8/8/8/8/R7 w - - 99 120",  # mate in one
        "k7/8/2K5/8/8/8/8/7R w - - 97 120",  # mate in two
        "8/8/8/8/8/7k/P7/K7 w - - 99 120",  # a pawn move
    ]
    drawn = [QUEEN_UP.format(99), QUEEN_UP.format(96), "k7/8/2K5/8/8/8/8/7R w - - 98 120"]
    found = [value.score for value in evaluate(won + drawn, evaluator=evaluator, nodes=20_000)]
    assert min(found[: len(won)]) > 0.5
    assert found[len(won) :] == [0.5] * len(drawn)


def test_moves_are_valued_with_the_clock(evaluator):
    (found,) = evaluate("6k1/8/6K1/8/8/8/8/R7 w - - 99 120", evaluator=evaluator, moves=True)
    assert found.moves[0].san == "Ra8#"
    assert {move.score for move in found.moves[1:]} == {0.5}


def test_a_third_repetition_is_a_draw_as_soon_as_it_can_be_made(evaluator):
    line = ["Qd1", "Ke6", "Qd2", "Ke5", "Qd1", "Ke6", "Qd2", "Ke5"]
    boards = [after(QUEEN_UP.format(0), " ".join(line[:plies])) for plies in range(9)]
    assert [history_matters(board) for board in boards] == [False] * 4 + [True] * 5
    assert [ending(board) for board in boards[-2:]] == [None, "threefold repetition"]
    scores = open_evaluator(evaluator, nodes=2000).evaluate_boards(boards).score
    assert (scores[:7] > 0.6).all()
    assert scores[7:].tolist() == [0.5, 0.5]


def test_a_late_clock_leaves_the_stored_label_of_its_position_alone(stockfish, tmp_path):
    engine = Engine(nodes=2000, store=tmp_path / "labels.sqlite")
    boards = [chess.Board(QUEEN_UP.format(clock)) for clock in (90, 0, 30)]
    late, fresh, early = engine.evaluate_boards(boards).pawns
    assert late < fresh == early == engine.evaluate(from_fens([QUEEN_UP.format(0)])).pawns[0]
    assert engine.evaluate_boards(boards[:1]).pawns[0] == late
    assert engine.searched == 2


def test_the_rules_and_the_look_ahead_import_no_engine():
    code = "import sys, chessworth.evaluators.lookahead; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    modules = set(printed.split())
    assert "chessworth.evaluators.rules" in modules
    assert not modules & {"chessworth.evaluators.uci", "platformdirs", "sqlite3"}


def test_a_table_says_whose_it_is(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CHESSWORTH_CACHE", str(tmp_path))
    open_evaluator("adjusted")
    assert "adjusted is the package's" in capsys.readouterr().err
    (tmp_path / "tables").mkdir()
    shutil.copy(BUNDLED_TABLES / "squares.parquet", tmp_path / "tables")
    open_evaluator("adjusted")
    assert "adjusted is your own" in capsys.readouterr().err
