"""An arm's model: one net, or several with the cuts that route positions among them."""

import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from chessworth.learning.inference import Column, predict
from chessworth.learning.plugins import plugin_digests
from chessworth.learning.saved import SavedModel
from chessworth.studies.endgames.method.interface import make_net
from chessworth.studies.endgames.method.routing import assign
from chessworth.studies.endgames.settings import Arm, Classify


def parameter_count(net: nn.Module) -> int:
    return sum(weights.numel() for weights in net.parameters())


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

    def predict(self, inputs: Sequence[Column], values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mover's expected score, from encoded positions and the router's numbers for them."""
        if len(self.nets) == 1:
            return predict(self.nets[0], inputs).clip(0, 1)
        members, scores = assign(values, self.cuts), np.empty(len(values))
        for member, net in enumerate(self.nets):
            rows = members == member
            scores[rows] = predict(net, [array[rows] for array in inputs])
        return scores.clip(0, 1)

    def weights(self) -> dict[str, NDArray[Any]]:
        return {name: tensor.numpy() for name, tensor in self.nets.state_dict().items()}

    def saved(self, walks: Classify) -> SavedModel:
        """`walks` goes with it, so that new positions are routed as the training ones were."""
        arm = self.arm.model_dump(mode="json", exclude={"callbacks", "space"})
        config = {"arm": arm, "cuts": self.cuts.tolist(), "walks": dict(walks)}
        if plugins := plugin_digests(self.arm.model_plugins):
            config["plugins"] = plugins
        return SavedModel("endgames", config, self.weights())

    @classmethod
    def restored(
        cls, arm: Arm, cuts: NDArray[np.float64], weights: Mapping[str, NDArray[Any]]
    ) -> Self:
        ensemble = cls.untrained(arm, cuts, seed=0)
        ensemble.nets.load_state_dict(
            {name: torch.tensor(array) for name, array in weights.items()}
        )
        return ensemble

    def __reduce__(self) -> tuple[Any, ...]:
        # Leave a worker as arrays. Tensors would travel by shared memory, which containers ration.
        return self.restored, (self.arm, self.cuts, self.weights())
