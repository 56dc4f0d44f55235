"""Measure what chess pieces, squares and positions are worth.

The names here are the public API, which later releases keep. Everything in the subpackages may
change. Each name is imported on first use, so that importing the package costs nothing.
"""

from typing import TYPE_CHECKING, Any

from chessworth.lab import registry as _registry

if TYPE_CHECKING:
    from chessworth.compute.errors import ChessworthError as ChessworthError
    from chessworth.evaluators.protocol import Evaluation as Evaluation
    from chessworth.evaluators.protocol import Evaluator as Evaluator
    from chessworth.games.api import ingest as ingest
    from chessworth.games.downloads import download_lichess as download_lichess
    from chessworth.games.downloads import download_syzygy as download_syzygy
    from chessworth.lab.compare.api import compare as compare
    from chessworth.lab.compare.api import promote as promote
    from chessworth.lab.datasets import load_dataset as load_dataset
    from chessworth.lab.evaluators import evaluate as evaluate
    from chessworth.lab.evaluators import open_evaluator as open_evaluator
    from chessworth.lab.registered import register_models as register_models
    from chessworth.lab.sweeps.driver import sweep as sweep
    from chessworth.lab.template import init as init
    from chessworth.labelled.reader import read_positions as read_positions
    from chessworth.labelled.split import prepare_positions as prepare_positions
    from chessworth.learning.batch import Batch as Batch
    from chessworth.studies.arena.api import export as export
    from chessworth.studies.arena.api import load_table as load_table
    from chessworth.studies.arena.api import match as match
    from chessworth.studies.arena.api import uci as uci
    from chessworth.studies.coach.api import coach as coach
    from chessworth.studies.coach.api import review as review
    from chessworth.studies.context.api import worth as worth
    from chessworth.studies.context.module import ContextData as ContextData
    from chessworth.studies.context.module import ContextModule as ContextModule
    from chessworth.studies.endgames.method.module import EndgameData as EndgameData
    from chessworth.studies.endgames.method.module import EndgameModule as EndgameModule
    from chessworth.studies.fairy.api import fairy_values as fairy_values
    from chessworth.studies.influence.api import piece_influence as piece_influence
    from chessworth.studies.influence.api import position_influence as position_influence
    from chessworth.studies.multiway.api import multiway as multiway
    from chessworth.studies.placement.api import place as place
    from chessworth.studies.shapley.api import compare_explanations as compare_explanations
    from chessworth.studies.shapley.api import explain as explain
    from chessworth.studies.shapley.api import explain_move as explain_move
    from chessworth.studies.shapley.api import move_reasons as move_reasons
    from chessworth.studies.squares.api import square_values as square_values
    from chessworth.studies.squares.method.module import SquareData as SquareData
    from chessworth.studies.squares.method.module import SquareModule as SquareModule
else:

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return sorted(_registry.declared("public"))
        if name not in _registry.declared("public"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _registry.load("public", name)


def __dir__() -> list[str]:
    return sorted(_registry.declared("public"))
