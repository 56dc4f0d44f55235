"""200 games at 1 s + 0.01 s between two `chessworth uci` processes, timed by python-chess.

It takes about ten minutes, and needs a machine that does nothing else. Give a number of games to
play fewer: python -m benchmarks.uci_clock 20
"""

import sys
import time

import chess
from chess.engine import Limit, SimpleEngine

from benchmarks.measure import Result
from benchmarks.search import opening_boards
from chessworth.compute.progress import progress
from chessworth.evaluators.rules import ending

GAMES, BASE, INCREMENT = 200, 1.0, 0.01


def least_time_left(white: SimpleEngine, black: SimpleEngine, board: chess.Board) -> float:
    """Play a game. An illegal move raises an error, and a loss on time gives less than 0."""
    clocks, least = {chess.WHITE: BASE, chess.BLACK: BASE}, BASE
    while least >= 0 and not ending(board):
        limit = Limit(
            white_clock=clocks[chess.WHITE],
            black_clock=clocks[chess.BLACK],
            white_inc=INCREMENT,
            black_inc=INCREMENT,
        )
        started = time.perf_counter()
        move = (white if board.turn else black).play(board, limit, game=id(board)).move
        clocks[board.turn] -= time.perf_counter() - started
        if not move:
            raise RuntimeError(f"There was no move in {board.fen()}")
        least = min(least, clocks[board.turn])
        clocks[board.turn] += INCREMENT
        board.push(move)
    return least


def run(games: int = GAMES) -> dict[str, Result]:
    command = [sys.executable, "-m", "chessworth", "uci", "--table"]
    least = []
    with (
        SimpleEngine.popen_uci([*command, "nnue"], timeout=300) as net,
        SimpleEngine.popen_uci([*command, "tuned"], timeout=300) as table,
        progress("Playing on the clock", games) as advance,
    ):
        for engine in (net, table):
            engine.configure({"Hash": 16, "Threads": 1})
            engine.ping()
        for number, board in enumerate(opening_boards(games)):
            white, black = (table, net) if number % 2 else (net, table)
            least.append(least_time_left(white, black, board))
            advance(1)
    in_time = sum(left >= 0 for left in least)
    details: dict[str, float | str] = {"least_ms_left": round(1000 * min(least))}
    return {"uci_clock": Result(in_time, games, "games with no loss on time", 1, details=details)}


if __name__ == "__main__":
    print(run(*map(int, sys.argv[1:2])))
