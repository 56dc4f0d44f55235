"""Columns of FENs and of moves, parsed by compiled code.

The kernel takes only a FEN that is in the standard's spelling and plainly possible. Any other goes
to `parse_fen`, which is a hundred times slower, and which mends it or says what is wrong.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.attacks import Row, checkers, kind_at, load, occupancy, side, whites_turn
from chessworth.board.bits import DARK_SQUARES, bit, popcount
from chessworth.board.fen import parse_fen
from chessworth.board.movegen import MAX_MOVES, generate
from chessworth.board.notation import from_boards, to_fens, to_move
from chessworth.board.position import (
    BISHOPS,
    CASTLING,
    EP_SHIFT,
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
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import kernel

Clocks: TypeAlias = NDArray[np.int32]
"""Shape (n, 2): the halfmove clock and the number of the move."""
Bytes: TypeAlias = NDArray[np.uint8]

MAX_CLOCK = 999_999_999

_END = 0
"""The byte after each text. It stops every loop over one."""
_RIGHTS = np.frombuffer(b"KQkq", np.uint8)
_KINDS = np.full(256, -1, np.int8)
_KINDS[list(b"PNBRQK")] = _KINDS[list(b"pnbrqk")] = range(6)


class ParsedFens(NamedTuple):
    positions: Positions
    clocks: Clocks
    problems: dict[int, str]
    """By row, what is wrong with each text that is no possible position."""


def _joined(texts: pl.Series) -> tuple[Bytes, NDArray[np.int64]]:
    """All the texts in one array, each followed by `_END`, and where each starts."""
    texts = texts.fill_null("")
    joined = texts.str.join(chr(_END)).item() + chr(_END)
    ends = np.cumsum(texts.str.len_bytes().to_numpy().astype(np.int64) + 1)
    return np.frombuffer(joined.encode(), np.uint8), np.append(0, ends)


@kernel
def _read_board(text: Bytes, at: int, position: NDArray[np.uint64]) -> int:
    """Each `_read` function returns the index after its field, or -1 if that is malformed."""
    for rank in range(7, -1, -1):
        file, after_digit = 0, False
        while file < 8:
            letter = text[at]
            if _KINDS[letter] >= 0:
                square = bit(8 * rank + file)
                position[_KINDS[letter]] |= square
                if letter < ord("a"):
                    position[WHITE] |= square
                file, after_digit = file + 1, False
            elif ord("1") <= letter <= ord("8") and not after_digit:
                file, after_digit = file + letter - ord("0"), True
            else:
                return -1
            at += 1
        if file > 8 or text[at] != (ord("/") if rank else ord(" ")):
            return -1
        at += 1
    return at


@kernel
def _read_state(text: Bytes, at: int, position: NDArray[np.uint64]) -> int:
    if text[at] not in (ord("w"), ord("b")) or text[at + 1] != ord(" "):
        return -1
    state = 1 if text[at] == ord("w") else 0
    at += 2
    for right in range(4):
        if text[at] == _RIGHTS[right]:
            state |= 2 << right
            at += 1
    if state < 2:
        if text[at] != ord("-"):
            return -1
        at += 1
    if text[at] != ord(" "):
        return -1
    file = text[at + 1] - ord("a")
    if text[at + 1] == ord("-"):
        at += 2
    elif 0 <= file < 8 and text[at + 2] == (ord("6") if state & 1 else ord("3")):
        state |= (file + (40 if state & 1 else 16)) << 8
        at += 3
    else:
        return -1
    position[STATE] = state
    return at


@kernel
def _read_clocks(text: Bytes, at: int, clocks: NDArray[np.int32]) -> int:
    for field in range(2):
        if text[at] != ord(" "):
            return -1
        at, first, value = at + 1, at + 1, 0
        while ord("0") <= text[at] <= ord("9") and at < first + 9:
            at, value = at + 1, 10 * value + text[at] - ord("0")
        if at == first:
            return -1
        clocks[field] = max(value, field)  # some programs count moves from 0
    return at


@kernel
def _has_usual_material(row: Row, white: bool) -> bool:
    """Whether its pawns, and the pieces that must have been pawns, are no more than eight."""
    own = side(row, white)
    pawns = popcount(row[PAWNS] & own)
    pawns += max(popcount(row[KNIGHTS] & own) - 2, 0)
    pawns += max(popcount(row[BISHOPS] & own & DARK_SQUARES) - 1, 0)
    pawns += max(popcount(row[BISHOPS] & own & ~DARK_SQUARES) - 1, 0)
    pawns += max(popcount(row[ROOKS] & own) - 2, 0)
    pawns += max(popcount(row[QUEENS] & own) - 1, 0)
    return pawns <= 8 and popcount(row[KINGS] & own) == 1


@kernel
def _is_ordinary(row: Row) -> bool:
    """What `rules.playable` leaves open. Double checks and the like are left to python-chess."""
    if not (_has_usual_material(row, True) and _has_usual_material(row, False)):
        return False
    white = whites_turn(row)
    checks = popcount(checkers(row, white))
    passed = int(np.int64(row[STATE] >> EP_SHIFT))
    if not passed:
        return checks <= 1
    step = 8 if white else -8
    has_pawn = bit(passed - step) & row[PAWNS] & side(row, not white)
    is_blocked = (bit(passed) | bit(passed + step)) & occupancy(row)
    return checks == 0 and bool(has_pawn) and not is_blocked


@kernel
def _read_fens(
    text: Bytes, starts: NDArray[np.int64]
) -> tuple[Positions, Clocks, NDArray[np.bool_]]:
    count = len(starts) - 1
    positions = np.zeros((count, 8), np.uint64)
    clocks = np.zeros((count, 2), np.int32)
    clocks[:, 1] = 1
    is_read = np.zeros(count, np.bool_)
    for index in range(count):
        end = starts[index + 1] - 1
        at = _read_board(text, starts[index], positions[index])
        if at > 0:
            at = _read_state(text, at, positions[index])
        if 0 < at < end:
            at = _read_clocks(text, at, clocks[index])
        is_read[index] = at == end and _is_ordinary(load(positions, index))
    return positions, clocks, is_read


def read_plain_fens(texts: pl.Series) -> tuple[Positions, Clocks, NDArray[np.bool_]]:
    """The quick way alone. The last array marks the texts that it could read."""
    stated, clocks, is_read = _read_fens(*_joined(texts))
    stated[~is_read] = 0
    positions = rules.cleaned(stated)
    keeps_castling = (positions[:, STATE] ^ stated[:, STATE]) & CASTLING == 0
    return positions, clocks, is_read & keeps_castling & rules.playable(positions)


def parse_column(texts: pl.Series) -> ParsedFens:
    """What `parse_fen` makes of each text."""
    positions, clocks, is_read = read_plain_fens(texts)
    problems = {}
    others = np.flatnonzero(~is_read)
    for row, text in zip(others.tolist(), texts.gather(others), strict=True):
        try:
            board = parse_fen(text or "")
        except ChessworthError as error:
            problems[row] = str(error)
        else:
            positions[row] = from_boards([board])[0]
            clocks[row] = (
                min(board.halfmove_clock, MAX_CLOCK),
                min(board.fullmove_number, MAX_CLOCK),
            )
    return ParsedFens(positions, clocks, problems)


def parse_fens(texts: Sequence[str]) -> tuple[list[str], Positions]:
    """Typed FENs in their standard spelling, and packed. The first bad one is a ChessworthError."""
    encodable = [text.encode(errors="replace").decode() for text in texts]
    positions, clocks, problems = parse_column(pl.Series(encodable, dtype=pl.String))
    if problems:
        raise ChessworthError(problems[min(problems)])
    return fen_column(positions, clocks).to_list(), positions


def fen_column(positions: Positions, clocks: Clocks) -> pl.Series:
    fields = pl.Series(to_fens(positions), dtype=pl.String).str.strip_suffix(" 0 1")
    return pl.select(fen=pl.concat_str(fields, *map(pl.Series, clocks.T), separator=" "))["fen"]


@kernel
def _castling(row: Row, is_short: bool) -> int:
    king = 4 if row[STATE] & TURN else 60
    return king | (king + 2 if is_short else king - 2) << 6


@kernel
def _read_move(text: Bytes, at: int, row: Row, moves: NDArray[np.uint16]) -> int:
    """The one legal move that fits the first word, in UCI or algebraic notation; or else 0."""
    kind, promotion, zeros = -1, 0, 0
    start_file, start_rank, end_file, end_rank = -1, -1, -1, -1
    while text[at] > ord(" "):
        letter = int(np.int64(text[at]))
        if end_rank in (0, 7) and _KINDS[letter] > 0 and not ord("1") <= text[at + 1] <= ord("8"):
            promotion = _KINDS[letter]
        elif ord("a") <= letter <= ord("h"):
            start_file, end_file = end_file, letter - ord("a")
        elif ord("1") <= letter <= ord("8"):
            start_rank, end_rank = end_rank, letter - ord("1")
        elif letter in (ord("O"), ord("0")):
            zeros += 1
        elif _KINDS[letter] >= 0:
            kind = _KINDS[letter]
        at += 1
    start, end = 8 * start_rank + start_file, 8 * end_rank + end_file
    has_start = start_file >= 0 and start_rank >= 0
    if kind < 0 and not has_start:
        kind = PAWNS
    own = side(row, whites_turn(row))
    castling = 0
    if zeros in (2, 3):
        castling = _castling(row, zeros == 2)
    elif min(end_file, end_rank) < 0:
        return 0
    elif has_start and row[KINGS] & own & bit(start) and row[ROOKS] & own & bit(end):
        castling = _castling(row, end > start)

    found = 0
    for code in moves[: generate(row, moves)]:
        move = np.int64(code)
        origin = int(move & 63)
        if castling:
            fits = move == castling and kind_at(row, origin) == KINGS
        else:
            fits = (
                move >> 6 == end | promotion << 6
                and start_file in (-1, origin & 7)
                and start_rank in (-1, origin >> 3)
                and kind in (-1, kind_at(row, origin))
            )
        if fits and found:
            return 0
        if fits:
            found = int(move)
    return found


@kernel
def _read_moves(text: Bytes, starts: NDArray[np.int64], positions: Positions) -> NDArray[np.uint16]:
    found = np.zeros(len(positions), np.uint16)
    moves = np.empty(MAX_MOVES, np.uint16)
    for index in range(len(positions)):
        found[index] = _read_move(text, starts[index], load(positions, index), moves)
    return found


def parse_moves(texts: pl.Series, positions: Positions) -> NDArray[np.uint16]:
    """The first move of each text, such as `e1g1`, `e1h1` or `O-O`; 0 where it is not legal."""
    return _read_moves(*_joined(texts.str.strip_chars_start()), positions)


def move_column(moves: pl.Series) -> pl.Series:
    """Standard UCI, and null for 0."""
    names = {code: to_move(code).uci() for code in moves.unique() if code}
    return moves.replace_strict(names, default=None, return_dtype=pl.String)
