"""Text that other programs take: a table or a net as source code, and a match's games as PGN."""

import hashlib
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from string import Template
from typing import Literal, get_args

import chess.pgn
import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import to_move
from chessworth.board.position import PIECE_NAMES
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluator
from chessworth.search import nnue
from chessworth.search.match import ENDINGS, MatchResult, PlayedGame
from chessworth.search.table import FULL_PHASE, PHASE_NAMES, PHASE_WEIGHTS, PieceSquareTable

ExportFormat = Literal["csv", "json", "c", "rust", "python", "onnx"]
SUFFIXES: dict[ExportFormat, tuple[str, ...]] = {
    "csv": (".csv",),
    "json": (".json",),
    "c": (".h", ".c", ".hpp", ".hh", ".hxx", ".cpp", ".cc", ".cxx", ".inc"),
    "rust": (".rs",),
    "python": (".py",),
    "onnx": (".onnx",),
}
FORMAT_VERSION = 1
RESULTS = {1.0: "1-0", 0.5: "1/2-1/2", 0.0: "0-1"}

_RULES = """\
Values are centipawns for a white piece, with the piece's base value included.
Index them as [piece][square]. Pieces: pawn, knight, bishop, rook, queen, king.
Squares: a1 = 0, h1 = 7, a8 = 56, h8 = 63, so each table's first row is rank 1.
For a black piece, look up square ^ 56 and subtract.
phase = min(24, the sum of PHASE_WEIGHT over the pieces of both sides)
evaluation for White = (middlegame * phase + endgame * (24 - phase)) / 24"""
_CREDITS = {"pesto": " The values are those of Ronald Friederich's PeSTO."}


def chosen_format(form: ExportFormat | None, out: str | Path | None) -> ExportFormat | None:
    """The format that is asked for, by name or else by the file's suffix."""
    formats = ", ".join(get_args(ExportFormat))
    if form is not None and form not in SUFFIXES:
        raise ChessworthError(f"There is no format {form!r}. Choose one of {formats}.")
    if form is not None or out is None:
        return form
    for known, suffixes in SUFFIXES.items():
        if Path(out).suffix.lower() in suffixes:
            return known
    usual = ", ".join(suffixes[0] for suffixes in SUFFIXES.values())
    raise ChessworthError(
        f"The name {out} says no format. End it in one of {usual}, or give --format: {formats}."
    )


def _plain_name(name: str) -> str:
    """Safe in a comment of any language."""
    return re.sub(r"[^\w.+-]", "_", name.rpartition("/")[2], flags=re.ASCII)


def _guarded(header: str) -> str:
    """The guard follows the text, so that two different tables clash and neither is ignored."""
    guard = f"CHESSWORTH_{hashlib.sha256(header.encode()).hexdigest()[:8].upper()}_H"
    return f"#ifndef {guard}\n#define {guard}\n\n{header}\n#endif\n"


def _centipawns(table: PieceSquareTable) -> list[list[list[int]]]:
    return np.rint(100 * table.values).astype(int).tolist()


def _source(
    table: PieceSquareTable, comment: str, brackets: str, declare: Callable[[str, bool, str], str]
) -> str:
    """`declare` takes an array's name, whether it has squares, and its text."""
    title = f'The table "{_plain_name(table.name)}", from chessworth.{_CREDITS.get(table.name, "")}'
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


def _json(table: PieceSquareTable) -> str:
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


def _initialiser(numbers: NDArray[np.int64]) -> str:
    """A C array's contents, with a row to a line."""
    if numbers.ndim == 1:
        return "{" + ",".join(map(str, numbers.tolist())) + "}"
    return "{\n" + textwrap.indent(",\n".join(map(_initialiser, numbers)), "  ") + "\n}"


def _net_header(net: nnue.Nnue) -> str:
    """The very integers that the search uses."""
    arrays = net.quantised() | {"table": np.rint(1000 * net.base.values).astype(np.int64)}
    return Template(Path(__file__).with_name("nnue.h.in").read_text()).substitute(
        {name: _initialiser(numbers) for name, numbers in arrays.items()},
        name=_plain_name(net.name),
        version=FORMAT_VERSION,
        width=net.width,
        one_activation=nnue.ONE_ACTIVATION,
        square_shift=nnue.SQUARE_SHIFT,
        one_pawn=nnue.ONE_PAWN,
    )


def exported(evaluator: Evaluator, form: ExportFormat | None) -> str:
    """A table in any format of text, by default CSV; or an nnue net as C."""
    match evaluator, form:
        case nnue.Nnue() as net, "c" | None:
            return _guarded(_net_header(net))
        case nnue.Nnue(), _:
            raise ChessworthError(f"{evaluator.name} is a net, with no {form} form. Choose c.")
        case PieceSquareTable() as table, "c":
            return _guarded(_source(table, "//", "{}", _c))
        case PieceSquareTable() as table, "rust":
            return _source(table, "//", "[]", _rust)
        case PieceSquareTable() as table, "python":
            return _source(table, "#", "[]", lambda name, _, body: f"{name} = {body}")
        case PieceSquareTable() as table, "json":
            return _json(table)
        case PieceSquareTable() as table, _:
            return table.csv()
    raise ChessworthError(
        f"{evaluator.name} is neither a table nor an nnue net. Export it with --format onnx."
    )


def _tag(text: str) -> str:
    return " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"')


def pgn_games(result: MatchResult, games: list[PlayedGame], book_plies: int) -> Iterator[str]:
    """Each game's text. Its round is its pair's number and then 1 or 2."""
    event = f"chessworth match, {result.limits}"
    names = _tag(result.first), _tag(result.second)
    for number, played in enumerate(games):
        pair, second = divmod(number, 2)
        game = chess.pgn.Game()
        game.headers.update(
            Event=event,
            Round=f"{pair + 1}.{second + 1}",
            White=names[second],
            Black=names[1 - second],
            Result=RESULTS[played.white_points],
            PlyCount=str(len(played.moves)),
        )
        comments = {book_plies: "book", len(played.moves): ENDINGS[played.ending]}
        node: chess.pgn.GameNode = game
        for ply, move in enumerate(played.moves.tolist(), 1):
            node = node.add_variation(to_move(move), comment=comments.get(ply, ""))
        yield game.accept(chess.pgn.StringExporter()) + "\n\n"
