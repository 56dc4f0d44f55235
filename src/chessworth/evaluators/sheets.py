"""Lists of FENs and label tables, as editors and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.games.text import read_text

_PLACEMENT = re.compile(r"(?:[1-8pnbrqkPNBRQK]{1,8} ?/ ?){7}")
_DELIMITERS = ",;\t|"


def _column_name(cell: str) -> str:
    return cell.strip().strip("\"'").lower()


def named_rows(
    text: str, path: Path, names: tuple[str, ...]
) -> Iterator[tuple[int, list[str]]] | None:
    """Each row's line number and its cells under `names`; None if no line is such a header.

    The delimiter is found from the header. Titles above it, empty rows, other columns and
    repeats of the header are passed over.
    """
    lines = io.StringIO(text)
    for number, line in enumerate(lines, 1):
        if _PLACEMENT.search(line) or len(line) > 10_000:
            return None
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            header = [
                _column_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])
            ]
            if all(name in header for name in names):
                if twice := [name for name in names if header.count(name) > 1]:
                    raise ChessworthError(f"{path} has two `{twice[0]}` columns. Remove one.")
                columns = [header.index(name) for name in names]
                return _cells(lines, delimiter, columns, names, number, path)
    return None


def _cells(
    lines: io.StringIO,
    delimiter: str,
    columns: list[int],
    names: tuple[str, ...],
    header_line: int,
    path: Path,
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [row[column].strip() if column < len(row) else "" for column in columns]
            if any(cells) and _column_name(cells[0]) != names[0] and not row[0].startswith("#"):
                yield header_line + reader.line_num, cells
    except csv.Error as error:
        line = header_line + reader.line_num
        raise ChessworthError(f"{path}, line {line}: {error}. Check its quotes.") from None


def checked_fen(text: str, path: Path, line: int) -> str:
    """A FEN from a file in its standard spelling; an error names the file and the line."""
    try:
        return parse_fen(text).fen()
    except ChessworthError as error:
        raise ChessworthError(f"{path}, line {line}: {error}") from None


def read_fens(path: Path) -> list[str]:
    """The FENs of a file with one a line, or in a column headed `fen`. Lines with # are notes."""
    text = read_text(path)
    rows = named_rows(text, path, ("fen",))
    if rows is None:
        lines = (line.strip().strip(_DELIMITERS) for line in text.split("\n"))
        rows = ((n, [line]) for n, line in enumerate(lines, 1) if line and line[0] != "#")
    fens = [checked_fen(cells[0], path, line) for line, cells in rows]
    if not fens:
        raise ChessworthError(f"{path} holds no FEN. Write one a line, or a column headed `fen`.")
    return fens
