"""The packed position: eight uint64 words, in NumPy arrays and in Parquet columns.

Six bitboards hold the pieces of each kind in both colours, a seventh holds White's pieces, and
the state word holds the rest: bit 0 is set when White is to move, bits 1 to 4 are the castling
rights KQkq, and the second byte is the en passant square. That square is set only where the
capture is legal, and 0 means none, so equal positions have equal rows. There are no clocks.
"""

from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

Positions: TypeAlias = NDArray[np.uint64]
"""Shape (n, 8), C-contiguous."""

PAWNS, KNIGHTS, BISHOPS, ROOKS, QUEENS, KINGS, WHITE, STATE = range(8)
PIECE_NAMES = ("pawn", "knight", "bishop", "rook", "queen", "king")
PIECE_LETTERS = "PNBRQK"
SQUARE_NAMES = tuple(file + rank for rank in "12345678" for file in "abcdefgh")

TURN = np.uint64(1)
CASTLING = np.uint64(0b11110)
EP_SHIFT = np.uint64(8)

BITBOARD_COLUMNS = tuple(f"{name}_squares" for name in (*PIECE_NAMES, "white"))
COLUMNS = (*BITBOARD_COLUMNS, "white_to_move", "castling", "en_passant")
"""A position's columns in a data frame."""


def to_frame(positions: Positions) -> pl.DataFrame:
    state = positions[:, STATE]
    return pl.DataFrame(
        {
            **{name: positions[:, word] for word, name in enumerate(BITBOARD_COLUMNS)},
            "white_to_move": white_to_move(positions),
            "castling": ((state & CASTLING) >> TURN).astype(np.uint8),
            "en_passant": (state >> EP_SHIFT).astype(np.uint8),
        }
    )


def from_frame(frame: pl.DataFrame) -> Positions:
    positions = np.empty((frame.height, 8), np.uint64)
    for word, name in enumerate(BITBOARD_COLUMNS):
        positions[:, word] = frame[name].to_numpy()
    turn, castling, ep = (frame[name].to_numpy().astype(np.uint64) for name in COLUMNS[-3:])
    positions[:, STATE] = turn | (castling << TURN) | (ep << EP_SHIFT)
    return positions


def white_to_move(positions: Positions) -> NDArray[np.bool_]:
    return (positions[:, STATE] & TURN).astype(bool)


def occupied(positions: Positions) -> NDArray[np.uint64]:
    return np.bitwise_or.reduce(positions[:, :WHITE], axis=1)


def piece_count(positions: Positions) -> NDArray[np.uint8]:
    """Pieces on the board, kings and pawns included."""
    return np.bitwise_count(occupied(positions))


def piece_boards(positions: Positions) -> NDArray[np.uint64]:
    """Shape (n, 12): a bitboard for each of PNBRQK, then for each of pnbrqk."""
    kinds, white = positions[:, :WHITE], positions[:, WHITE, None]
    return np.concatenate([kinds & white, kinds & ~white], axis=1)


def material_counts(positions: Positions) -> NDArray[np.uint8]:
    """Shape (n, 12), in the order of `piece_boards`."""
    return np.bitwise_count(piece_boards(positions))


def material_names(positions: Positions) -> NDArray[np.str_]:
    """Each position's material as Syzygy names its table, such as KRPvKR, whoever has the pawn."""
    from chess.syzygy import normalize_tablename

    def name(counts: NDArray[np.uint8]) -> str:
        sides = (
            "".join(letter * int(n) for letter, n in zip(PIECE_LETTERS, side, strict=True))
            for side in (counts[:6], counts[6:])
        )
        return normalize_tablename("v".join(sides))

    counts = material_counts(positions)
    codes = counts.astype(np.int64) @ (16 ** np.arange(12))
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.array([name(counts[row]) for row in first], dtype=np.str_)[inverse]


def as_keys(positions: Positions) -> NDArray[np.void]:
    """Shape (n,): each row as one 64-byte value, for exact sorting, searching and comparing."""
    return np.ascontiguousarray(positions).view("V64")[:, 0]


def distinct(positions: Positions) -> tuple[Positions, NDArray[np.intp]]:
    """The distinct rows, in a fixed order, and the index that rebuilds `positions` from them."""
    _, first, inverse = np.unique(as_keys(positions), return_index=True, return_inverse=True)
    return positions[first], inverse
