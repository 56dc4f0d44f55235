"""A trained arm as an evaluator."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import Positions, piece_count, white_to_move
from chessworth.board.rules import playable
from chessworth.board.walks import walk_scores
from chessworth.evaluators.protocol import Evaluation
from chessworth.learning.plugins import require_unchanged
from chessworth.learning.saved import SavedModel
from chessworth.studies.endgames.method.batch import Batch
from chessworth.studies.endgames.method.ensemble import Ensemble
from chessworth.studies.endgames.method.features import SLOTS
from chessworth.studies.endgames.method.interface import encoded
from chessworth.studies.endgames.method.routers import Router
from chessworth.studies.endgames.method.routing import find_router
from chessworth.studies.endgames.settings import Arm, Classify

CHUNK = 16_384
"""Positions encoded at a time, which bounds the memory of any encoding."""


@dataclass(frozen=True)
class EndgameEvaluator:
    """Scores playable positions of 3 to 5 pieces, and leaves all others unknown."""

    name: str
    ensemble: Ensemble
    router: Router
    walks: Classify

    def _for_white(self, endgames: Positions) -> NDArray[np.float64]:
        batch = Batch(endgames, lambda: walk_scores(endgames, **dict(self.walks)).adjudicated)
        movers = self.ensemble.predict(encoded(self.ensemble.nets[0], batch), self.router(batch))
        return np.where(white_to_move(endgames), movers, 1 - movers)

    def evaluate(self, positions: Positions) -> Evaluation:
        pieces, scores = piece_count(positions), np.full(len(positions), np.nan)
        covered = np.flatnonzero((pieces >= 3) & (pieces <= SLOTS) & playable(positions))
        for start in range(0, len(covered), CHUNK):
            rows = covered[start : start + CHUNK]
            scores[rows] = self._for_white(positions[rows])
        return Evaluation.of_scores(scores)


def from_saved(model: SavedModel, name: str) -> EndgameEvaluator:
    arm, cuts = Arm.model_validate(model.config["arm"]), np.array(model.config["cuts"], np.float64)
    walks, recorded = (
        Classify.model_validate(model.config["walks"]),
        model.config.get("plugins", {}),
    )
    if any(reference.partition(":")[0] not in recorded for reference in arm.model_plugins):
        raise ValueError("a plug-in has no digest")
    require_unchanged(dict(recorded), name)
    ensemble = Ensemble.restored(arm, cuts, model.weights)
    return EndgameEvaluator(name, ensemble, find_router(arm.router), walks)
