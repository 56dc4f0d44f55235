"""Measure what chess pieces, squares and positions are worth.

The names here are the public API, which later releases keep. Everything in the subpackages may
change. Each name is imported on first use, so that importing the package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chessworth.api.downloads import download_lichess, download_syzygy
    from chessworth.api.evaluators import evaluate, open_evaluator
    from chessworth.api.fairy import fairy_values
    from chessworth.api.games import ingest
    from chessworth.api.influence import piece_influence, position_influence
    from chessworth.api.multiway import multiway
    from chessworth.api.projects import init
    from chessworth.api.shapley import compare_explanations, explain, explain_move
    from chessworth.api.squares import square_values
    from chessworth.api.sweeps import sweep
    from chessworth.compute.errors import ChessworthError
    from chessworth.evaluators.protocol import Evaluation, Evaluator

__all__ = [
    "ChessworthError",
    "Evaluation",
    "Evaluator",
    "compare_explanations",
    "download_lichess",
    "download_syzygy",
    "evaluate",
    "explain",
    "explain_move",
    "fairy_values",
    "ingest",
    "init",
    "multiway",
    "open_evaluator",
    "piece_influence",
    "position_influence",
    "square_values",
    "sweep",
]

_MODULES = {
    "api.downloads": ("download_lichess", "download_syzygy"),
    "api.evaluators": ("evaluate", "open_evaluator"),
    "api.fairy": ("fairy_values",),
    "api.games": ("ingest",),
    "api.influence": ("piece_influence", "position_influence"),
    "api.multiway": ("multiway",),
    "api.projects": ("init",),
    "api.shapley": ("compare_explanations", "explain", "explain_move"),
    "api.squares": ("square_values",),
    "api.sweeps": ("sweep",),
    "compute.errors": ("ChessworthError",),
    "evaluators.protocol": ("Evaluation", "Evaluator"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
