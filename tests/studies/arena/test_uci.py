import io
import sys
import time

import chess
import chess.engine
import pytest

import chessworth
from chessworth.studies.arena.uci import thinking_time


def answers(*commands):
    chessworth.uci("pesto", commands, output := io.StringIO())
    return [line for line in output.getvalue().splitlines() if "Compiling" not in line]


@pytest.fixture(scope="module")
def engine():
    command = [sys.executable, "-m", "chessworth", "uci"]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=300) as process:
        yield process


def test_python_chess_gets_moves_scores_and_mates(engine):
    board = chess.Board("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")
    info = engine.analyse(board, chess.engine.Limit(depth=5))
    assert (info["pv"][0].uci(), info["score"].white()) == ("a1a6", chess.engine.Mate(2))
    engine.configure({"Table": "material"})
    board = chess.Board("4k3/8/8/8/8/8/8/R3K3 b - - 0 1")
    assert engine.analyse(board, chess.engine.Limit(nodes=500))["score"].white().score() == 500
    engine.configure({"Table": "tuned"})


def test_a_search_with_no_limit_answers_until_it_is_stopped(engine):
    with engine.analysis(chess.Board()) as analysis:
        next(info for info in analysis if info.get("depth", 0) >= 4)
        analysis.stop()
        answer = analysis.wait()
    assert answer.move in chess.Board().legal_moves
    assert analysis.info["depth"] < 20


def test_it_plays_on_the_clock(engine):
    board = chess.Board()
    for _ in range(6):
        limit = chess.engine.Limit(white_clock=1.5, black_clock=0.01, white_inc=0.01, black_inc=0)
        board.push(engine.play(board, limit).move)
    assert engine.play(board, chess.engine.Limit(time=0.02)).move in board.legal_moves


def test_an_infinite_search_holds_its_move_even_after_a_mate_is_found():
    output = io.StringIO()

    def commands():
        yield from ("position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "go infinite")
        while "mate 1" not in output.getvalue():
            time.sleep(0.01)
        yield from ("isready", "stop")

    chessworth.uci("pesto", commands(), output)
    assert output.getvalue().splitlines()[-2:] == ["readyok", "bestmove a1a8"]


def test_the_time_for_a_move_follows_the_movers_clock():
    clocks = {"wtime": 60_000, "btime": 3000, "winc": 0, "binc": 10_000}
    assert 1 < thinking_time(clocks, chess.WHITE) < 3
    assert 0.1 < thinking_time(clocks, chess.BLACK) <= 1.5
    assert 10 < thinking_time(clocks | {"movestogo": 1}, chess.WHITE) <= 30
    assert thinking_time({"depth": 3}, chess.WHITE) is None


@pytest.mark.parametrize(
    "position", ["startpos moves e2e5", "startpos moves 0000", "fen 8/8/8/8/8/8/8/8 w", "nothing"]
)
def test_a_bad_position_gets_an_error_and_no_move(position):
    error, move, *_, after = answers(
        f"position {position}", "go depth 1", "position startpos", "go depth 1"
    )
    assert error.startswith("info string error")
    assert move == "bestmove 0000" != after


def test_a_finished_game_and_searchmoves():
    assert answers("position fen 7k/5Q2/6K1/8/8/8/8/8 b", "go depth 2")[-1] == "bestmove 0000"
    assert answers("position startpos", "go depth 2 searchmoves h2h3")[-1] == "bestmove h2h3"
