"""Mirror images of positions, and hashes."""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import Row, load, occupancy, store, whites_turn
from chessworth.board.bits import EMPTY, Bitboard, flip_ranks, mix
from chessworth.board.position import CASTLING, EP_SHIFT, PAWNS, STATE, TURN, WHITE, Positions
from chessworth.compute.kernels import kernel

FLIP_FILES, FLIP_RANKS, TRANSPOSE = 1, 2, 4
"""The eight symmetries of the board are the sums of these."""


@kernel
def _swap(board: Bitboard, mask: int, distance: int) -> Bitboard:
    """Exchange each bit in `mask` with the bit `distance` above it."""
    differ = (board ^ (board >> np.uint64(distance))) & np.uint64(mask)
    return board ^ differ ^ (differ << np.uint64(distance))


@kernel
def _image(board: Bitboard, symmetry: int) -> Bitboard:
    if symmetry & FLIP_FILES:
        board = _swap(board, 0x5555555555555555, 1)
        board = _swap(board, 0x3333333333333333, 2)
        board = _swap(board, 0x0F0F0F0F0F0F0F0F, 4)
    if symmetry & FLIP_RANKS:
        board = flip_ranks(board)
    if symmetry & TRANSPOSE:
        board = _swap(board, 0x00AA00AA00AA00AA, 7)
        board = _swap(board, 0x0000CCCC0000CCCC, 14)
        board = _swap(board, 0x00000000F0F0F0F0, 28)
    return board


@kernel
def symmetry_count(row: Row) -> int:
    """Symmetries 0 to this count - 1 keep the game: none with castling, the files with pawns."""
    return 1 if row[STATE] & CASTLING else 2 if row[PAWNS] else 8


@kernel
def transform(row: Row, symmetry: int) -> Row:
    state = row[STATE]
    if symmetry & FLIP_FILES and state >> EP_SHIFT:
        state ^= np.uint64(7) << EP_SHIFT
    return (
        _image(row[0], symmetry),
        _image(row[1], symmetry),
        _image(row[2], symmetry),
        _image(row[3], symmetry),
        _image(row[4], symmetry),
        _image(row[5], symmetry),
        _image(row[6], symmetry),
        state,
    )


@kernel
def swap_colours(row: Row) -> Row:
    """The same game with the board upside down and the other colour to move."""
    state, two = row[STATE], np.uint64(2)
    rights = ((state & np.uint64(0b00110)) << two) | ((state & np.uint64(0b11000)) >> two)
    square = (state >> EP_SHIFT) ^ np.uint64(56) if state >> EP_SHIFT else EMPTY
    black = occupancy(row) ^ row[WHITE]
    state = (~state & TURN) | rights | (square << EP_SHIFT)
    return transform((row[0], row[1], row[2], row[3], row[4], row[5], black, state), FLIP_RANKS)


@kernel
def canonical_row(row: Row) -> Row:
    best = row
    for symmetry in range(1, symmetry_count(row)):
        image = transform(row, symmetry)
        if image < best:
            best = image
    return best


@kernel
def canonical(positions: Positions) -> Positions:
    """One chosen image of each position, the same for all its board symmetries. Colours stay."""
    result = np.empty_like(positions)
    for index in range(len(positions)):
        store(result, index, canonical_row(load(positions, index)))
    return result


@kernel
def from_movers_side(positions: Positions) -> Positions:
    """Swap the colours where Black is to move, so that White always is."""
    result = np.empty_like(positions)
    for index in range(len(positions)):
        row = load(positions, index)
        store(result, index, row if whites_turn(row) else swap_colours(row))
    return result


@kernel
def hash_row(row: Row) -> np.uint64:
    value = np.uint64(0x243F6A8885A308D3)
    for word in row:
        value = mix(value ^ word)
    return value


@kernel
def hashes(positions: Positions) -> NDArray[np.uint64]:
    """A 64-bit hash of each position, the same on every machine."""
    result = np.empty(len(positions), np.uint64)
    for index in range(len(positions)):
        result[index] = hash_row(load(positions, index))
    return result


def mirror_keys(positions: Positions) -> NDArray[np.uint64]:
    """A hash that a position shares with all its mirror images, swapped colours included."""
    return hashes(canonical(from_movers_side(positions)))
