"""A table as text that an engine can take."""

import json
import re
from collections.abc import Callable
from typing import Literal

import numpy as np

from chessworth.board.position import PIECE_NAMES
from chessworth.search.table import FULL_PHASE, PHASE_NAMES, PHASE_WEIGHTS, PieceSquareTable

ExportFormat = Literal["csv", "json", "c", "rust", "python"]
SUFFIXES: dict[str, ExportFormat] = {
    ".csv": "csv",
    ".json": "json",
    ".c": "c",
    ".h": "c",
    ".rs": "rust",
    ".py": "python",
}
FORMAT_VERSION = 1

_RULES = """\
Values are centipawns for a white piece, with the piece's base value included.
Index them as [piece][square]. Pieces: pawn, knight, bishop, rook, queen, king.
Squares: a1 = 0, h1 = 7, a8 = 56, h8 = 63, so each table's first row is rank 1.
For a black piece, look up square ^ 56 and subtract.
phase = min(24, the sum of PHASE_WEIGHT over the pieces of both sides)
evaluation for White = (middlegame * phase + endgame * (24 - phase)) / 24"""
_CREDITS = {"pesto": " The values are those of Ronald Friederich's PeSTO."}


def _centipawns(table: PieceSquareTable) -> list[list[list[int]]]:
    return np.rint(100 * table.values).astype(int).tolist()


def _source(
    table: PieceSquareTable, comment: str, brackets: str, declare: Callable[[str, bool, str], str]
) -> str:
    """`declare` takes an array's name, whether it has squares, and its text."""
    name = re.sub(r"[^\w.+-]", "_", table.name.rpartition("/")[2], flags=re.ASCII)
    title = f'The table "{name}", from chessworth.{_CREDITS.get(table.name, "")}'
    opening, closing = brackets[0], brackets[1]
    weights = opening + ", ".join(map(str, PHASE_WEIGHTS)) + closing
    parts = [
        "\n".join(f"{comment} {line}" for line in (title, *_RULES.splitlines())),
        declare("PHASE_WEIGHT", False, weights),
    ]
    for phase, boards in zip(PHASE_NAMES, _centipawns(table), strict=True):
        lines = [opening]
        for piece, board in zip(PIECE_NAMES, boards, strict=True):
            lines.append(f"    {opening}  {comment} {piece}")
            for rank in range(8):
                cells = "".join(f" {value:4d}," for value in board[8 * rank : 8 * rank + 8])
                lines.append(f"       {cells}  {comment} a{rank + 1} to h{rank + 1}")
            lines.append(f"    {closing},")
        parts.append(declare(phase.upper(), True, "\n".join([*lines, closing])))
    return "\n\n".join(parts) + "\n"


def _c(name: str, squares: bool, body: str) -> str:
    return f"static const int {name}[6]{'[64]' * squares} = {body};"


def _rust(name: str, squares: bool, body: str) -> str:
    return f"pub const {name}: [{'[i32; 64]' if squares else 'i32'}; 6] = {body};"


def exported(table: PieceSquareTable, form: ExportFormat) -> str:
    match form:
        case "csv":
            return table.csv()
        case "c":
            return _source(table, "//", "{}", _c)
        case "rust":
            return _source(table, "//", "[]", _rust)
        case "python":
            return _source(table, "#", "[]", lambda name, _, body: f"{name} = {body}")
    fields = {
        "format": FORMAT_VERSION,
        "table": table.name,
        "comment": " ".join(_RULES.replace("PHASE_WEIGHT", "phase_weight").split("\n")),
        "full_phase": FULL_PHASE,
        "phase_weight": dict(zip(PIECE_NAMES, PHASE_WEIGHTS, strict=True)),
    }
    for phase, boards in zip(PHASE_NAMES, _centipawns(table), strict=True):
        fields[phase] = dict(zip(PIECE_NAMES, boards, strict=True))
    return "{\n" + ",\n".join(f'  "{k}": {json.dumps(v)}' for k, v in fields.items()) + "\n}\n"
