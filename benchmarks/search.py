"""The search from the book's openings, against alpha-beta on python-chess with the same rules."""

import chess

from benchmarks.measure import Result, rate
from chessworth.board.notation import to_move
from chessworth.search.alphabeta import searcher
from chessworth.search.analysis import deepen
from chessworth.search.book.openings import openings
from chessworth.search.shipped.named import load_table
from chessworth.studies.arena.method.match import Contestant, play_openings
from tests.search.plain import PlainSearch


def run() -> dict[str, Result]:
    table, lines = load_table("pesto"), openings(50, seed=0)
    boards = [chess.Board() for _ in lines]
    for board, line in zip(boards, lines.tolist(), strict=True):
        for code in line:
            board.push(to_move(code))

    def ours() -> int:
        record = searcher(table, 5, None)
        return sum(list(deepen(record, board))[-1].nodes for board in boards)

    def python_chess() -> int:
        plain = PlainSearch(table.values, prune=True)
        for board in boards[:4]:
            plain.score(board, 3)
        return plain.nodes

    side = Contestant(table, depth=3)
    games = rate(lambda: len(play_openings(side, side, lines, 0, range(len(lines)))))
    details: dict[str, float | str] = {"games_a_second_at_depth_3": round(games, 1)}
    return {"search": Result(rate(ours), rate(python_chess), "nodes/s", 100, details=details)}
