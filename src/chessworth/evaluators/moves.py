"""The value Q(s, a) of every legal move: the evaluation of the position that it leads to."""

from dataclasses import dataclass

import chess
import numpy as np

from chessworth.board.notation import from_boards
from chessworth.board.tactics import played
from chessworth.evaluators.protocol import Evaluator, complete
from chessworth.evaluators.rules import with_rules


@dataclass(frozen=True)
class MoveValue:
    """A move, with White's expected score and advantage after it."""

    san: str
    uci: str
    score: float
    pawns: float | None


def move_values(board: chess.Board, evaluator: Evaluator) -> list[MoveValue]:
    """Every legal move, the best for the side to move first; of equals, a mate comes first."""
    moves = list(board.legal_moves)
    boards = [played(board, move) for move in moves]
    found = complete(with_rules(evaluator).evaluate_boards(boards), evaluator, from_boards(boards))
    sign = -1 if board.turn else 1
    values = []
    for row in np.lexsort(
        (sign * np.nan_to_num(found.pawns), sign * found.score, found.moves_to_mate != 0)
    ):
        pawns = None if np.isnan(found.pawns[row]) else float(found.pawns[row])
        move = moves[row]
        values.append(MoveValue(board.san(move), move.uci(), float(found.score[row]), pawns))
    return values
