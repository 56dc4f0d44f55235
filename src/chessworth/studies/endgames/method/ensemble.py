"""An arm's model: one net, or several with the cuts that route positions among them."""

import bisect
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from chessworth.board.position import Positions, piece_count, white_to_move
from chessworth.board.rules import playable
from chessworth.board.walks import walk_scores
from chessworth.evaluators.protocol import Evaluation
from chessworth.learning.batch import Batch
from chessworth.learning.nets import (
    encoded,
    load_weights,
    parameter_count,
    predict,
    weights_of,
)
from chessworth.learning.plugins import plugin_digests, require_unchanged
from chessworth.learning.saved import SavedModel
from chessworth.studies.endgames.method.features import SLOTS
from chessworth.studies.endgames.method.nets import make_net
from chessworth.studies.endgames.method.routing import assign, router_values
from chessworth.studies.endgames.settings import Arm, Classify

CHUNK = 16_384
"""Positions encoded at a time, which bounds the memory of any encoding."""


def widened(arm: Arm) -> int:
    """The least width that gives a net `arm.widen` times the parameters it has at `arm.width`."""

    def count(width: int) -> int:
        return parameter_count(make_net(arm.net, arm.options, width, arm.depth))

    if arm.widen == 1:
        return arm.width
    widths = range(arm.width, arm.widen * arm.width)
    return arm.width + bisect.bisect_left(widths, arm.widen * count(arm.width), key=count)


@dataclass(frozen=True)
class Ensemble:
    arm: Arm
    cuts: NDArray[np.float64]
    nets: nn.ModuleList

    @classmethod
    def untrained(cls, arm: Arm, cuts: NDArray[np.float64], seed: int) -> Self:
        with torch.random.fork_rng(devices=[]):
            width = widened(arm)
            torch.manual_seed(seed)
            nets = (make_net(arm.net, arm.options, width, arm.depth) for _ in range(len(cuts) + 1))
            return cls(arm, cuts, nn.ModuleList(nets))

    def predict(self, batch: Batch) -> NDArray[np.float64]:
        """The mover's expected score."""
        inputs = encoded(self.nets[0], batch)
        if len(self.nets) == 1:
            return predict(self.nets[0], inputs).clip(0, 1)
        members = assign(router_values(self.arm.router, batch), self.cuts)
        scores = np.empty(len(batch))
        for member, net in enumerate(self.nets):
            rows = members == member
            scores[rows] = predict(net, [array[rows] for array in inputs])
        return scores.clip(0, 1)

    def saved(self, walks: Classify, train_positions: int) -> SavedModel:
        """`walks` goes with it, so that new positions are routed as the training ones were."""
        config = {
            "arm": self.arm.model_dump(mode="json", exclude={"callbacks", "space"}),
            "cuts": self.cuts.tolist(),
            "walks": dict(walks),
            "train_positions": train_positions,
            "parameters": parameter_count(self.nets),
        }
        if plugins := plugin_digests(self.arm.model_plugins):
            config["plugins"] = plugins
        return SavedModel("endgames", config, weights_of(self.nets))

    @classmethod
    def restored(cls, model: SavedModel, name: str = "asked for") -> Self:
        arm = Arm.model_validate(model.config["arm"])
        require_unchanged(arm.model_plugins, dict(model.config.get("plugins", {})), name)
        ensemble = cls.untrained(arm, np.array(model.config["cuts"], np.float64), seed=0)
        load_weights(ensemble.nets, model.weights)
        return ensemble


@dataclass(frozen=True)
class EndgameEvaluator:
    """Scores playable positions of 3 to 5 pieces, and leaves all others unknown."""

    name: str
    ensemble: Ensemble
    walks: Classify

    def _for_white(self, endgames: Positions) -> NDArray[np.float64]:
        batch = Batch(endgames, lambda: walk_scores(endgames, **dict(self.walks)).adjudicated)
        movers = self.ensemble.predict(batch)
        return np.where(white_to_move(endgames), movers, 1 - movers)

    def evaluate(self, positions: Positions) -> Evaluation:
        pieces, scores = piece_count(positions), np.full(len(positions), np.nan)
        covered = np.flatnonzero((pieces >= 3) & (pieces <= SLOTS) & playable(positions))
        for start in range(0, len(covered), CHUNK):
            rows = covered[start : start + CHUNK]
            scores[rows] = self._for_white(positions[rows])
        return Evaluation.of_scores(scores)


def from_saved(model: SavedModel, name: str) -> EndgameEvaluator:
    walks = Classify.model_validate(model.config["walks"])
    return EndgameEvaluator(name, Ensemble.restored(model, name), walks)
