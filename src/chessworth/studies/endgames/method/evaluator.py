"""A trained arm as an evaluator."""

from dataclasses import dataclass

import numpy as np

from chessworth.board.position import Positions, piece_count, white_to_move
from chessworth.board.rules import playable
from chessworth.board.walks import walk_scores
from chessworth.evaluators.protocol import Evaluation, Evaluator
from chessworth.learning.saved import SavedModel
from chessworth.studies.endgames.method.ensemble import Ensemble
from chessworth.studies.endgames.method.features import SLOTS
from chessworth.studies.endgames.method.nets import NETS
from chessworth.studies.endgames.method.routers import Batch
from chessworth.studies.endgames.method.routing import router_values
from chessworth.studies.endgames.settings import Arm, Classify


@dataclass(frozen=True)
class EndgameEvaluator:
    """Scores playable positions of 3 to 5 pieces, and leaves all others unknown."""

    name: str
    ensemble: Ensemble
    walks: Classify

    def evaluate(self, positions: Positions) -> Evaluation:
        pieces, arm = piece_count(positions), self.ensemble.arm
        covered = (pieces >= 3) & (pieces <= SLOTS) & playable(positions)
        endgames = positions[covered]
        batch = Batch(endgames, lambda: walk_scores(endgames, **dict(self.walks)).adjudicated)
        movers = self.ensemble.predict(
            NETS[arm.net].encode(endgames), router_values(arm.router, batch)
        )
        scores = np.full(len(positions), np.nan)
        scores[covered] = np.where(white_to_move(endgames), movers, 1 - movers)
        return Evaluation.of_scores(scores)


def from_saved(model: SavedModel, name: str) -> Evaluator:
    arm, cuts = Arm.model_validate(model.config["arm"]), np.array(model.config["cuts"], np.float64)
    walks = Classify.model_validate(model.config["walks"])
    return EndgameEvaluator(name, Ensemble.restored(arm, cuts, model.weights), walks)
