"""Small questions about one python-chess board, for explaining moves to people."""

import chess

from chessworth.compute.errors import ChessworthError

POINTS = dict(zip((None, *chess.PIECE_TYPES), (0, 1, 3, 3, 5, 9, 100), strict=True))
"""The textbook values in pawns, by piece type. A king outweighs everything."""


def occupied_square(board: chess.Board, text: str) -> chess.Square:
    """The square that a user names; a ChessworthError unless a piece stands there."""
    name = text.strip().lower()
    if name not in chess.SQUARE_NAMES:
        raise ChessworthError(f"{text[:20]!r} is not a square. Give one from a1 to h8.")
    if not board.piece_at(chess.parse_square(name)):
        names = " ".join(map(chess.square_name, chess.SquareSet(board.occupied)))
        raise ChessworthError(f"There is no piece on {name}. Choose from {names}.")
    return chess.parse_square(name)


def points(board: chess.Board, square: chess.Square) -> int:
    return POINTS[board.piece_type_at(square)]


def played(board: chess.Board, move: chess.Move) -> chess.Board:
    """A new board, after the move."""
    after = board.copy(stack=False)
    after.push(move)
    return after


def numbered(board: chess.Board, move: chess.Move) -> str:
    """Such as "7.Bxd5" or "7...Nxd5"."""
    return f"{board.fullmove_number}{'.' if board.turn else '...'}{board.san(move)}"


def exchange_gain(board: chess.Board, capture: chess.Move) -> int:
    """Static exchange evaluation: the points that a capture wins, after those that may follow."""
    square = capture.to_square
    return points(board, square) - gain_on(played(board, capture), square)


def gain_on(board: chess.Board, square: chess.Square) -> int:
    """The points that the side to move wins by captures on an occupied square, 0 or more.

    Each side takes with its cheapest piece that legally can, and stops when that pays.
    """
    captures = board.generate_legal_moves(to_mask=chess.BB_SQUARES[square])
    cheapest = min(captures, key=lambda move: points(board, move.from_square), default=None)
    return max(exchange_gain(board, cheapest), 0) if cheapest else 0
