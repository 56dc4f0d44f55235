"""The loader that MLflow calls for a logged model, in place of a pickle."""

from pathlib import Path
from typing import Any

import pandas as pd

from chessworth.board.notation import from_fens
from chessworth.evaluators.protocol import require
from chessworth.lab.models import load_evaluator


class FenModel:
    """Takes FENs, as a list or a `fen` column, and gives White's expected score for each."""

    def __init__(self, folder: Path) -> None:
        self._evaluator = load_evaluator(folder)

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        result = require(self._evaluator, from_fens(model_input.iloc[:, 0]))
        return pd.DataFrame({"score": result.score, "pawns": result.pawns})


def _load_pyfunc(path: str) -> FenModel:
    return FenModel(Path(path))
