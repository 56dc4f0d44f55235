"""The part that each piece plays in a line of moves, by the geometry of the board alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import chess

from chessworth.board.tactics import numbered, played, points

Remarks = Iterator[tuple[chess.Square, str]]


class Role(NamedTuple):
    square: chess.Square
    """Where the piece stands before the line."""
    ply: int
    """The move of the line in which it plays this part, from 0."""
    text: str
    """A predicate, such as "plays 7...Nxd5"."""


def departures(board: chess.Board, move: chess.Move) -> dict[chess.Square, chess.Square]:
    """For each piece on the board after the move, by its square then, where it stood before."""
    after, own = played(board, move), board.turn
    squares = {square: square for square in chess.SquareSet(after.occupied)}
    if board.is_castling(move):
        before, now = board.pieces(chess.ROOK, own), after.pieces(chess.ROOK, own)
        squares[(now - before).pop()] = (before - now).pop()
    return squares | {move.to_square: move.from_square}


def _kind(board: chess.Board, square: chess.Square) -> str:
    return chess.piece_name(board.piece_type_at(square) or chess.PAWN)


def _pins(board: chess.Board, front: chess.Square) -> Iterator[tuple[chess.Square, chess.Square]]:
    """Each piece that pins the one on `front` to a dearer piece, and that dearer piece."""
    side = bool(board.color_at(front))
    without = board.copy(stack=False)
    without.remove_piece_at(front)
    for pinner in board.attackers(not side, front):
        uncovered = without.attacks(pinner) & ~board.attacks(pinner) & board.occupied_co[side]
        for behind in uncovered:
            if points(board, behind) > max(points(board, front), points(board, pinner)):
                yield pinner, behind


def _protection(after: chess.Board, square: chess.Square, move: str) -> Remarks:
    """What keeps the piece that has just arrived on `square` from being taken."""
    name, free_takers = chess.square_name(square), False
    for taker in after.attackers(after.turn, square):
        pins = [pin for pin in _pins(after, taker) if square not in chess.SquareSet.ray(*pin)]
        free_takers |= not pins
        for pinner, behind in pins:
            pinned = f"the {_kind(after, taker)} on {chess.square_name(taker)}"
            yield pinner, f"pins {pinned} to the {_kind(after, behind)}, so that {name} is safe"
            yield taker, f"is pinned, and cannot well take on {name}"
    if free_takers:
        guards = after.attackers(not after.turn, square)
        yield from ((guard, f"guards {name} for {move}") for guard in guards)


def _threats(board: chess.Board, move: chess.Move, name: str) -> Remarks:
    """New attacks on what is dearer, unguarded or pinned, by the moved piece or from behind it."""
    after, was = played(board, move), departures(board, move)
    for attacker in chess.SquareSet(after.occupied_co[board.turn]):
        new = after.attacks(attacker) & ~board.attacks(was[attacker])
        for target in new & after.occupied_co[after.turn]:
            behind = [back for pinner, back in _pins(after, target) if pinner == attacker]
            dearer = points(after, target) > points(after, attacker)
            if behind:
                yield target, f"is pinned to the {_kind(after, behind[0])} by {name}"
            elif dearer or not after.is_attacked_by(after.turn, target):
                yield target, f"is attacked by {name}"
            else:
                continue
            if attacker != move.to_square:
                yield attacker, f"is uncovered against the {_kind(after, target)} by {name}"


def _net(after: chess.Board, mover: chess.Square, name: str) -> Remarks:
    """What leaves a king in check with nowhere to go."""
    (king,) = after.pieces(chess.KING, after.turn)
    if not after.is_check() or any(after.generate_legal_moves(chess.BB_SQUARES[king])):
        return
    bare = after.copy(stack=False)
    bare.remove_piece_at(king)
    for square in chess.SquareSet(chess.BB_KING_ATTACKS[king] & ~chess.BB_SQUARES[mover]):
        covering = bare.attackers(not after.turn, square)
        if after.color_at(square) == after.turn:
            if not covering:
                yield square, f"blocks its own king's escape from {name}"
        elif mover not in covering:
            yield from ((guard, f"cuts off the king's escape from {name}") for guard in covering)


def roles(board: chess.Board, line: Sequence[chess.Move], side: chess.Color) -> list[Role]:
    """Who moves and is taken in a legal line, and who makes the moves of `side` work. In order."""
    origins = {square: square for square in chess.SquareSet(board.occupied)}
    found = []
    for ply, move in enumerate(line):
        name, after, was = numbered(board, move), played(board, move), departures(board, move)
        for square in origins.keys() - was.values():
            found.append(Role(origins[square], ply, f"is taken by {name}"))
        origins = {square: origins[before] for square, before in was.items()}
        moved = [square for square, before in was.items() if square != before]
        idle = board.turn != side and ply > 2 and not board.is_capture(move)  # any move would do
        remarks = [(square, f"plays {name}") for square in moved if not idle]
        if board.turn == side:
            remarks += _protection(after, move.to_square, name)
            remarks += _threats(board, move, name)
            remarks += _net(after, move.to_square, name)
        found += [Role(origins[square], ply, text) for square, text in dict.fromkeys(remarks)]
        board = after
    return found
