"""The value Q(s, a) of every legal move: the evaluation of the position that it leads to."""

from dataclasses import dataclass

import chess
import numpy as np

from chessworth.board import rules
from chessworth.board.notation import from_boards, to_move
from chessworth.board.position import piece_count
from chessworth.evaluators.protocol import Evaluator, require


@dataclass(frozen=True)
class MoveValue:
    """A move, with White's expected score and advantage after it."""

    san: str
    uci: str
    score: float
    pawns: float | None


def move_values(board: chess.Board, evaluator: Evaluator) -> list[MoveValue]:
    """Every legal move, the best for the side to move first; of equals, a mate comes first."""
    _, codes, after = rules.children(from_boards([board]))
    ended = rules.degree(after) == 0
    mates = ended & rules.in_check(after)
    score = np.where(mates, float(board.turn), 0.5)
    # Tables and nets need not cover a game that is over, but an engine gives it pawns too.
    over = ended | (piece_count(after) == 2)
    pawns = np.empty(len(after))
    pawns[over] = evaluator.evaluate(after[over]).pawns
    result = require(evaluator, after[~over])
    score[~over], pawns[~over] = result.score, result.pawns

    sign = -1 if board.turn else 1
    values = []
    for row in np.lexsort((sign * np.nan_to_num(pawns), ~mates, sign * score)):
        move, advantage = to_move(codes[row]), float(pawns[row])
        values.append(
            MoveValue(
                board.san(move),
                move.uci(),
                float(score[row]),
                None if np.isnan(advantage) else advantage,
            )
        )
    return values
