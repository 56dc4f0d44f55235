"""The parameters of a built-in net as the weights that the search plays with, without torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chessworth.search.nnue import FEATURES, WEIGHT_LIMIT, Nnue
from chessworth.search.table import REACHABLE

BASE_SPEED = 4.0
"""A piece's base value has further to go than its squares, so it counts so many times."""


def to_nnue(weights: Mapping[str, NDArray[Any]], name: str) -> Nnue:
    """A trained `table` or `nnue`. The table has no residual but its value for having the move."""
    table = (weights["material"] + BASE_SPEED * weights["base"] + weights["squares"]) * REACHABLE
    if "features" not in weights:
        no_residual = np.zeros((FEATURES, 1)), np.zeros(1), np.zeros((2, 2))
        return Nnue(name, table, *no_residual, weights["tempo"])
    features = weights["features"].clip(-WEIGHT_LIMIT, WEIGHT_LIMIT)
    bias = weights["bias"].clip(-WEIGHT_LIMIT, WEIGHT_LIMIT)
    return Nnue(name, table, features, bias, weights["outputs"], weights["tempo"])
