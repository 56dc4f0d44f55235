"""Which format a file is in, and which column holds what, from its first lines."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.sheets import DELIMITERS, MAX_HEADER, MAX_TITLES, as_number, column_name

View: TypeAlias = Literal["white", "mover"]

PAWN, CENTIPAWN = 1.0, 100.0
"""A unit is given as the number of them in a pawn."""
STOCKFISH_UNIT = 208.0
"""The value of a pawn in the endgame, by which Stockfish 12 to 15 turned scores into centipawns."""
STOCKFISH_NO_SCORE = 32002
FIRST_ROWS = 300
"""Those from which a table's columns are told apart."""

GAME_RESULTS = {"1-0": 1.0, "0-1": 0.0, "1/2-1/2": 0.5, "1/2": 0.5, "½-½": 0.5, "½": 0.5}
BLANK_OR_NOTE = r'^[\s,;|"]*$|^\s*#[-+]?[0-9]*(?:$|[^-+0-9,;|\t])'
"""A line that holds no row. One that starts with a cell such as `#+3` does."""
EPD_OPERATION = r"(?:[abds]m|id|c[0-9e]|pv|ac[dns]|hmvc|fmvn)\s"


@dataclass(frozen=True)
class Layout:
    """A file's format, and what that says of its labels. None is for the data to settle."""

    format: str
    view: View | None = None
    unit: float | None = None
    result_view: View | None = None
    is_standard: bool = False
    """Whether the format's definition fixes these. If not, they are only its custom."""
    first_line: int = 1
    delimiter: str = ""
    width: int = 0
    columns: Mapping[str, int] = field(default_factory=dict)
    """In a table, the place of `fen`, and of any `score`, `mate`, `result`, `move` and `depth`."""


BINPACK = Layout("binpack", "mover", STOCKFISH_UNIT, "mover", is_standard=True)
PLAIN = replace(BINPACK, format="plain")
PGN = Layout("pgn", "white", PAWN, "white", is_standard=True)
JSONL = Layout("lichess-jsonl", "white", CENTIPAWN, is_standard=True)
EPD = Layout("epd", "mover", CENTIPAWN, "white", is_standard=True)
FEN_LIST = Layout("fen-list", result_view="white")

_BOARD = r"(?:[1-8pnbrqkPNBRQK]{1,8} ?(?:/|%2F) ?){7}[1-8pnbrqkPNBRQK]{1,8}"
_PLACEMENT = re.compile(_BOARD)
_WHOLE_FEN = re.compile(rf"{_BOARD}(?:[ _]+[-\w]{{1,6}}){{0,5}}")
_EPD_LINE = re.compile(rf"{_BOARD}(?: +[-\w]{{1,6}}){{3,5}}[ ;]+{EPD_OPERATION}")
_PGN = re.compile(r'^\s*(?:\[\w+\s+"|1\.\s*[a-hN][a-h1-8])', re.MULTILINE)
_MOVE = re.compile(r"(?:[NBRQK]?[a-h]?[1-8]?x?[a-h][1-8]=?[NBRQnbrq]?|O-O(?:-O)?)[+#]?(?: .*)?")
_MATE = re.compile(r"[-+]?[#M][-+]?\d+")
_NAMES = {
    "fen": ("fen", "epd", r"fens|position|board|.*\bfen\b.*"),
    "mate": (r"mate(?: in)?|dm",),
    "score": ("pawns", r"cp|centipawns?|ce", r".*\b(?:eval\w*|cp)\b.*", r".*\bscores?\b.*"),
    "result": ("result", r".*\b(?:results?|outcome|wdl)\b.*|c9"),
    "move": (r"best(?: ?move)?|bm", r"move|uci|line|pv"),
    "depth": ("depth|acd",),
}
"""For each column, patterns for its name, the surest first."""
_GUESSES = {
    r"\A\s*\Z": "empty",
    r"(?i)\A\s*<(?:!doctype|html|head|body|\?xml)": "a web page or XML. Download the file itself",
    r"\Aversion https://git-lfs": "a Git LFS pointer. Run `git lfs pull`",
    r'\A\s*(?:\{\s*"|\[\s*[{"\[])': "JSON, but not Lichess's evaluations. Save it as a table",
    r"\A[^\n]*[,;\t][^\n]*\n[^\n]*[,;\t]": "a table with no FEN column. Add one",
    r"": "text with no FEN. Write one a line, or give a table with a FEN column",
}


