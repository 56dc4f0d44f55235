"""The article's method: put the piece on every empty square, and add up what it touches.

The published figures here are for comparison. Nothing is fitted to them.
"""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import (
    BISHOPS,
    KINGS,
    KNIGHTS,
    PAWNS,
    PIECE_NAMES,
    QUEENS,
    ROOKS,
    WHITE,
    Positions,
)
from chessworth.studies.fairy.method.pieces import Piece, piece
from chessworth.studies.fairy.method.reach import reach, vacant

FEN = "r1bq1rk1/2p1bppp/p2p1n2/np2p3/4P3/1BP2N1P/PP1P1PP1/RNBQR1K1 b - - 0 1"
"""The article's position, a closed Ruy Lopez with nothing captured."""

DIVISOR = 37

TOTALS = {
    "queen": 344,
    "rook": 179,
    "bishop": 113,
    "knight": 121,
    "pawn": 42,
    "archbishop": 333,
    "pao": 153,
    "marshall": 287,
    "ferz": 59,
    "lance": 18,
}
"""Neoliminal, "A method for calculating the relative value of fairy pieces in chess variants"."""

ENGINE_VALUES = {"archbishop": 8.2, "marshall": 8.6, "pao": 3.0, "ferz": 1.6, "lance": 1.5}
"""Fairy-Stockfish's middlegame values, scaled so that its queen is 9.5."""

MULLER_VALUES = {"archbishop": 8.75, "marshall": 9.1, "commoner": 3.05, "ferz": 1.5, "wazir": 1.25}
"""H. G. Muller's results from self-play, as posted on chessvariants.com and talkchess.com."""


POINTS = {PAWNS: 1, KNIGHTS: 3, BISHOPS: 3, ROOKS: 5, QUEENS: 9, KINGS: 20}


class Boards:
    """Positions made ready to score black test pieces on."""

    def __init__(self, positions: Positions) -> None:
        self.positions = positions
        self.vacant = vacant(positions)
        # A white piece attacks a square if a black one of its kind there would attack it back.
        self._attackers = np.zeros(self.vacant.shape, np.uint64)
        for kind, name in enumerate(PIECE_NAMES):
            white = positions[:, kind] & positions[:, WHITE]
            self._attackers |= reach(piece(name).rays, positions).attacks & white

    def scores(self, placed: Piece) -> NDArray[np.float64]:
        """Shape (64, n): the piece's score on each square; 0 where the square is taken."""
        attacks = reach(placed.rays, self.positions).attacks
        scores = np.zeros(attacks.shape)
        for kind, points in POINTS.items():
            scores += np.bitwise_count(attacks & self.positions[:, kind]) * float(points)
        scores *= self.vacant & (self._attackers & ~attacks == 0)
        if placed.promotes:
            scores[:8] = self.scores(piece("queen"))[:8] / 2
        return scores


def rounded(totals: NDArray[np.float64] | float) -> NDArray[np.int64]:
    """Totals as whole pawns: halves go up, and nothing is worth less than 1."""
    return np.maximum(np.floor(np.divide(totals, DIVISOR) + 0.5), 1).astype(np.int64)
