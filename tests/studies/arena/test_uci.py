import io
import sys
import time

import chess
import chess.engine
import pytest

import chessworth
from chessworth.studies.arena.uci import MAX_LINE, thinking_time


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
    assert thinking_time({"movetime": 200}, chess.WHITE) == 0.2
    assert thinking_time(clocks | {"movetime": 200}, chess.WHITE) == 0.2
    assert thinking_time({"wtime": 1000, "movetime": 3500}, chess.WHITE) < 0.5
    assert 0.01 < thinking_time({"wtime": 500}, chess.WHITE) < 0.05
    assert thinking_time({"wtime": 500}, chess.WHITE, overhead=600) == 0.001


@pytest.mark.parametrize("left", [800, 20, 0])
def test_a_short_clock_still_saves_the_rook(left):
    *_, info, move = answers("position fen 4k3/8/8/8/8/2b5/P7/R5K1 w", f"go wtime {left} btime 9")
    assert int(info.split()[2]) >= 1
    assert move.startswith("bestmove a1")


def test_it_takes_the_options_that_runners_set(engine):
    engine.configure({"Hash": 512, "Threads": 4, "Move Overhead": 100, "SyzygyPath": "syzygy"})
    assert engine.play(chess.Board(), chess.engine.Limit(depth=1)).move
    assert answers("setoption name Hash value 64", "setoption name move overhead value 5") == []
    assert "milliseconds" in answers("setoption name Move Overhead value soon")[0]
    assert "no option 'Luck'" in answers("setoption name Luck value 1")[0]


@pytest.mark.parametrize(
    ("position", "board"),
    [
        ("fen 4k3/8/8/8/8/8/P7/3K3R w KQkq - 0 1", "4k3/8/8/8/8/8/P7/3K3R w"),
        ("fen r3k2r/8/8/8/8/8/8/R3K2R w HAha - 0 1 moves e1h1", "r3k2r/8/8/8/8/8/8/R4RK1 b kq"),
        ("fen 4k3/8/8/3P4/8/8/8/4K3 w - e6 0 1", "4k3/8/8/3P4/8/8/8/4K3 w"),
        ("fen 4k3/pppppppp/pppppppp/8/8/8/QQQQQQQQ/QQQQKQQQ w - - 0 1", None),
        ("fen 8/P6k/8/8/8/8/8/K7 w - - 0 1 moves a7a8Q", "Q7/7k/8/8/8/8/8/K7 b"),
        ("startpos moves 0000", chess.STARTING_FEN.replace(" w ", " b ")),
    ],
)
def test_positions_that_other_engines_take_get_the_move_of_the_clean_one(position, board):
    board = chess.Board(board or position.removeprefix("fen "))
    move = answers(f"position {position}", "go depth 1")[-1]
    assert move == answers(f"position fen {board.fen()}", "go depth 1")[-1]
    assert board.is_legal(chess.Move.from_uci(move.split()[1]))


def test_a_game_that_goes_on_or_is_taken_back_is_followed():
    def last_move(*games):
        return answers(*(f"position startpos moves {game}" for game in games), "go depth 1")[-1]

    assert last_move("f2f3", "f2f3 e7e5 g2g4") == "bestmove d8h4"
    assert last_move("f2f3 e7e5 g2g4", "f2f3") == last_move("f2f3")
    assert last_move("f2f3", "f2f3 e7e5 e1e8", "f2f3 e7e5 g2g4") == "bestmove d8h4"


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "stdin", stream := io.StringIO("x" * 3 * MAX_LINE))
    with pytest.raises(chessworth.ChessworthError, match="not UCI"):
        chessworth.uci("pesto", output=io.StringIO())
    assert stream.tell() <= MAX_LINE + 1


def test_it_says_whose_table_it_plays_by():
    assert "info string The table pesto is the package's." in answers("uci")


@pytest.mark.slow
def test_whole_games_on_the_clock_are_legal(engine):
    for game in range(2):
        board = chess.Board()
        limit = chess.engine.Limit(white_clock=0.1, black_clock=0.02 * game, white_inc=0.01)
        while not board.is_game_over() and board.halfmove_clock < 100:
            board.push(engine.play(board, limit, game=game).move)  # which checks the move
        assert board.is_valid()
        assert chess.Move.null() not in board.move_stack


@pytest.mark.parametrize(
    "position",
    [
        "startpos moves e2e5",
        "startpos moves e2e4 f7f6 d1h5 0000",
        "fen 8/8/8/8/8/8/8/8 w",
        "nothing",
    ],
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
    promoting = "position fen 8/P6k/8/8/8/8/7P/K7 w"
    assert answers(promoting, "go searchmoves a7a8n depth 2")[-1] == "bestmove a7a8n"
