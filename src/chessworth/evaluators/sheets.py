"""Lists of FENs and label tables, as editors and spreadsheets save them."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from chessworth.board.fen import parse_fen
from chessworth.board.position import Positions
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import progress
from chessworth.evaluators.fens import parse_fens
from chessworth.games.text import read_lines

_PLACEMENT = re.compile(r"(?:[1-8pnbrqkPNBRQK]{1,8} ?/ ?){7}")
_DELIMITERS = ",;\t|"
MAX_TITLES = 1000
"""Lines above a header."""


def _column_name(cell: str) -> str:
    return cell.strip().strip("\"'").lower()


def named_rows(
    lines: Iterator[str], path: Path, names: tuple[str, ...]
) -> Iterator[tuple[int, list[str]]] | None:
    """Each row's line number and its cells under `names`; None if no line is such a header.

    The delimiter is found from the header. Titles above it, empty rows, other columns and
    repeats of the header are passed over.
    """
    for number, line in enumerate(itertools.islice(lines, MAX_TITLES), 1):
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
    lines: Iterator[str],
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


def read_fens(path: Path) -> tuple[list[str], Positions]:
    """The FENs of a file with one a line, or in a column headed `fen`. Lines with # are notes."""
    lines, again = itertools.tee(read_lines(path))
    rows = named_rows(lines, path, ("fen",))
    if rows is None:
        texts = (line.strip().lstrip(_DELIMITERS).rstrip(",\t|") for line in again)
        rows = ((n, [text]) for n, text in enumerate(texts, 1) if text and text[0] != "#")
    del lines, again  # or the one that is not read would keep every line

    def parsed(batch: list[tuple[int, list[str]]]) -> tuple[list[str], Positions]:
        return parse_fens(
            [cells[0] for _, cells in batch], lambda at: f"{path}, line {batch[at][0]}: "
        )

    fens: list[str] = []
    positions: list[Positions] = []
    with progress("Reading FENs", None) as advance:
        # A small batch first, as a wrong file may have very long lines.
        while batch := list(itertools.islice(rows, 20_000 if fens else 10)):
            standard, packed = parsed(batch)
            fens += standard
            positions.append(packed)
            advance(len(batch))
    if not fens:
        raise ChessworthError(f"{path} holds no FEN. Write one a line, or a column headed `fen`.")
    return fens, np.concatenate(positions)
