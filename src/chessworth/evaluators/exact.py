"""Exact win, draw or loss values, and a folder of Syzygy WDL tables as an evaluator."""

import struct
from abc import abstractmethod
from pathlib import Path

import chess.syzygy
import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import to_board
from chessworth.board.position import (
    CASTLING,
    STATE,
    Positions,
    distinct,
    material_names,
    white_to_move,
)
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import progress
from chessworth.evaluators.protocol import Evaluation
from chessworth.evaluators.rules import RuledEvaluator

MAX_PIECES = 7


def wdl_score(wdl: NDArray[np.float64], cursed_as_draw: bool = True) -> NDArray[np.float64]:
    """Syzygy's -2 to 2 as 0, ½ or 1. Values ±1 are results that the fifty-move rule spoils."""
    return (np.sign(np.trunc(wdl / 2) if cursed_as_draw else wdl) + 1) / 2


class ExactEvaluator(RuledEvaluator):
    @abstractmethod
    def wdl(self, positions: Positions) -> NDArray[np.float64]:
        """-2 to 2 for the side to move, with the fifty-move clock at zero; NaN where unknown."""

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        score = wdl_score(self.wdl(positions))
        return Evaluation.of_scores(np.where(white_to_move(positions), score, 1 - score))


def tables_needed(material: str) -> set[str]:
    """The tables that probing this material may read: its own, and those after captures."""
    if material == "KvK":
        return set()
    smaller = (n for n in chess.syzygy.all_dependencies([material]) if len(n) < len(material))
    return {material, *smaller}


class Syzygy(ExactEvaluator):
    """Answers a position only if all the tables for its material are there.

    Probing without them still succeeds when a capture wins, which would bias labels to wins.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.tables = {path.stem for path in folder.glob("*.rtbw")}
        if not self.tables:
            raise ChessworthError(
                f"{folder} holds no Syzygy tables (*.rtbw). `chessworth download syzygy` gets them."
            )
        self.name = f"Syzygy ({folder.name})"

    def wdl(self, positions: Positions) -> NDArray[np.float64]:
        unique, inverse = distinct(positions)
        materials = material_names(unique)
        covered = [
            name
            for name in self.tables.union(["KvK"]).intersection(materials)
            if len(name) - 1 <= MAX_PIECES and tables_needed(name) <= self.tables
        ]
        usable = np.isin(materials, covered) & rules.playable(unique)
        rows = np.flatnonzero(usable & (unique[:, STATE] & CASTLING == 0))
        values = np.full(len(unique), np.nan)
        with (
            chess.syzygy.open_tablebase(str(self._folder), load_dtz=False) as tablebase,
            progress("Probing Syzygy", len(rows)) as advance,
        ):
            for row in rows[np.argsort(materials[rows], kind="stable")]:
                try:
                    values[row] = tablebase.probe_wdl(to_board(unique[row]))
                except (OSError, LookupError, ValueError, struct.error, AssertionError) as error:
                    raise ChessworthError(
                        f"The table {materials[row]}.rtbw in {self._folder}, or a smaller one, is "
                        f"damaged ({error}). Run `chessworth download syzygy` to replace it."
                    ) from error
                advance(1)
        return values[inverse]
