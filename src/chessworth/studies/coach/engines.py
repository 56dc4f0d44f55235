"""One engine at the several efforts that judging takes."""

import math
from pathlib import Path
from typing import Unpack

import polars as pl

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.engine import Engine
from chessworth.lab.evaluators import open_evaluator
from chessworth.studies.coach.method.analysis import Look, Scores, analyse

COACH_NODES, REVIEW_NODES = 20_000, 30_000


class Efforts:
    """`efforts(3)` is the engine at three times the node limit, or at a depth to match."""

    def __init__(self, name: str | Path, nodes: int, cache: bool, **uci: Unpack[Uci]) -> None:
        self._name, self._nodes, self._cache, self._uci = name, nodes, cache, uci
        self.usual = self._open(nodes, uci)

    def _open(self, nodes: int, uci: Uci) -> Engine:
        engine = open_evaluator(self._name, nodes=nodes, cache=self._cache, **uci)
        if not isinstance(engine, Engine):
            raise ChessworthError(
                f"{self._name} cannot name better moves. Give `stockfish` or another UCI engine."
            )
        return engine

    def __call__(self, factor: float) -> Engine:
        uci = self._uci.copy()
        if depth := uci.get("engine_depth"):
            uci["engine_depth"] = max(depth + round(math.log2(factor)), 1)
        return self._open(max(round(self._nodes * factor), 1), uci)

    def classical(self, factor: float) -> Engine:
        """With Stockfish's hand-written evaluation, if this engine has it, as versions up to 16 do.

        That adds pieces up. A neural one saturates, so that in a lost game a rook is worth a pawn.
        """
        uci = self._uci.copy()
        uci["options"] = {"Use NNUE": False, **(uci.get("options") or {})}
        try:
            return Efforts(self._name, self._nodes, self._cache, **uci)(factor)
        except ChessworthError:
            return self(factor)


def coach_scores(positions: pl.DataFrame, efforts: Efforts) -> Scores:
    """A quick look at all, a second at suspects, and a third at those on the edge of a blunder."""
    looks = [Look(efforts.usual, low=6), Look(efforts(3), low=14, high=16.5)]
    return analyse(positions, efforts(0.1), looks)


def review_scores(positions: pl.DataFrame, efforts: Efforts) -> Scores:
    return analyse(positions, efforts.usual, [Look(efforts(3), low=5)])
