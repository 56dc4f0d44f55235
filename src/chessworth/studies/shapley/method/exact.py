"""Shapley values without sampling: of a game given as a table, and of games that are products."""

from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _mean_over_sizes(gains: NDArray[np.float64]) -> float:
    """The mean of a table by coalition in which every size of coalition counts the same."""
    others = gains.size.bit_length() - 1
    weights = np.array([1 / (comb(others, size) * (others + 1)) for size in range(others + 1)])
    return float(gains.ravel() @ weights[np.bitwise_count(np.arange(gains.size))])


def _cube(worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """The table with an axis of length 2 for each player."""
    return worth.reshape((2,) * (len(worth).bit_length() - 1)).T


def shapley_values(worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each player's value, from the worth of all 2^n coalitions."""
    cube = _cube(worth)
    return np.array([_mean_over_sizes(np.diff(cube, axis=i)) for i in range(cube.ndim)])


def interactions(worth: NDArray[np.float64]) -> dict[tuple[int, int], float]:
    """For each pair i < j, what the two add together beyond what they add apart.

    This is Grabisch and Roubens's index: how far i's Shapley value rises when j is always there,
    from when j never is. `shap.ExactExplainer` gives another, the Shapley-Taylor index.
    """
    cube = _cube(worth)
    return {
        (i, j): _mean_over_sizes(np.diff(np.diff(cube, axis=i), axis=j))
        for j in range(cube.ndim)
        for i in range(j)
    }


def product_values(absent: NDArray[Any], present: NDArray[Any]) -> NDArray[Any]:
    """Values in games whose worth is a product of one factor a player, `absent` or `present`.

    All three shapes are (games, players). By Owen's formula a value is the mean gain from joining
    when the others take part with chance q, integrated over q. That is a polynomial, so Gauss's
    rule is exact.
    """
    # An even number of nodes avoids q = ½, where the factors 1 and -1 would average to zero.
    nodes, weights = np.polynomial.legendre.leggauss(2 * (present.shape[1] // 4 + 1))
    others = np.zeros_like(present)
    for chance, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        factors = absent + chance * (present - absent)
        others += weight * factors.prod(axis=1, keepdims=True) / factors
    return (present - absent) * others
