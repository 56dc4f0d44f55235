"""What a king's square is worth. A king cannot be removed, so it has no Shapley value."""

from dataclasses import dataclass

import chess
import numpy as np

from chessworth.board import rules
from chessworth.board.notation import from_boards
from chessworth.board.position import KINGS, WHITE
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.shapley.method.game import by_the_rules, legal


@dataclass(frozen=True)
class KingPlacement:
    square: str
    piece: str
    value: float | None
    """White's expected score less its mean with this king on each of its other legal squares.

    None if the evaluator does not cover them all, or if there are none.
    """
    alternatives: int
    """The number of those squares."""


def king_placement(
    board: chess.Board, colour: chess.Color, score: float, evaluator: Evaluator
) -> KingPlacement:
    """Try the king on every empty square, with the same side to move. `score` is the board's."""
    (home,) = board.pieces(chess.KING, colour)
    shifts = np.array([1 << home | 1 << to for to in ~chess.SquareSet(board.occupied)], np.uint64)
    positions = np.repeat(from_boards([board]), len(shifts), axis=0)
    positions[:, KINGS] ^= shifts
    if colour == chess.WHITE:
        positions[:, WHITE] ^= shifts
    positions = rules.cleaned(positions)
    positions = positions[legal(positions)]

    scores = by_the_rules(positions)
    live = np.isnan(scores)
    scores[live] = evaluator.evaluate(positions[live]).score
    known = len(scores) > 0 and not np.isnan(scores).any()
    return KingPlacement(
        chess.square_name(home),
        chess.Piece(chess.KING, colour).symbol(),
        score - float(scores.mean()) if known else None,
        len(scores),
    )
