"""Where a piece can go, and where it would be lost, while all the other pieces stand still."""

from collections.abc import Iterable

import chess

from chessworth.board.tactics import gain_on


def relocated(
    board: chess.Board, home: chess.Square, square: chess.Square | None, turn: chess.Color
) -> chess.Board:
    """The board with the piece from `home` on `square`, or off it. It may be illegal.

    Nobody may take en passant, and a king or rook that has moved has lost its castling right.
    """
    result = board.copy(stack=False)
    piece = result.remove_piece_at(home)
    if square is not None:
        result.set_piece_at(square, piece)
    result.turn, result.ep_square = turn, None
    result.castling_rights = result.clean_castling_rights()
    return result


def free_squares(board: chess.Board, home: chess.Square) -> chess.SquareSet:
    """The empty squares on which such a piece can stand."""
    barred = chess.BB_BACKRANKS if board.piece_type_at(home) == chess.PAWN else chess.BB_EMPTY
    return ~chess.SquareSet(board.occupied | barred)


def is_taken(board: chess.Board, home: chess.Square, square: chess.Square) -> bool:
    """Whether the opponent wins material by taking the piece there. An even trade does not."""
    return gain_on(relocated(board, home, square, not board.color_at(home)), square) > 0


def routes(
    board: chess.Board, home: chess.Square, stops: Iterable[chess.Square]
) -> dict[chess.Square, list[chess.Square]]:
    """A shortest route from `home` to each free square that has one, pausing only on `stops`.

    A route lists the squares after `home`, and takes nothing. Pins are ignored.
    """
    free, stops = free_squares(board, home), set(stops)
    found: dict[chess.Square, list[chess.Square]] = {home: []}
    waiting = [home]
    for start in waiting:
        there = relocated(board, home, start, bool(board.color_at(home)))
        there.castling_rights = chess.BB_EMPTY
        for move in there.generate_pseudo_legal_moves(chess.BB_SQUARES[start], int(free)):
            if move.to_square not in found:
                found[move.to_square] = [*found[start], move.to_square]
                if move.to_square in stops:
                    waiting.append(move.to_square)
    return found
