"""Engagement scores of every piece: the compiled search against the tests' plain Python one."""

import io

import chess.pgn

from benchmarks.measure import STARTER, Result, rate
from chessworth.board.notation import from_boards
from chessworth.games.text import read_text
from chessworth.studies.influence.method.activity import activity
from tests.studies.influence import oracle

GAMES, EVERY = 10, 8


def _boards() -> list[chess.Board]:
    text = io.StringIO(read_text(STARTER / "masters.pgn.zst"))
    games = [chess.pgn.read_game(text) for _ in range(GAMES)]
    return [node.board() for game in games for node in list(game.mainline())[10::EVERY]]


def run() -> dict[str, Result]:
    boards = _boards()
    positions, letters = from_boards(boards), [oracle.letters(board) for board in boards]
    ours, plain = activity(positions).quarters / 4, []

    def compiled() -> int:
        return sum(len(activity(positions).quarters) for _ in range(50))

    def python() -> int:
        plain[:] = [oracle.score(board, home) for board in letters for home in sorted(board)]
        return len(plain)

    result = Result(rate(compiled), rate(python), "pieces/s", at_least=50)
    if ours.tolist() != plain:
        raise AssertionError("the compiled scores differ from the oracle's")
    return {"influence_scoring": result}
