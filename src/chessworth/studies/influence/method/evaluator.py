"""The fitted evaluation function as an evaluator."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import PIECE_NAMES, Positions
from chessworth.evaluators.protocol import Evaluation
from chessworth.learning.saved import SavedModel
from chessworth.studies.influence.method.features import FUNCTION, measure

BATCH = 100_000


@dataclass(frozen=True)
class InfluenceEvaluator:
    """A static sum over the pieces' diagrams. It searches no moves, so it does not see mates."""

    name: str
    weights: Mapping[str, NDArray[np.float64]]

    def evaluate(self, positions: Positions) -> Evaluation:
        pawns = np.empty(len(positions))
        for start in range(0, len(positions), BATCH):
            terms, _ = measure(positions[start : start + BATCH])
            pawns[start : start + BATCH] = sum(terms[t] @ self.weights[t] for t in FUNCTION)
        return Evaluation.of_pawns(pawns)


def from_saved(model: SavedModel, name: str) -> InfluenceEvaluator:
    for term in FUNCTION:
        weights, size = model.weights[term], 1 if term == "turn" else len(PIECE_NAMES)
        if weights.shape != (size,) or not np.isfinite(weights).all():
            raise ValueError(f"'{term}' must be {size} finite weights")
    return InfluenceEvaluator(name, model.weights)
