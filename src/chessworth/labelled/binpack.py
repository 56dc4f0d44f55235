"""Stockfish's binpack, as its docs/binpack.md and the pages that it links describe it.

A file is a run of blocks, each `BINP`, a size, and chains. A chain starts with a stem of 32 bytes:
a position with its move, score, ply, result and halfmove clock. A count follows, and then for each
later position of the game only a move and a change of score, in as few bits as they need.
"""

import io
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import (
    Row,
    kind_at,
    load,
    occupancy,
    pawn_attacks,
    piece_attacks,
    side,
    store,
    whites_turn,
)
from chessworth.board.bits import BACK_RANKS, EMPTY, ONE, Bitboard, bit, highest, lowest, popcount
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.position import (
    CASTLING,
    EP_SHIFT,
    KINGS,
    KNIGHTS,
    PAWNS,
    ROOKS,
    STATE,
    TURN,
    WHITE,
    Positions,
)
from chessworth.board.rules import cleaned, playable
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import kernel
from chessworth.games.text import TruncatedError

MAGIC = b"BINP"
MAX_BLOCK = 8 * 2**20
"""Bytes. Stockfish closes a block at about 1 MiB."""

_STEM = 32
_PASSED_PAWN, _WHITE_CASTLE, _BLACK_CASTLE, _BLACK_TO_MOVE = 12, 13, 14, 15
"""Piece codes that also say something of the state. Below them, a code is 2 * kind + colour."""
_PROMOTION, _CASTLING = 1, 2
"""Types of a stem's move."""
_MOVE, _SCORE, _RESULT, _HALFMOVES, _PLY = range(5)


class Block(NamedTuple):
    positions: Positions
    clocks: NDArray[np.int32]
    moves: NDArray[np.uint16]
    scores: NDArray[np.int32]
    """The mover's, in Stockfish's units."""
    results: NDArray[np.int32]
    """The mover's: 1, 0 or -1."""
    is_whole: bool
    """If not, these are the rows of the chains before the damage."""


def read_blocks(file: io.BufferedReader, name: str) -> Iterator[bytes]:
    for number in itertools.count(1):
        if not (header := file.read(8)):
            return
        size = int.from_bytes(header[4:], "little")
        if not MAGIC.startswith(header[:4]) or size > MAX_BLOCK:
            raise ChessworthError(
                f"{name} is a damaged binpack: block {number:,} has no header, or more than "
                f"{MAX_BLOCK:,} bytes. Download or copy it again."
            )
        block = file.read(size)
        yield block
        if len(header) < 8 or len(block) < size:
            raise TruncatedError(name)