def text_layout(head: str, name: str, labelled: bool) -> Layout:
    """The layout of the text that starts with `head`. Unless `labelled`, only its FENs matter."""
    lines = [line[:MAX_HEADER] for line in head.split("\n", MAX_TITLES)[:MAX_TITLES]]
    lines = ["" if re.match(BLANK_OR_NOTE, line) else line for line in lines]
    start = next((row for row, line in enumerate(lines) if _PLACEMENT.search(line)), None)
    if _PGN.search("\n".join(lines if start is None else lines[: start + 1])):
        return PGN
    if start is None:
        raise _unreadable(head, name)
    del lines[start + FIRST_ROWS :]
    first = lines[start].strip()
    if re.match(r'\{\s*"|\[\s*[{"]|"\w+"\s*:', first):
        if not first.startswith("{") or '"pvs"' not in head:
            raise _unreadable("[{", name)
        return JSONL
    if first.startswith("fen ") and "e" in (line.strip() for line in lines[start : start + 10]):
        return PLAIN
    if table := _text_table(lines, start, name, labelled):
        return table
    return EPD if any(_EPD_LINE.match(line.strip()) for line in lines) else FEN_LIST


def _unreadable(head: str, name: str) -> ChessworthError:
    guess = next(guess for sign, guess in _GUESSES.items() if re.search(sign, head[:MAX_HEADER]))
    return ChessworthError(f"{name} holds no positions. It seems to be {guess}.")


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _text_table(lines: list[str], start: int, name: str, labelled: bool) -> Layout | None:
    """None unless a header names the FENs' column, or the first FEN is one cell of several."""
    for delimiter in sorted(DELIMITERS, key=lines[start].count, reverse=True):
        above = [_split(line, delimiter) for line in lines[:start]]
        cells = _split(lines[start], delimiter)
        is_row = (
            any(map(_WHOLE_FEN.fullmatch, cells))
            and sum(map(bool, cells)) > 1
            and not _EPD_LINE.match(lines[start].strip())
        )
        named = [row for row, names in enumerate(above) if "fen" in map(column_name, names)]
        if named:
            first = named[0] + 1
        elif not is_row:
            continue
        elif above and len(above[-1]) == len(cells) and _is_header(above[-1]):
            first = start
        else:
            first = 0
        rows = [_split(line, delimiter) for line in lines[start:] if _PLACEMENT.search(line)]
        header = above[first - 1] if first else [""] * len(cells)
        layout = table_layout(header, rows, name, labelled)
        if delimiter == "|" and not first:
            layout = _with_trainers_custom(layout)
        kind = {"\t": "tsv", "|": "pipes"}.get(delimiter, "csv")
        return replace(layout, format=kind, first_line=first + 1, delimiter=delimiter)
    return None


def _with_trainers_custom(layout: Layout) -> Layout:
    """`FEN | cp | result` is from White's side. Results that follow a score share its view."""
    if "score" in layout.columns:
        return replace(layout, view="white", unit=CENTIPAWN)
    return replace(layout, result_view="white")


def _is_header(cells: list[str]) -> bool:
    return not any("/" in cell or cell.startswith("#") for cell in cells)


def table_layout(
    header: Sequence[str], rows: Sequence[Sequence[str]], name: str, labelled: bool
) -> Layout:
    """Find the columns by their names, or else by their first `rows`."""
    names = [re.sub(r"[\W_]+", " ", column_name(cell)).strip() for cell in header]
    cells = [[row[at] for row in rows if row[at:] and row[at]] for at in range(len(names))]
    columns = {"fen": _fen_column(names, cells, name)}
    if not labelled:
        return Layout("table", width=len(names), columns=columns)
    if any(re.search("[a-z]", each) for each in names):
        columns |= _named_labels(names, cells, name)
    if not columns.keys() & {"score", "mate", "result"}:
        columns |= _unnamed_labels(cells, columns, name)

    layout = Layout("table", width=len(names), columns=columns)
    if "score" in columns:
        words = names[columns["score"]].split()
        layout = replace(layout, view=_named_view(words), unit=_named_unit(words))
    if "result" in columns:
        is_spelled = _most(cells[columns["result"]], GAME_RESULTS.__contains__)
        view = "white" if is_spelled else _named_view(names[columns["result"]].split())
        layout = replace(layout, result_view=view)
    if {"cp", "mate", "depth"} <= set(names):  # Lichess's evaluations, flat
        return replace(layout, view="white", unit=CENTIPAWN)
    if {"pawns", "mate", "result"} <= set(names):  # what `read_positions` gives
        return replace(layout, view="white", result_view="white")
    return layout


