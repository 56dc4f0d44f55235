"""Facts about races: how soon kings and pieces can reach a pawn and its way to promotion.

They add to `features.piece_facts`, slot for slot. Like those, they follow from the rules alone.
"""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import (
    KING_ATTACKS,
    RAYS,
    Row,
    attacked_by,
    kind_at,
    load,
    occupancy,
    piece_attacks,
    side,
    whites_turn,
)
from chessworth.board.bits import EMPTY, FILE_A, FILE_H, ONE, Bitboard, bit, lowest, popcount
from chessworth.board.position import KINGS, PAWNS, WHITE, Positions
from chessworth.board.symmetry import swap_colours
from chessworth.compute.kernels import kernel
from chessworth.studies.endgames.method.features import SLOTS

_FAR = 8
"""A king's walk is followed for fewer moves than this."""
_RANKS, _OPPONENTS = 6, 6
# How many values each fact can take, in the order that `_pawn_facts` and `_king_facts` give them.
_PAWN_SIZES = (13, 13, 13, 13, 2 * 9, 5, 2 * 16, 2 * 8, 2 * 3, 13, 2 * 12)
_KING_SIZES = (2 * 8, 2 * 9, 2 * 9 * 9)
_PAWN_STARTS = (_RANKS + _OPPONENTS) * np.cumsum((0, *_PAWN_SIZES))
_KING_STARTS = _PAWN_STARTS[-1] + _OPPONENTS * np.cumsum((0, *_KING_SIZES))
_COLUMNS = 2 * len(_PAWN_SIZES)
RACE_FACTS = int(_KING_STARTS[-1])
"""The number of different indices in `race_facts`."""


@kernel
def _around(squares: Bitboard) -> Bitboard:
    """These squares and their neighbours."""
    wide = squares | ((squares & ~FILE_A) >> ONE) | ((squares & ~FILE_H) << ONE)
    return wide | (wide << np.uint64(8)) | (wide >> np.uint64(8))


@kernel
def _walk(row: Row, white: bool, reach: NDArray[np.uint64]) -> None:
    """Fill `reach[n]` with where a king can be within n moves, if nothing else moves."""
    king = row[KINGS] & side(row, white)
    free = ~attacked_by(row, not white, occupancy(row) ^ king) & ~(side(row, white) & row[PAWNS])
    reach[0] = king
    for moves in range(1, _FAR):
        reach[moves] = reach[moves - 1] | (_around(reach[moves - 1]) & free)


@kernel
def _moves_to(reach: NDArray[np.uint64], squares: Bitboard) -> int:
    moves = 0
    while moves < _FAR and not reach[moves] & squares:
        moves += 1
    return moves


@kernel
def _lead(own: int, other: int, moving: int) -> int:
    """From 0 to 12, and above 6 if the owner, who needs `own` moves, arrives first."""
    return min(max(2 * (other - own) + moving, -6), 6) + 6


@kernel
def _moves_to_cover(row: Row, path: Bitboard, danger: Bitboard) -> int:
    """How soon one of Black's knights, bishops, rooks or queens attacks `path`: 0, 1, or later."""
    soonest, pieces = 2, side(row, False) & ~row[KINGS] & ~row[PAWNS]
    while pieces:
        square = lowest(pieces)
        pieces &= pieces - ONE
        kind, blockers = kind_at(row, square), occupancy(row) ^ bit(square)
        stops = piece_attacks(kind, False, square, blockers)
        if (stops | bit(square)) & path:
            return 0
        stops &= ~danger & ~side(row, False)
        while stops and soonest > 1:
            if piece_attacks(kind, False, lowest(stops), blockers) & path:
                soonest = 1
            stops &= stops - ONE
    return soonest


