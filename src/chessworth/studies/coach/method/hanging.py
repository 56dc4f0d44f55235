"""Whether a move leaves a piece to be taken, by static exchange evaluation."""

import chess

from chessworth.board.tactics import POINTS, exchange_gain, played

LEAST_GAIN = 2
"""As for a rook against a knight, or a knight against a pawn."""


def hanging_square(board: chess.Board, move: chess.Move, reply: chess.Move | None) -> int | None:
    """Where a knight, bishop, rook or queen is lost after `move`, beyond what that move took.

    `reply` is the best answer. If none is known, every capture is tried.
    """
    taken = POINTS[board.piece_type_at(move.to_square)]
    after = played(board, move)
    targets = after.occupied_co[board.turn] & ~after.pawns
    gains = {
        capture: exchange_gain(after, capture) - taken
        for capture in after.generate_legal_moves(to_mask=targets)
        if reply in (None, capture)
    }
    best = max(gains, key=gains.__getitem__, default=None)
    return best.to_square if best and gains[best] >= LEAST_GAIN else None
