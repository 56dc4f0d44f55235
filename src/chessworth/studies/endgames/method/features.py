"""What the nets see of an endgame: indices of the inputs that are on, from the mover's side.

Everything here follows from the rules of chess. Nothing comes from a tablebase or an engine.
"""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import (
    Row,
    attacked_by,
    attackers,
    checkers,
    kind_at,
    load,
    occupancy,
    piece_attacks,
    side,
    whites_turn,
)
from chessworth.board.bits import EMPTY, ONE, bit, lowest, popcount
from chessworth.board.movegen import MAX_MOVES, generate, play, with_state
from chessworth.board.position import KINGS, PAWNS, WHITE, Positions
from chessworth.board.symmetry import swap_colours
from chessworth.compute.kernels import kernel

SLOTS = 5
"""The most pieces that a position may have."""
PLANES = 768

_VALUES = np.array([1, 3, 3, 5, 9, 20])
_MATE = 10

# How many values each fact can take, in the order that `_own_facts` and `_pair_facts` give them.
_OWN_SIZES = (32, 2, 4, 8, 13, 2 * 21, 2 * 9, 2 * 3, 2 * 4, 2 * 4, 7 * 4)
_PAIR_SIZES = (49, 15, 15, 2 * 8, 2 * 8, 2 * 9, 2 * 9)
_OWN_STARTS = 6 * np.cumsum((0, *_OWN_SIZES))
_PAIR_STARTS = _OWN_STARTS[-1] + 6 * 12 * np.cumsum((0, *_PAIR_SIZES))
_OWN, _PAIR = len(_OWN_SIZES), len(_PAIR_SIZES)
FACTS = int(_PAIR_STARTS[-1])
"""The number of different indices in `piece_facts`."""

_GAIN, _SAFE_MOVES, _SAFE_CHECKS, _FORK, _THREATS = range(5)


@kernel
def _movers_view(positions: Positions, index: int) -> Row:
    row = load(positions, index)
    return row if whites_turn(row) else swap_colours(row)


@kernel
def piece_squares(positions: Positions) -> NDArray[np.int16]:
    """Shape (n, SLOTS), padded with -1: 384 * side + 64 * kind + square, the mover being side 0."""
    indices = np.full((len(positions), SLOTS), -1, np.int16)
    for index in range(len(positions)):
        row = _movers_view(positions, index)
        pieces = occupancy(row)
        for slot in range(min(popcount(pieces), SLOTS)):
            square = lowest(pieces)
            pieces &= pieces - ONE
            plane = kind_at(row, square) + (0 if row[WHITE] & bit(square) else 6)
            indices[index, slot] = 64 * plane + square
    return indices


@kernel
def _taken(row: Row, move: np.uint16) -> int:
    """The material that a move takes or promotes to, in pawns."""
    end, promotion = int(np.int64(move)) >> 6 & 63, np.int64(move) >> 12
    captured = _VALUES[kind_at(row, end)] if occupancy(row) & bit(end) else 0
    return captured + (_VALUES[promotion] - 1 if promotion else 0)


@kernel
def _best_grab(row: Row, moves: NDArray[np.uint16]) -> int:
    """The most that one of `moves` wins, if a piece that lands on an attacked square is lost."""
    best = 0
    for move in moves:
        gain = _taken(row, move)
        if gain:
            after, end = play(row, move), int(np.int64(move)) >> 6 & 63
            takers = attackers(after, whites_turn(after), end, occupancy(after))
            guarded = attackers(after, whites_turn(row), end, occupancy(after))
            if takers & ~after[KINGS] or (takers and not guarded):
                gain -= _VALUES[kind_at(after, end)]
            best = max(best, gain)
    return best


@kernel
def _prey(row: Row, square: int) -> int:
    """The dearest black piece that White's on `square` would win, looking through Black's king."""
    black, kind = side(row, False), kind_at(row, square)
    blockers = occupancy(row) ^ (black & row[KINGS])
    targets = piece_attacks(kind, True, square, blockers) & black & ~row[KINGS]
    best = 0
    while targets:
        target = lowest(targets)
        targets &= targets - ONE
        price = _VALUES[kind] if attackers(row, False, target, blockers) else 0
        best = max(best, _VALUES[kind_at(row, target)] - price)
    return best


