"""Attacked squares, for kernels. A `Row` is one position as a tuple, which lives in registers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.board.bits import EMPTY, FILE_A, FILE_H, ONE, Bitboard, bit, highest, lowest
from chessworth.board.position import (
    BISHOPS,
    KINGS,
    KNIGHTS,
    PAWNS,
    QUEENS,
    ROOKS,
    STATE,
    TURN,
    WHITE,
    Positions,
)
from chessworth.compute.kernels import kernel

Row: TypeAlias = tuple[np.uint64, ...]

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (-1, 1), (0, -1), (-1, 0), (-1, -1), (1, -1))
"""(file, rank) steps. The first four lead to higher squares; d + 4 is the reverse of d."""
JUMPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))


def _line(square: int, step: tuple[int, int], reach: int) -> list[int]:
    stops = ((square % 8 + n * step[0], square // 8 + n * step[1]) for n in range(1, reach + 1))
    return [8 * rank + file for file, rank in stops if 0 <= file < 8 and 0 <= rank < 8]


def _table(steps: tuple[tuple[int, int], ...], reach: int) -> NDArray[np.uint64]:
    boards = [sum(1 << to for step in steps for to in _line(at, step, reach)) for at in range(64)]
    return np.array(boards, np.uint64)


def _between() -> NDArray[np.uint64]:
    table = np.zeros((64, 64), np.uint64)
    for start in range(64):
        for step in DIRECTIONS:
            passed = 0
            for end in _line(start, step, 7):
                table[start, end] = passed
                passed |= 1 << end
    return table


KNIGHT_ATTACKS = _table(JUMPS, 1)
KING_ATTACKS = _table(DIRECTIONS, 1)
RAYS = np.stack([_table((step,), 7) for step in DIRECTIONS])
ROOK_RAYS = RAYS[0] | RAYS[1] | RAYS[4] | RAYS[5]
BISHOP_RAYS = RAYS[2] | RAYS[3] | RAYS[6] | RAYS[7]
BETWEEN = _between()
"""The squares strictly between two squares on a line; empty if they share none."""


@kernel
def load(positions: Positions, index: int) -> Row:
    p, i = positions, index
    return p[i, 0], p[i, 1], p[i, 2], p[i, 3], p[i, 4], p[i, 5], p[i, 6], p[i, 7]


@kernel
def store(positions: Positions, index: int, row: Row) -> None:
    for word in range(8):
        positions[index, word] = row[word]


@kernel
def kind_at(row: Row, square: int) -> int:
    kind = 0
    while kind < KINGS and not row[kind] & bit(square):
        kind += 1
    return kind


@kernel
def occupancy(row: Row) -> Bitboard:
    return row[PAWNS] | row[KNIGHTS] | row[BISHOPS] | row[ROOKS] | row[QUEENS] | row[KINGS]


@kernel
def whites_turn(row: Row) -> bool:
    return (row[STATE] & TURN) != EMPTY


@kernel
def side(row: Row, white: bool) -> Bitboard:
    return row[WHITE] if white else occupancy(row) ^ row[WHITE]


@kernel
def _line_attacks(direction: int, square: int, blockers: Bitboard) -> Bitboard:
    """Both ways along one line, up to and including the first blocker each way."""
    up, down = RAYS[direction, square], RAYS[direction + 4, square]
    above = up & blockers
    floor = ONE << np.uint64(highest((down & blockers) | ONE))
    return (up & (above ^ (above - ONE))) | (down & ~(floor - ONE))


@kernel
def rook_attacks(square: int, blockers: Bitboard) -> Bitboard:
    return _line_attacks(0, square, blockers) | _line_attacks(1, square, blockers)


@kernel
def bishop_attacks(square: int, blockers: Bitboard) -> Bitboard:
    return _line_attacks(2, square, blockers) | _line_attacks(3, square, blockers)


@kernel
def pawn_attacks(pawns: Bitboard, white: bool) -> Bitboard:
    """The squares that a whole set of pawns attacks."""
    west, east = pawns & ~FILE_A, pawns & ~FILE_H
    if white:
        return (west << np.uint64(7)) | (east << np.uint64(9))
    return (west >> np.uint64(9)) | (east >> np.uint64(7))


@kernel
def piece_attacks(kind: int, white: bool, square: int, blockers: Bitboard) -> Bitboard:
    """The squares attacked by a piece of `kind` (PAWNS to KINGS), whoever stands on them."""
    if kind == PAWNS:
        return pawn_attacks(ONE << np.uint64(square), white)
    if kind == KNIGHTS:
        return KNIGHT_ATTACKS[square]
    if kind == KINGS:
        return KING_ATTACKS[square]
    straight = EMPTY if kind == BISHOPS else rook_attacks(square, blockers)
    return straight if kind == ROOKS else straight | bishop_attacks(square, blockers)


@kernel
def attackers(row: Row, white: bool, square: int, blockers: Bitboard) -> Bitboard:
    """The pieces of one colour that attack `square`."""
    found = (
        (pawn_attacks(ONE << np.uint64(square), not white) & row[PAWNS])
        | (KNIGHT_ATTACKS[square] & row[KNIGHTS])
        | (KING_ATTACKS[square] & row[KINGS])
        | (rook_attacks(square, blockers) & (row[ROOKS] | row[QUEENS]))
        | (bishop_attacks(square, blockers) & (row[BISHOPS] | row[QUEENS]))
    )
    return found & side(row, white)


@kernel
def attacked_by(row: Row, white: bool, blockers: Bitboard) -> Bitboard:
    """Every square that one colour attacks. That colour must have one king."""
    own = side(row, white)
    squares = pawn_attacks(row[PAWNS] & own, white) | KING_ATTACKS[lowest(row[KINGS] & own)]
    pieces = row[KNIGHTS] & own
    while pieces:
        squares |= KNIGHT_ATTACKS[lowest(pieces)]
        pieces &= pieces - ONE
    pieces = (row[BISHOPS] | row[QUEENS]) & own
    while pieces:
        squares |= bishop_attacks(lowest(pieces), blockers)
        pieces &= pieces - ONE
    pieces = (row[ROOKS] | row[QUEENS]) & own
    while pieces:
        squares |= rook_attacks(lowest(pieces), blockers)
        pieces &= pieces - ONE
    return squares


@kernel
def checkers(row: Row, white: bool) -> Bitboard:
    """The pieces that give check to the king of one colour."""
    return attackers(row, not white, lowest(row[KINGS] & side(row, white)), occupancy(row))
