"""What each piece is worth where it stands: how far its side's evaluation falls without it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import to_board
from chessworth.board.position import KINGS, STATE, WHITE, Positions, occupied
from chessworth.board.rules import cleaned
from chessworth.board.tactics import gain_on
from chessworth.evaluators.protocol import Evaluation, Evaluator
from chessworth.evaluators.rules import with_rules
from chessworth.search.analysis import Quiescence

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class PieceValues:
    """For n positions. A value is in pawns for the piece's owner.

    The arrays of values have shape (n, 64), with NaN on empty squares and for the kings.
    """

    evaluation: Evaluation
    """Of the whole positions, with captures settled."""
    settled: Floats
    """With captures played out, so a piece that is about to be lost is worth about nothing."""
    static: Floats
    """With no regard to captures."""


class _Removals:
    """Every position that arises when one piece, other than a king, is lifted off the board."""

    def __init__(self, positions: Positions) -> None:
        self._count = len(positions)
        pieces = occupied(positions) & ~positions[:, KINGS]
        present = np.unpackbits(pieces[:, None].view(np.uint8), axis=1, bitorder="little")
        self.origin, self.square = np.nonzero(present)

        bits = np.uint64(1) << self.square.astype(np.uint64)
        without = positions[self.origin]
        self._sign = np.where(without[:, WHITE] & bits, 1, -1)
        without[:, :STATE] &= ~bits[:, None]
        self.positions = cleaned(without)

    def values(self, whole: Floats, without: Floats) -> Floats:
        """Shape (n, 64), from White's advantage in the whole positions and in these."""
        values = np.full((self._count, 64), np.nan)
        values[self.origin, self.square] = self._sign * (whole[self.origin] - without)
        return values


def static_values(net: Evaluator, positions: Positions) -> Floats:
    """Shape (n, 64): each piece's value by a static evaluator, with no regard to captures."""
    removals = _Removals(positions)
    opinion = with_rules(net).evaluate_unfinished
    return removals.values(opinion(positions).pawns, opinion(removals.positions).pawns)


def _unless_mate(evaluation: Evaluation) -> Floats:
    if evaluation.mate is None:
        return evaluation.pawns
    return np.where(np.isnan(evaluation.mate), evaluation.pawns, np.nan)


def piece_values(net: Evaluator, positions: Positions) -> PieceValues:
    """Value every piece but the kings by a static evaluator, such as the shipped net.

    Captures cannot be settled where lifting a piece would expose its king to capture, and a mate
    is no number of pawns. There the piece has its static value, less what an exchange on its square
    would lose.
    """
    removals, settling = _Removals(positions), Quiescence(net)
    whole = settling.evaluate(positions)
    without = settling.evaluate(removals.positions)
    settled = removals.values(_unless_mate(whole), _unless_mate(without))

    static = static_values(net, positions)
    for index, square in np.argwhere(np.isnan(settled) & ~np.isnan(static)).tolist():
        value = static[index, square]
        loss = gain_on(to_board(positions[index]), square)
        settled[index, square] = max(value - loss, 0) if loss else value
    return PieceValues(whole, settled, static)
