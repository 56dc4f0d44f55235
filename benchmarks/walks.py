"""Random walks from real endgames, against the same walks in python-chess."""

import random

import chess

from benchmarks.endings import starter_endings
from benchmarks.measure import Result, rate
from chessworth.board.notation import to_board
from chessworth.board.walks import walk_scores

MAX_PLIES = 100


def _python_chess(boards: list[chess.Board]) -> int:
    """One walk from each board, ended as ours are. It is spared the adjudication."""
    rng, plies = random.Random(0), 0
    for start in boards:
        board = start.copy()
        for _ in range(MAX_PLIES):
            moves = list(board.legal_moves)
            if not moves or board.is_insufficient_material():
                break
            board.push(rng.choice(moves))
            plies += 1
    return plies


def run() -> dict[str, Result]:
    positions, _ = starter_endings(500)
    boards = [to_board(position) for position in positions]
    ours = rate(lambda: walk_scores(positions, walks=256, max_plies=MAX_PLIES).plies)
    return {"walks": Result(ours, rate(lambda: _python_chess(boards)), "plies/s", at_least=250)}
