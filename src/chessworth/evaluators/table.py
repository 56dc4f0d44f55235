"""A CSV of exact values as an evaluator."""

import functools
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import to_fens
from chessworth.board.position import Positions
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.exact import ExactEvaluator
from chessworth.evaluators.sheets import checked_fen, named_rows
from chessworth.games.text import read_lines

_AS_NUMBER = str.maketrans("−–,", "--.", "'")
_PLAIN_FEN = re.compile(r"((?:[1-8](?![1-8])|[pnbrqkPNBRQK/])+ [wb] - -)(?: \d+ \d+)?")
_EXPAND = {ord(str(run)): "." * run for run in range(1, 9)}
_EIGHT_BY_EIGHT = re.compile(r"(?:[^/]{8}/){7}[^/]{8} ")


def _key(fen: str, path: Path, line: int) -> str:
    """A FEN's first four fields. Plain ones skip the full parser, which is 20 times slower."""
    if _EIGHT_BY_EIGHT.match(fen.translate(_EXPAND)) and (plain := _PLAIN_FEN.fullmatch(fen)):
        return plain[1]
    return checked_fen(fen, path, line).rsplit(" ", 2)[0]


@functools.lru_cache(maxsize=100)
def _wdl(text: str) -> int | None:
    """However a spreadsheet spells it: +2, -2.0 or 0,00E+00."""
    try:
        number = float(text.translate(_AS_NUMBER))
    except ValueError:
        return None
    return int(number) if number in range(-2, 3) else None


class LabelTable(ExactEvaluator):
    """Columns `fen` and `wdl`: Syzygy's -2 to 2 for the side to move. Other columns are ignored."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        rows = named_rows(read_lines(path), path, ("fen", "wdl"))
        if rows is None:
            raise ChessworthError(
                f"{path} is not a label table, which needs a header with `fen` and `wdl`. If it "
                "is an engine, make it executable."
            )
        self._values: dict[str, int] = {}
        for line, (fen, text) in rows:
            if (value := _wdl(text)) is None:
                raise ChessworthError(
                    f"{path}, line {line}: wdl is {text[:20]!r}. Write -2 (a loss for the side to "
                    "move), -1, 0 (a draw), 1 or 2 (a win)."
                )
            if self._values.setdefault(_key(fen, path, line), value) != value:
                raise ChessworthError(
                    f"{path}, line {line}: {fen} has another value on an earlier line. Keep one."
                )
        if not self._values:
            raise ChessworthError(f"{path} has a header but no rows. Add some values.")

    def wdl(self, positions: Positions) -> NDArray[np.float64]:
        keys = (fen.removesuffix(" 0 1") for fen in to_fens(positions))
        return np.fromiter((self._values.get(key, np.nan) for key in keys), float, len(positions))
