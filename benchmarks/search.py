"""The search from the book's openings: against alpha-beta on python-chess, and with the net."""

import chess

from benchmarks.measure import Result, rate
from chessworth.board.notation import to_move
from chessworth.search.analysis import Search
from chessworth.search.book.openings import openings
from chessworth.search.match import Contestant, play_match
from chessworth.search.shipped.named import load_net, load_table
from tests.search.plain import PlainSearch


def opening_boards(count: int) -> list[chess.Board]:
    boards = [chess.Board() for _ in range(count)]
    for board, line in zip(boards, openings(count, seed=0).tolist(), strict=True):
        for code in line:
            board.push(to_move(code))
    return boards


def run() -> dict[str, Result]:
    table, net, boards = load_table("pesto"), load_net(), opening_boards(50)

    def nodes_a_second(search: Search) -> float:
        return rate(lambda: sum(last.nodes for last in map(search.analyse, boards) if last))

    def python_chess() -> int:
        plain = PlainSearch(table.values, prune=True)
        for board in boards[:4]:
            plain.score(board, 3)
        return plain.nodes

    side = Contestant(table, depth=3)
    games = rate(lambda: play_match(side, side, openings(50, 0), 0)[0].games)
    with_table, with_net = (nodes_a_second(Search(each, depth=5)) for each in (table, net))
    details: dict[str, float | str] = {"games_a_second_at_depth_3": round(games, 1)}
    return {
        "search": Result(with_table, rate(python_chess), "nodes/s", 100, details=details),
        "search_nnue": Result(with_net, with_table, "nodes/s", 0.5, details={"width": net.width}),
    }
