"""Any study's saved model as an evaluator."""

from pathlib import Path

from chessworth.evaluators.protocol import Evaluator
from chessworth.lab.registry import declared, load
from chessworth.learning.saved import SavedModel, damaged


def load_evaluator(folder: Path) -> Evaluator:
    model = SavedModel.load(folder)
    try:
        if model.study not in declared("models"):
            raise ValueError(f"no study is called {model.study!r}")
        return load("models", model.study)(model, str(folder))
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise damaged(folder, error) from error
