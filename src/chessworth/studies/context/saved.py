"""A saved context model as an evaluator. The built-in nets open without torch."""

from chessworth.evaluators.rules import RuledEvaluator
from chessworth.learning.saved import SavedModel
from chessworth.search.analysis import Quiescence
from chessworth.studies.context.weights import to_nnue


def static_net(model: SavedModel, name: str) -> RuledEvaluator:
    """The net's own opinion, which sees no captures."""
    if model.config["net"] in ("table", "nnue"):
        return to_nnue(model.weights, name)
    from chessworth.studies.context.nets import TorchEvaluator

    return TorchEvaluator(model, name)


def from_saved(model: SavedModel, name: str) -> RuledEvaluator:
    """The net's opinion once captures are settled, as `--with` gives it."""
    return Quiescence(static_net(model, name))