def decode(block: bytes) -> Block:
    positions, fields, is_whole = _decode(np.frombuffer(block, np.uint8))
    fullmoves = np.maximum((fields[:, _PLY] + 1) // 2, 1)
    clocks = np.stack([fields[:, _HALFMOVES], fullmoves], axis=1)
    moves = fields[:, _MOVE].astype(np.uint16)
    return Block(positions, clocks, moves, fields[:, _SCORE], fields[:, _RESULT], is_whole)


@kernel
def _bits(data: NDArray[np.uint8], at: int, count: int) -> tuple[int, int]:
    """Up to 16 bits from the bit `at`, highest first, and the new `at`. Zeros follow the end."""
    window = 0
    for index in range(at >> 3, (at >> 3) + 3):
        window = window << 8 | (np.int64(data[index]) if index < len(data) else 0)  # type: ignore[assignment]
    return window >> (24 - count - (at & 7)) & ((1 << count) - 1), at + count


@kernel
def _choice(data: NDArray[np.uint8], at: int, choices: int) -> tuple[int, int]:
    """An index, in just enough bits for so many choices."""
    return _bits(data, at, highest(np.uint64(choices - 1)) + 1 if choices > 1 else 0)


@kernel
def _signed(code: int) -> int:
    """The sign is in the lowest bit: 0, 1, 2, 3 stand for 0, -1, 1, -2."""
    return (code >> 1) ^ -(code & 1)


@kernel
def _nth_square(board: Bitboard, index: int) -> int:
    """64 if there are not so many."""
    for _ in range(index):
        board &= board - ONE
    return lowest(board)


@kernel
def _read_position(stem: NDArray[np.uint8], out: Positions) -> bool:
    """Write a stem's position as the one row of `out`, and say whether it is playable."""
    squares = EMPTY
    for byte in stem[:8]:
        squares = squares << np.uint64(8) | np.uint64(byte)
    if popcount(squares) > 32:
        return False
    out[0] = 0
    state = TURN
    for index in range(popcount(squares)):
        square = lowest(squares)
        squares &= squares - ONE
        code = np.int64(stem[8 + index // 2]) >> 4 * (index % 2) & 15
        kind, white = int(code // 2), bool(code % 2 == 0)
        if code == _PASSED_PAWN:
            kind, white = PAWNS, square < 32
            state |= np.uint64(square ^ 8) << EP_SHIFT
        elif code in (_WHITE_CASTLE, _BLACK_CASTLE):
            kind, white = ROOKS, code == _WHITE_CASTLE
            state |= bit((1 if white else 3) + (square % 8 == 0))
        elif code == _BLACK_TO_MOVE:
            kind, white = KINGS, False
            state &= ~TURN
        out[0, kind] |= bit(square)
        out[0, WHITE] |= bit(square) if white else EMPTY
    out[0, STATE] = state
    out[0] = cleaned(out)[0]
    return (out[0, STATE] ^ state) & CASTLING == EMPTY and playable(out)[0]


@kernel
def _stem_move(code: int) -> int:
    """Two bits of type, six for each square and two for a promotion. Castling takes the rook."""
    kind, start, end = code >> 14, code >> 8 & 63, code >> 2 & 63
    if kind == _CASTLING:
        end = (start + (2 if end > start else -2)) & 63
    promotion = KNIGHTS + (code & 3) if kind == _PROMOTION else 0
    return start | end << 6 | promotion << 12


@kernel
def _pawn_targets(row: Row, start: int) -> Bitboard:
    white = whites_turn(row)
    step = 8 if white else -8
    pushes = bit(start + step) & ~occupancy(row)
    if pushes and start >> 3 == (1 if white else 6):
        pushes |= bit(start + 2 * step) & ~occupancy(row)
    passed = row[STATE] >> EP_SHIFT
    victims = side(row, not white) | (ONE << passed if passed else EMPTY)
    return pushes | (pawn_attacks(bit(start), white) & victims)


@kernel
def _read_move(data: NDArray[np.uint8], at: int, row: Row) -> tuple[int, int]:
    """An index among the mover's pieces, then one among that piece's moves, legal or not."""
    white = whites_turn(row)
    own = side(row, white)
    index, at = _choice(data, at, popcount(own))
    start = _nth_square(own, index)
    if start == 64:
        return 0, at
    kind = kind_at(row, start)
    if kind == PAWNS:
        targets = _pawn_targets(row, start)
    else:
        targets = piece_attacks(kind, white, start, occupancy(row)) & ~own
    count = popcount(targets)
    if kind == PAWNS and targets & BACK_RANKS:
        index, at = _choice(data, at, 4 * count)
        end, promotion = _nth_square(targets, index // 4), KNIGHTS + index % 4
        return (start | end << 6 | promotion << 12 if end < 64 else 0), at
    rights = row[STATE] >> np.uint64(1 if white else 3) & np.uint64(3) if kind == KINGS else EMPTY
    index, at = _choice(data, at, count + popcount(rights))
    if index >= count + popcount(rights):
        return 0, at
    if index < count:
        return start | _nth_square(targets, index) << 6, at
    is_long = index == count and rights > ONE
    return start | (start - 2 if is_long else start + 2) << 6, at


@kernel
def _read_score(data: NDArray[np.uint8], at: int, previous: int) -> tuple[int, int]:
    """Four bits at a time, lowest first, each after a bit that says whether more follow."""
    code = 0
    for shift in range(0, 16, 4):
        group, at = _bits(data, at, 5)
        code |= (group & 15) << shift
        if group < 16:
            break
    return (_signed(code) - previous + 32768) % 65536 - 32768, at


@kernel
def _is_legal(row: Row, move: int, moves: NDArray[np.uint16]) -> bool:
    return move in moves[: generate(row, moves)]


@kernel
def _read_chain(
    data: NDArray[np.uint8], byte: int, positions: Positions, fields: NDArray[np.int32]
) -> tuple[int, int]:
    """Write the chain that starts at `byte`. Return its rows, 0 if it is damaged, and its end."""
    if byte + _STEM + 2 > len(data) or not _read_position(data[byte:], positions[:1]):
        return 0, byte
    move_code, at = _bits(data, 8 * (byte + 24), 16)
    score_code, at = _bits(data, at, 16)
    result_code, at = _bits(data, at, 2)
    ply, at = _bits(data, at, 14)
    halfmoves, at = _bits(data, at, 16)
    later, at = _bits(data, at, 16)
    row, move = load(positions, 0), _stem_move(move_code)
    score, result = _signed(score_code), _signed(result_code)
    moves = np.empty(MAX_MOVES, np.uint16)
    for index in range(later + 1):
        if index:
            after = play(row, np.uint16(move))
            captures = popcount(occupancy(after)) < popcount(occupancy(row))
            halfmoves = 0 if captures or after[PAWNS] != row[PAWNS] else halfmoves + 1
            row, result, ply = after, -result, ply + 1
            move, at = _read_move(data, at, row)
            score, at = _read_score(data, at, score)
        if at > 8 * len(data) or abs(result) > 1:
            return 0, byte
        if not _is_legal(row, move, moves):
            if later:
                return 0, byte
            move = 0  # a lone position need not have a move
        store(positions, index, row)
        for field, value in enumerate((move, score, result, halfmoves, ply)):
            fields[index, field] = value
    return later + 1, (at + 7) // 8


@kernel
def _decode(data: NDArray[np.uint8]) -> tuple[Positions, NDArray[np.int32], bool]:
    most = 8 * len(data) // 5 + 1  # a row takes five bits or more; pages never written cost nothing
    positions = np.empty((most, 8), np.uint64)
    fields = np.empty((most, 5), np.int32)
    count, byte = 0, 0
    while byte < len(data):
        rows, byte = _read_chain(data, byte, positions[count:], fields[count:])
        if not rows:
            break
        count += rows
    return positions[:count], fields[:count], byte == len(data)
