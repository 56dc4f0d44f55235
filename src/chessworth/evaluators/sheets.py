"""Small tables with a header, as editors and spreadsheets save them."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from chessworth.board.fen import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.games.text import read_lines

DELIMITERS = ",;\t|"
MAX_TITLES = 1000
"""Lines above a header."""
MAX_HEADER = 10_000
"""Characters in a header or a title."""

NamedRows: TypeAlias = Iterator[tuple[int, list[str]]]
"""Each row's line number, and its cells in the order of the names that were asked for."""

_PLACEMENT = re.compile(r"(?:[1-8pnbrqkPNBRQK]{1,8} ?/ ?){7}")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_NUMBER_SPELLINGS = str.maketrans("−–,", "--.", "'")


def read_sheet(path: Path, names: tuple[str, ...]) -> NamedRows:
    """The rows of a file whose header has the columns `names`, in any case and order.

    The file may be compressed, and in any encoding that `read_lines` knows. A ChessworthError
    names a missing header, or a row with more cells than the header, whose columns are unsure.
    """
    rows = named_rows(read_lines(path), path, names, strict=True)
    if rows is None:
        raise ChessworthError(f"{path} has no header. It must be {','.join(names)}.")
    return rows


def as_number(cell: str) -> float:
    """A cell's value, or NaN. It may have a decimal comma, a typographic minus or an apostrophe."""
    text = cell.strip().translate(_NUMBER_SPELLINGS)
    return float(text) if _NUMBER.fullmatch(text) else math.nan


def column_name(cell: str) -> str:
    return cell.strip().strip("\"'").lower()


def named_rows(
    lines: Iterator[str], path: Path, names: tuple[str, ...], strict: bool = False
) -> NamedRows | None:
    """The rows under the first line that has all of `names`; None if there is no such header.

    The delimiter is found from the header. Titles and a `sep=` line above it, empty rows, notes
    that start with #, other columns and repeats of the header are passed over.
    """
    for number, line in enumerate(itertools.islice(lines, MAX_TITLES), 1):
        if _PLACEMENT.search(line) or len(line) > MAX_HEADER:
            return None
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter), [])
            header = [column_name(cell) for cell in cells]
            if not all(name in header for name in names):
                continue
            if twice := [name for name in names if header.count(name) > 1]:
                raise ChessworthError(f"{path} has two `{twice[0]}` columns. Remove one.")
            return _named_cells(_rows(lines, delimiter, number, path), header, names, path, strict)
    return None


def _rows(lines: Iterator[str], delimiter: str, lines_before: int, path: Path) -> NamedRows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if row and not row[0].startswith("#"):
                yield lines_before + reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        line = lines_before + reader.line_num
        raise ChessworthError(f"{path}, line {line}: {error}. Check its quotes.") from None


def _named_cells(
    rows: NamedRows, header: list[str], names: tuple[str, ...], path: Path, strict: bool
) -> NamedRows:
    columns = [header.index(name) for name in names]
    for line, row in rows:
        if strict and any(row[len(header) :]):
            raise ChessworthError(
                f"{path}, line {line}: it has {len(row)} cells, and the header has {len(header)}. "
                "Put quotes round a cell that holds the delimiter."
            )
        cells = [row[column] if column < len(row) else "" for column in columns]
        if any(cells) and column_name(cells[0]) != names[0]:
            yield line, cells


def checked_fen(text: str, path: Path, line: int) -> str:
    """A FEN from a file in its standard spelling; an error names the file and the line."""
    try:
        return parse_fen(text).fen()
    except ChessworthError as error:
        raise ChessworthError(f"{path}, line {line}: {error}") from None
