"""Any study's saved model as an evaluator, and as the model that MLflow serves."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from chessworth.board.fen import parse_fen
from chessworth.board.notation import from_boards
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import complete
from chessworth.evaluators.rules import RuledEvaluator, with_rules
from chessworth.lab.registry import declared, load
from chessworth.learning.plugins import rooted_at
from chessworth.learning.saved import SavedModel, damaged


def load_evaluator(folder: Path, name: str | None = None) -> RuledEvaluator:
    """`name` is what to call it, if not by its folder."""
    model = SavedModel.load(folder)
    try:
        if model.study not in declared("models"):
            raise ValueError(f"no study is called {model.study!r}")
        return with_rules(load("models", model.study)(model, name or str(folder)))
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise damaged(folder, error) from error


def _fens(given: Any) -> list[str]:
    if hasattr(given, "columns") or isinstance(given, Mapping):
        names = list(given if isinstance(given, Mapping) else given.columns)
        if "fen" not in names and len(names) != 1:
            raise ChessworthError(f"Name the column of FENs `fen`. These are {names}.")
        return _fens(given["fen" if "fen" in names else names[0]])
    if isinstance(given, str):
        return [given]
    if not np.iterable(given):
        if isinstance(given, np.ndarray):  # with no axis, which is how MLflow serves one string
            return _fens(given.item())
        raise ChessworthError(f"{given!r} is not a FEN.")
    return [fen for row in given for fen in _fens(row)]


class FenModel:
    """Gives White's expected score for each FEN.

    It takes one FEN, a list, a pandas or Polars frame with a column `fen`, a dict with that key,
    or a list of such dicts.
    """

    def __init__(self, folder: Path) -> None:
        with rooted_at(folder):  # its plug-ins lie there, under their paths in the project
            self._evaluator = load_evaluator(folder)

    def predict(self, model_input: Any, params: Any = None) -> Any:
        import pandas as pd

        boards = [parse_fen(fen) for fen in _fens(model_input)]
        answers = self._evaluator.evaluate_boards(boards)
        result = complete(answers, self._evaluator, from_boards(boards))
        index = model_input.index if isinstance(model_input, pd.DataFrame | pd.Series) else None
        return pd.DataFrame({"score": result.score, "pawns": result.pawns}, index)
