"""Positions as people type and paste them: FEN, EPD, or a link to an analysis board."""

import re
import unicodedata
from urllib.parse import unquote_plus

import chess

from chessworth.compute.errors import ChessworthError

MAX_FEN_LENGTH = 4096
"""As for a line of EPD."""

_REASONS = {
    chess.Status.EMPTY_BOARD: "the board is empty",
    chess.Status.MISSING_KING: "a king is missing",
    chess.Status.TOO_MANY_KINGS: "a side has more than one king",
    chess.Status.PAWNS_ON_BACKRANK: "a pawn stands on the first or last rank",
    chess.Status.INVALID_CASTLING_RIGHTS: "a castling right has no king and rook at home (write -)",
    chess.Status.INVALID_EP_SQUARE: "no pawn has just passed the en passant square (write -)",
    chess.Status.OPPOSITE_CHECK: "the side that is not to move is in check",
    chess.Status.IMPOSSIBLE_CHECK: "no move could have given this check",
    chess.Status.TOO_MUCH_MATERIAL: "a side has more pieces than promotions allow",
}
_QUOTES = "\"'`“”‘’„«»"
_DASHES = dict.fromkeys(map(ord, "‐‑‒–—−"), "-")
_LINK = re.compile(r"(?i)(?:https?://|www\.|lichess\.org/|chess\.com/)\S")
_IN_LINK = re.compile(r"(\w*)[/=]((?:[1-8pnbrqk]{1,8}/){7}[1-8pnbrqk]{1,8}[^?&#/]*)", re.IGNORECASE)
_VARIANT = re.compile(r"(?i)960|crazyhouse|atomic|antichess|horde|racing|kingofthe|threecheck")
_OPERATIONS = re.compile(
    r"(?<=\s[wb]\s)(?P<rights>\s*\S+\s+(?:-|[a-h][36])(?:\s+\d+){0,2})"
    r"(?:\s*;|\s+(?=(?:[abds]m|id|c[0-9e]|pv|ac[dns]|hmvc|fmvn)\s|(?!moves\s)[A-Za-z]\w*\b.*;))"
)


def _from_link(link: str, shown: str) -> str:
    found = _IN_LINK.search(unquote_plus(link))
    if not found:
        raise ChessworthError(f"The link {shown} holds no position. Copy the FEN from that page.")
    if _VARIANT.search(found[1]):
        raise ChessworthError(f"The link {shown} is to a variant. Only standard chess is read.")
    return found[2]


def _without_operations(text: str) -> str:
    """Of EPD's operations, only the two clocks say something about the position."""
    if not (found := _OPERATIONS.search(text)):
        return text
    fen, operations = text[: found.end("rights")], re.sub(r'"[^"]*"', "", text[found.end() :])
    if re.search(r"(?:\w+/){7}", operations):
        return text  # a second position
    clocks = dict(re.findall(r"\b(hmvc|fmvn)\s+(\d+)", operations))
    if len(found["rights"].split()) > 2:
        return fen
    return f"{fen} {clocks.get('hmvc', 0)} {clocks.get('fmvn', 1)}"


def parse_fen(text: str) -> chess.Board:
    """Read a FEN as people type and paste it; a ChessworthError says what is wrong with it.

    Clocks, and the castling and en passant fields, may be missing. Quotes, a PGN tag around it,
    stray spaces, typographic dashes, EPD's operations and a link around it are fine. The side to
    move is never guessed, and the position must be possible.
    """
    shown = repr(text.strip()[:100])
    if len(text) > MAX_FEN_LENGTH:
        raise ChessworthError(f"{shown}... is too long for a FEN. Give one position.")
    plain = unicodedata.normalize("NFKC", text).translate(_DASHES)
    if _LINK.match(link := plain.strip().strip(_QUOTES + "<>")):
        plain = _from_link(link, shown)
    plain = _without_operations(plain.replace("_", " "))
    plain = re.sub(r"[\ufeff\u200b]|^\s*\[?\s*fen\b:?|\]\s*$", "", plain, flags=re.IGNORECASE)
    fields = re.sub(r"\s*/\s*", "/", plain.strip().strip(_QUOTES + "; \t")).split()
    if len(fields) == 1 and fields[0].count("/") == 7:
        raise ChessworthError(f"FEN {shown} does not say whose move it is. Add w or b.")
    if len(fields) < 2 or fields[0].count("/") != 7:
        raise ChessworthError(
            f"{shown} is not a FEN: it needs eight ranks and the side to move, as in "
            "'8/8/8/4k3/8/8/3PK3/8 w - - 0 1'."
        )
    fields[1] = fields[1].lower()
    try:
        if "~" in fields[0] or not re.fullmatch(r"-|[KQkq]+", (fields[2:] or ["-"])[0]):
            raise ValueError("only standard chess is read, with castling as KQkq or -")
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        raise ChessworthError(f"FEN {shown} is malformed: {str(error).split(': ')[0]}.") from None
    if status := board.status():
        reasons = "; ".join(reason for flag, reason in _REASONS.items() if status & flag)
        raise ChessworthError(f"FEN {shown} is impossible: {reasons}.")
    return board
