"""Two plies of look-ahead from real endgames, against a plain minimax in python-chess.

Both score every leaf as a draw, so this times the search and not an evaluator.
"""

import chess
import numpy as np

from benchmarks.endings import starter_endings
from benchmarks.measure import Result, rate
from chessworth.board.notation import to_board
from chessworth.board.position import Positions
from chessworth.evaluators.lookahead import Lookahead
from chessworth.evaluators.protocol import Evaluation

PLIES = 2


class _Draws:
    name = "draws"

    def evaluate(self, positions: Positions) -> Evaluation:
        return Evaluation.of_scores(np.full(len(positions), 0.5))


def _negamax(board: chess.Board, plies: int) -> float:
    if board.is_insufficient_material():
        return 0.5
    if not any(board.generate_legal_moves()):
        return 0.0 if board.is_check() else 0.5
    if plies == 0:
        return 0.5
    best = 0.0
    for move in board.legal_moves:
        board.push(move)
        best = max(best, 1 - _negamax(board, plies - 1))
        board.pop()
    return best


def run() -> dict[str, Result]:
    positions, _ = starter_endings(500)
    boards = [to_board(position) for position in positions]
    ours = rate(lambda: len(Lookahead(_Draws(), PLIES).evaluate(positions).score))
    plain = rate(lambda: len([_negamax(board, PLIES) for board in boards]))
    return {"lookahead": Result(ours, plain, "searches/s")}