@kernel
def _pawn_facts(row: Row, pawn: int, moving: int, reach: NDArray[np.uint64]) -> tuple[int, ...]:
    """Of the white pawn on `pawn`. `reach` has the walks of White's king and of Black's."""
    own, other, path, stop = reach[0], reach[1], RAYS[0, pawn], bit(pawn + 8)
    goal, black = pawn % 8 + 56, side(row, False)
    ours = attacked_by(row, True, occupancy(row) ^ bit(pawn))
    theirs = attacked_by(row, False, occupancy(row) ^ bit(pawn))
    steps = min(7 - pawn // 8, 5)

    gap, near = 0, path  # the files or ranks by which Black's king is cut off
    while gap < 4 and not near & other[_FAR - 1]:
        gap, near = gap + 1, _around(near)
    rival = black & row[PAWNS]
    rival_steps = min(lowest(rival) // 8, 5) if rival else _FAR
    control = 0
    for flag in (stop & ours, stop & theirs, bit(goal) & ours, bit(goal) & theirs):
        control = 2 * control + (flag != EMPTY)
    obstacles = 0
    for flag in (path & rival, _around(path & ~stop) & ~path & rival, path & row[WHITE]):
        obstacles = 2 * obstacles + (flag != EMPTY)
    beside, ahead = KING_ATTACKS[pawn], KING_ATTACKS[min(pawn + 16, goal)]
    stopper = _moves_to(other, path)
    return (
        _lead(_moves_to(own, beside), _moves_to(other, beside), moving),
        _lead(_moves_to(own, ahead), _moves_to(other, ahead), moving),
        _lead(_moves_to(own, KING_ATTACKS[goal]), _moves_to(other, _around(bit(goal))), moving),
        _lead(steps, _moves_to(other, _around(bit(goal))), moving),
        9 * moving + stopper,
        gap,
        16 * moving + control,
        8 * moving + obstacles,
        3 * moving + _moves_to_cover(row, path, ours),
        _lead(steps, rival_steps, moving) if rival else -1,
        12 * moving + 3 * min(pawn % 8, 7 - pawn % 8) + min(stopper, 2),
    )


@kernel
def _king_facts(row: Row, moving: int, reach: NDArray[np.uint64]) -> tuple[int, ...]:
    """Of White's king: its room, and how soon each king is beside a black pawn."""
    prey = _around(side(row, False) & row[PAWNS])
    return (
        8 * moving + int(np.sqrt(popcount(reach[0, _FAR - 1]) - 1)),
        9 * moving + min(popcount(reach[0, 2]) // 2, 8),
        81 * moving + 9 * _moves_to(reach[0], prey) + _moves_to(reach[1], prey) if prey else -1,
    )


@kernel
def _describe(
    row: Row, square: int, moving: int, reach: NDArray[np.uint64], facts: NDArray[np.int16]
) -> None:
    """What a fact means depends on the pawn's rank, and on the opponent's strongest piece."""
    strongest = 0
    for kind in range(KINGS):
        strongest = kind + 1 if row[kind] & side(row, False) else strongest
    if row[PAWNS] & bit(square):
        for fact, value in enumerate(_pawn_facts(row, square, moving, reach)):
            if value >= 0:
                start = _PAWN_STARTS[fact] + (_RANKS + _OPPONENTS) * value
                facts[2 * fact] = start + square // 8 - 1
                facts[2 * fact + 1] = start + _RANKS + strongest
    elif row[KINGS] & bit(square):
        for fact, value in enumerate(_king_facts(row, moving, reach)):
            if value >= 0:
                facts[fact] = _KING_STARTS[fact] + _OPPONENTS * value + strongest


@kernel
def race_facts(positions: Positions) -> NDArray[np.int16]:
    """Shape (n, SLOTS, k), padded with -1."""
    facts = np.full((len(positions), SLOTS, _COLUMNS), -1, np.int16)
    reach = np.empty((2, _FAR), np.uint64)
    for index in range(len(positions)):
        row, slot = load(positions, index), 0
        row = row if whites_turn(row) else swap_colours(row)
        for moving in (1, 0):
            _walk(row, True, reach[0])
            _walk(row, False, reach[1])
            pieces = row[WHITE]
            while pieces and slot < SLOTS:
                _describe(row, lowest(pieces), moving, reach, facts[index, slot])
                pieces &= pieces - ONE
                slot += 1
            row = swap_colours(row)
    return facts