def _named_view(words: list[str]) -> View | None:
    if "white" in words:
        return "white"
    return "mover" if {"mover", "stm"} & set(words) else None


def _named_unit(words: list[str]) -> float | None:
    if "pawns" in words:
        return PAWN
    return CENTIPAWN if {"cp", "ce", "centipawn", "centipawns"} & set(words) else None


def _most(cells: list[str], test: Callable[[str], object], share: float = 0.5) -> bool:
    """Whether a column is of some kind, but for some bad cells."""
    return sum(bool(test(cell)) for cell in cells) > share * len(cells)


def _is_result(cell: str) -> bool:
    return cell in GAME_RESULTS or cell == "*" or as_number(cell) in (-1, 0, 0.5, 1, 2)


def _is_score(cell: str) -> bool:
    return not math.isnan(as_number(cell)) or bool(_MATE.fullmatch(cell))


def _holds_results(cells: list[str]) -> bool:
    """Zeros tell nothing, as a column of scores may have many."""
    telling = [cell for cell in cells if as_number(cell) != 0]
    return _most(telling or cells, _is_result, share=0.75)


def _by_name(role: str, names: list[str], places: Iterable[int], file: str) -> int | None:
    places = list(places)
    for pattern in _NAMES[role]:
        found = [at for at in places if re.fullmatch(pattern, names[at])]
        if len(found) > 1 and role not in ("move", "depth"):
            both = " or ".join(f"`{names[at]}`" for at in found[:2])
            raise ChessworthError(f"{file} may have its {role} in {both}. Keep one such column.")
        if found:
            return found[0]
    return None


def _fen_column(names: list[str], cells: list[list[str]], file: str) -> int:
    places = [at for at, column in enumerate(cells) if any(map(_PLACEMENT.search, column))]
    if not places:
        raise _unreadable(",\n,", file)
    named = _by_name("fen", names, places, file)
    return places[0] if named is None else named


def _named_labels(names: list[str], cells: list[list[str]], file: str) -> dict[str, int]:
    columns: dict[str, int] = {}
    for role in ("mate", "score", "result", "move", "depth"):
        free = (at for at in range(len(names)) if at not in columns.values())
        if (place := _by_name(role, names, free, file)) is not None:
            columns[role] = place
    results = cells[columns["result"]] if "result" in columns else []
    if "score" in columns and results and not _most(results, _is_result):
        del columns["result"]  # such as an engine's three chances, headed `wdl`
    if "score" in columns and "result" not in columns:
        scores = cells[columns["score"]]
        if _holds_results(scores) and (len(scores) >= 20 or not _most(scores, _is_score)):
            columns["result"] = columns.pop("score")
    return columns


def _is_row_number(cells: list[str]) -> bool:
    """As pandas and R write before the first column, even after rows were dropped or shuffled."""
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _unnamed_labels(cells: list[list[str]], taken: dict[str, int], file: str) -> dict[str, int]:
    free = [at for at, column in enumerate(cells) if column and at not in taken.values()]
    if taken["fen"] > 0 and len(free) > 1 and _is_row_number(cells[0]):
        free = [at for at in free if at]
    columns = {}
    if moves := [at for at in free if _most(cells[at], _MOVE.fullmatch)]:
        columns["move"] = moves[0]
    if results := [at for at in free if _holds_results(cells[at])]:
        columns["result"] = results[-1]
    scores = [at for at in free if _most(cells[at], _is_score) and at not in results[-1:]]
    if len(scores) > 1:
        raise ChessworthError(
            f"{file} has several columns of numbers, and none is headed `score` or `result`. "
            "Add a header that names them."
        )
    return columns | ({"score": scores[0]} if scores else {})
