"""Any study's saved model as an evaluator."""

import importlib
from pathlib import Path

from chessworth.evaluators.protocol import Evaluator
from chessworth.learning.saved import SavedModel, damaged

STUDIES = ("squares", "endgames", "influence")
"""Each has `studies.NAME.evaluator.from_saved(model, name)`, imported only when it is needed."""


def load_evaluator(folder: Path) -> Evaluator:
    model = SavedModel.load(folder)
    if model.study not in STUDIES:
        raise damaged(folder, ValueError(f"no study is called {model.study!r}"))
    module = importlib.import_module(f"chessworth.studies.{model.study}.evaluator")
    try:
        return module.from_saved(model, str(folder))
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise damaged(folder, error) from error