@kernel
def _prospects(row: Row, moves: NDArray[np.uint16], found: NDArray[np.int64]) -> None:
    """Fill `found`, shape (64, 5), with what each white piece's moves lead to if White is to move.

    A move is safe if the best capture or promotion in reply wins no more than the move did.
    """
    found[:] = 0
    found[:, _GAIN] = -_MATE
    if checkers(row, False):
        return
    for move in moves[0, : generate(row, moves[0])]:
        after, piece = play(row, move), found[move & 63]
        replies, check = generate(after, moves[1]), checkers(after, False) != EMPTY
        if replies == 0:
            piece[_GAIN] = _MATE if check else piece[_GAIN]
            continue
        gain = _taken(row, move) - _best_grab(after, moves[1, :replies])
        piece[_GAIN] = max(piece[_GAIN], min(max(gain, 1 - _MATE), _MATE - 1))
        if gain >= 0:
            prey = _prey(after, int(np.int64(move)) >> 6 & 63)
            piece[_SAFE_MOVES] += 1
            piece[_SAFE_CHECKS] += check
            piece[_THREATS] += prey > 0
            piece[_FORK] = max(piece[_FORK], (prey + 1) // 2 if check else 0)


@kernel
def _distance(first: int, second: int) -> int:
    return max(abs(first % 8 - second % 8), abs(first // 8 - second // 8))


@kernel
def _own_facts(row: Row, square: int, moving: int, found: NDArray[np.int64]) -> tuple[int, ...]:
    """Of the white piece on `square`; `moving` is 1 if it is White's turn."""
    kind, blockers = kind_at(row, square), occupancy(row)
    file, rank = min(square % 8, 7 - square % 8), square // 8
    attacked = attackers(row, False, square, blockers) != EMPTY
    defended = attackers(row, True, square, blockers) != EMPTY
    danger = attacked_by(row, False, blockers ^ bit(square))
    free = piece_attacks(kind, True, square, blockers) & ~row[WHITE] & ~danger
    ahead = EMPTY
    for stop in range(square + 8, 64, 8):
        ahead |= bit(stop)
    path = 2 * ((ahead & side(row, False)) != EMPTY) + ((ahead & danger) != EMPTY)
    return (
        4 * rank + file,
        moving,
        min(file, rank, 7 - rank),
        4 * moving + 2 * attacked + defended,
        min(popcount(free), 12),
        21 * moving + found[_GAIN] + _MATE,
        9 * moving + min(found[_SAFE_MOVES], 8),
        3 * moving + min(found[_SAFE_CHECKS], 2),
        4 * moving + min(found[_FORK], 3),
        4 * moving + min(found[_THREATS], 3),
        4 * rank + path if kind == PAWNS else -1,
    )


@kernel
def _race(row: Row, pawn: int, other: int) -> int:
    """How the piece on `other` stands to the square where the pawn on `pawn` would promote."""
    white = (row[WHITE] & bit(pawn)) != EMPTY
    goal = pawn % 8 + (56 if white else 0)
    if row[KINGS] & bit(other):
        steps = _distance(other, goal)
    elif row[PAWNS] & bit(other):
        steps = min(7 - other // 8 if row[WHITE] & bit(other) else other // 8, 5)
    else:
        return 2 * ((goal + goal // 8 + other + other // 8) % 2) + (pawn % 8 in (0, 7))
    return 4 + min(max(steps - min(_distance(pawn, goal), 5), -4), 4)


@kernel
def _pair_facts(row: Row, square: int, other: int, moving: int) -> tuple[int, ...]:
    """Of the piece on `other`, as the white piece on `square` sees it."""
    across, up = other % 8 - square % 8, other // 8 - square // 8
    across = across if square % 8 < 4 else -across  # so that mirror images look the same
    blockers, friend = occupancy(row), (row[WHITE] & bit(other)) != EMPTY
    hits = (piece_attacks(kind_at(row, square), True, square, blockers) & bit(other)) != EMPTY
    is_hit = (piece_attacks(kind_at(row, other), friend, other, blockers) & bit(square)) != EMPTY
    return (
        7 * (min(max(up, -3), 3) + 3) + min(max(across, -3), 3) + 3,
        across + 7,
        up + 7,
        8 * moving + _distance(square, other),
        8 * moving + 4 * hits + 2 * is_hit + (across + up) % 2,
        9 * moving + _race(row, square, other) if row[PAWNS] & bit(square) else -1,
        9 * moving + _race(row, other, square) if row[PAWNS] & bit(other) else -1,
    )


@kernel
def _describe(
    row: Row, square: int, moving: int, found: NDArray[np.int64], facts: NDArray[np.int16]
) -> None:
    kind = kind_at(row, square)
    for fact, value in enumerate(_own_facts(row, square, moving, found)):
        if value >= 0:
            facts[fact] = _OWN_STARTS[fact] + 6 * value + kind
    others = occupancy(row) ^ bit(square)
    for place in range(min(popcount(others), SLOTS - 1)):
        other = lowest(others)
        others &= others - ONE
        pair = 12 * kind + kind_at(row, other) + (0 if row[WHITE] & bit(other) else 6)
        for fact, value in enumerate(_pair_facts(row, square, other, moving)):
            if value >= 0:
                facts[_OWN + _PAIR * place + fact] = _PAIR_STARTS[fact] + 72 * value + pair


@kernel
def piece_facts(positions: Positions) -> tuple[NDArray[np.int16], NDArray[np.int8]]:
    """Facts about each piece, shape (n, SLOTS, k), padded with -1; and each slot's role.

    Roles are 0 and 1 for the mover's king and other pieces, 2 and 3 for the opponent's, and -1 for
    an empty slot. Each piece sees the board from its owner's side, so what a net learns of one
    side's pawn holds for the other's. The opponent's prospects are as if the mover could pass.
    """
    facts = np.full((len(positions), SLOTS, _OWN + _PAIR * (SLOTS - 1)), -1, np.int16)
    roles = np.full((len(positions), SLOTS), -1, np.int8)
    moves, found = np.empty((2, MAX_MOVES), np.uint16), np.empty((64, 5), np.int64)
    for index in range(len(positions)):
        row, slot = _movers_view(positions, index), 0
        for moving in (1, 0):
            _prospects(row, moves, found)
            pieces = row[WHITE]
            while pieces and slot < SLOTS:
                square = lowest(pieces)
                pieces &= pieces - ONE
                _describe(row, square, moving, found[square], facts[index, slot])
                roles[index, slot] = 2 * (1 - moving) + (not row[KINGS] & bit(square))
                slot += 1
            row = with_state(swap_colours(row), ONE)
    return facts, roles
