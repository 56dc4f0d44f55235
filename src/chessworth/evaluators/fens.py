"""Many FENs at once: those in the standard's spelling skip the parser, which is far slower."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.fen import parse_fen
from chessworth.board.notation import from_boards, to_board
from chessworth.board.position import STATE, WHITE, Positions, piece_boards
from chessworth.compute.errors import ChessworthError

MANY = 200
"""Fewer are parsed sooner than the quick way is loaded."""

_RANK = r"[1-8]?(?:[pnbrqkPNBRQK][1-8]?){0,8}"
_PLAIN = (
    rf"^(?<board>{_RANK}(?:/{_RANK}){{7}}) (?<turn>[wb]) (?<rights>-|KQ?k?q?|Qk?q?|kq?|q) -"
    r"(?<clocks> (?:0|[1-9][0-9]{0,5}) [1-9][0-9]{0,5})?$"
)
_LIGHT = np.uint64(0x55AA55AA55AA55AA)


def _possible(positions: Positions) -> NDArray[np.bool_]:
    """Those that `parse_fen` accepts. Only checks and odd material need python-chess."""
    pawns, knights, bishops, rooks, queens, _ = piece_boards(positions).reshape(-1, 2, 6).T
    at_start = (
        (pawns, 0),
        (knights, 2),
        (bishops & _LIGHT, 1),
        (bishops & ~_LIGHT, 1),
        (rooks, 2),
        (queens, 1),
    )
    once_pawns = sum(np.maximum(np.bitwise_count(kind), most) - most for kind, most in at_start)
    sure = np.all(once_pawns <= 8, axis=0) & rules.playable(positions)
    sure[sure] = ~rules.in_check(positions[sure])
    sure[~sure] = [to_board(position).is_valid() for position in positions[~sure]]
    return np.asarray(sure)


def _plain(texts: Sequence[str]) -> tuple[list[int], list[str], Positions]:
    """The indices, six-field FENs and positions of the texts that are plainly right."""
    runs = {str(run): "." * run for run in range(1, 9)}
    frame = (
        pl.DataFrame({"text": [text if text.isascii() else "" for text in texts]})
        .with_row_index()
        .with_columns(pl.col("text").str.extract_groups(_PLAIN).struct.unnest())
        .with_columns(pl.col("board").str.replace_many(runs) + "/")
        .filter(pl.col("board").str.contains(r"^(?:[^/]{8}/){8}$"))
    )
    letters = np.frombuffer("".join(frame["board"].to_list()).encode(), np.uint8)
    squares = letters.reshape(-1, 8, 9)[:, ::-1, :8].reshape(-1, 64)
    masks = [squares | 32 == letter for letter in b"pnbrqk"] + [(squares >= 65) & (squares < 97)]
    positions = np.zeros((frame.height, 8), np.uint64)
    for word, mask in enumerate(masks[: WHITE + 1]):
        positions[:, word] = np.packbits(mask, axis=1, bitorder="little").view("<u8")[:, 0]
    flags = [frame["turn"] == "w", *(frame["rights"].str.contains(right) for right in "KQkq")]
    for bit, flag in enumerate(flags):
        positions[:, STATE] |= flag.to_numpy().astype(np.uint64) << np.uint64(bit)
    sure = _possible(positions)
    text, frame = pl.col("text"), frame.filter(sure)
    fens = frame.select(pl.when(pl.col("clocks").is_null()).then(text + " 0 1").otherwise(text))
    return frame["index"].to_list(), fens.to_series().to_list(), positions[sure]


def parse_fens(
    texts: Sequence[str], place: Callable[[int], str] = lambda index: ""
) -> tuple[list[str], Positions]:
    """What `parse_fen` makes of each text, as a FEN and packed. `place` opens its error."""
    positions, fens = np.zeros((len(texts), 8), np.uint64), [""] * len(texts)
    if len(texts) >= MANY:
        rows, plain, positions_of_plain = _plain(texts)
        positions[rows] = positions_of_plain
        for row, fen in zip(rows, plain, strict=True):
            fens[row] = fen
    for row in (row for row, fen in enumerate(fens) if not fen):
        try:
            board = parse_fen(texts[row])
        except ChessworthError as error:
            raise ChessworthError(f"{place(row)}{error}") from None
        fens[row], positions[row] = board.fen(), from_boards([board])[0]
    return fens, positions
