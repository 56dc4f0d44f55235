"""The rules of chess on arrays of positions. All but the first two need playable positions."""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import checkers, load, occupancy, side, store, whites_turn
from chessworth.board.bits import BACK_RANKS, EMPTY, bit, popcount
from chessworth.board.movegen import (
    CASTLING_KINGS,
    CASTLING_ROOKS,
    MAX_MOVES,
    en_passant_takers,
    generate,
    play,
)
from chessworth.board.position import EP_SHIFT, KINGS, PAWNS, ROOKS, STATE, TURN, WHITE, Positions
from chessworth.compute.kernels import kernel


@kernel
def cleaned(positions: Positions) -> Positions:
    """A copy without the castling and en passant rights that the board does not bear out."""
    result = positions.copy()
    for index in range(len(positions)):
        row = load(positions, index)
        state = row[STATE] & TURN
        for right in range(4):
            own = side(row, right < 2)
            king, rook = bit(CASTLING_KINGS[right]), bit(CASTLING_ROOKS[right])
            if row[KINGS] & own & king and row[ROOKS] & own & rook:
                state |= row[STATE] & bit(right + 1)
        square, white = int(np.int64(row[STATE] >> EP_SHIFT)), whites_turn(row)
        step = 8 if white else -8
        if (
            square >> 3 == (5 if white else 2)
            and popcount(row[KINGS] & side(row, white)) == 1
            and bit(square - step) & row[PAWNS] & side(row, not white)
            and not (bit(square) | bit(square + step)) & occupancy(row)
            and en_passant_takers(row, square)
        ):
            state |= np.uint64(square) << EP_SHIFT
        result[index, STATE] = state
    return result


@kernel
def playable(positions: Positions) -> NDArray[np.bool_]:
    """Which positions the move generator and an engine can take.

    That is one king and at most 16 pieces a side, no pawn on a back rank, true castling and en
    passant rights, at most two checks, and none on the side that has just moved. The position
    need not be reachable in a game.
    """
    result = np.zeros(len(positions), np.bool_)
    clean = cleaned(positions)
    for index in range(len(positions)):
        row = load(positions, index)
        white, black = row[WHITE], side(row, False)
        result[index] = (
            popcount(row[KINGS] & white) == 1
            and popcount(row[KINGS] & black) == 1
            and max(popcount(white), popcount(black)) <= 16
            and not row[PAWNS] & BACK_RANKS
            and row[STATE] == clean[index, STATE]
            and not checkers(row, not whites_turn(row))
            and popcount(checkers(row, whites_turn(row))) <= 2
        )
    return result


@kernel
def in_check(positions: Positions) -> NDArray[np.bool_]:
    result = np.empty(len(positions), np.bool_)
    for index in range(len(positions)):
        row = load(positions, index)
        result[index] = checkers(row, whites_turn(row)) != EMPTY
    return result


@kernel
def degree(positions: Positions) -> NDArray[np.int32]:
    """The number of legal moves."""
    result = np.empty(len(positions), np.int32)
    moves = np.empty(MAX_MOVES, np.uint16)
    for index in range(len(positions)):
        result[index] = generate(load(positions, index), moves)
    return result


@kernel
def children(positions: Positions) -> tuple[NDArray[np.int64], NDArray[np.uint16], Positions]:
    """For every legal move of every position: its parent's index, the move and the new position."""
    total = degree(positions).sum()
    parents, played = np.empty(total, np.int64), np.empty(total, np.uint16)
    after = np.empty((total, 8), np.uint64)
    moves = np.empty(MAX_MOVES, np.uint16)
    count = 0
    for index in range(len(positions)):
        row = load(positions, index)
        for move in moves[: generate(row, moves)]:
            parents[count], played[count] = index, move
            store(after, count, play(row, move))
            count += 1
    return parents, played, after


@kernel
def is_capture(positions: Positions, moves: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Whether each position's move takes a piece; false for 0, which is no move."""
    result = np.zeros(len(positions), np.bool_)
    for index in range(len(positions)):
        if moves[index]:
            row = load(positions, index)
            result[index] = popcount(occupancy(play(row, moves[index]))) < popcount(occupancy(row))
    return result
