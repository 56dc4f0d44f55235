"""Where the mover's pieces stand, by a piece-square table. Squares are from the mover's side."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import PIECE_NAMES, from_frame, piece_boards
from chessworth.evaluators.judging import Floats


def _own_boards(moves: pl.DataFrame) -> NDArray[np.uint64]:
    boards, white = piece_boards(from_frame(moves)), moves["white_to_move"].to_numpy()[:, None]
    return np.where(white, boards[:, :6], boards[:, 6:].byteswap())


def _squares(boards: NDArray[np.uint64]) -> NDArray[np.uint8]:
    octets = np.ascontiguousarray(boards, "<u8")[:, None].view(np.uint8)
    return np.unpackbits(octets, axis=1, bitorder="little")


def shortfalls(table: Floats) -> Floats:
    """For a table of shape (6, 64): the pawns by which each square is below the piece's best."""
    table = table.copy()
    table[0, :8] = table[0, 48:] = table[0, 8:48].max()  # the seventh rank is no pawn's usual aim
    return table.max(axis=1, keepdims=True) - table


def with_placement(moves: pl.DataFrame, table: Floats) -> pl.DataFrame:
    """Add each kind's `KIND_count` and summed `KIND_shortfall`, and `step`: the move's gain."""
    boards, below = _own_boards(moves), shortfalls(table)
    columns = {}
    for kind, name in enumerate(PIECE_NAMES):
        columns[f"{name}_count"] = np.bitwise_count(boards[:, kind]).astype(float)
        columns[f"{name}_shortfall"] = np.einsum("ns,s->n", _squares(boards[:, kind]), below[kind])
    codes, flip = moves["move"].to_numpy(), np.where(moves["white_to_move"].to_numpy(), 0, 56)
    kinds = moves["piece"].replace_strict(PIECE_NAMES, range(6), default=0).to_numpy()
    step = table[kinds, (codes >> 6 & 63) ^ flip] - table[kinds, (codes & 63) ^ flip]
    return moves.with_columns(**columns, step=step)


def square_shares(moves: pl.DataFrame) -> Floats:
    """Shape (6, 64): the percentage of each kind's time that it spends on each square."""
    boards = _own_boards(moves)
    counts = np.array([_squares(boards[:, kind]).sum(axis=0) for kind in range(6)])
    return 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
