"""Unbiased Shapley values from a sample of coalitions, with standard errors.

The estimate is a surrogate's exact values plus a survey estimate of the values of its errors. The
errors are measured on pairs that the surrogate was not fitted to, so a poor surrogate widens the
error bars but cannot bias the result.
"""

from collections.abc import Callable
from math import comb

import numpy as np
from numpy.typing import NDArray

from chessworth.studies.shapley.method.game import Coalitions, members
from chessworth.studies.shapley.method.sampling import FOLDS, CoalitionSample, draw
from chessworth.studies.shapley.method.surrogate import Surrogate


def _shares(sample: CoalitionSample, players: int) -> NDArray[np.float64]:
    """Shape (pairs, players): the weight of each pair's gap in each Shapley value.

    A row sums to zero, but for the empty coalition's. So values add up whatever the sample is.
    """
    weights = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    sizes = sample.sizes[:, None]
    return np.where(members(sample.coalitions, players), weights[sizes - 1], -weights[sizes])


def estimate(
    worth: Callable[[Coalitions], NDArray[np.float64]], players: int, budget: int, seed: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Values and their standard errors, from one call of `worth` on at most `budget` coalitions."""
    sample = draw(players, budget, seed)
    coalitions, sizes, unseen = sample.coalitions, sample.sizes, sample.totals - sample.drawn
    near, far = np.split(worth(np.append(coalitions, coalitions ^ (1 << players) - 1)), 2)
    shares = _shares(sample, players)

    # A stratum that was drawn whole needs no estimate, so it trains every fold's surrogate.
    folds = np.where(unseen[sizes] > 0, np.arange(len(sizes)) % FOLDS, -1)
    values, errors = np.zeros(players), np.zeros(len(sizes))
    for fold in range(FOLDS):
        held = folds == fold
        surrogate = Surrogate(players, coalitions[~held], near[~held], far[~held])
        residuals = near - far - surrogate.gaps(coalitions)
        # A held-out pair stands for itself and for an equal part of its stratum's unseen pairs.
        weights = np.ones(len(sizes))
        weights[held] += unseen[sizes[held]] / np.bincount(sizes[held])[sizes[held]]
        values += (surrogate.values() + (weights * residuals) @ shares) / FOLDS
        errors[held] = residuals[held]

    variance = np.zeros(players)
    for size in np.flatnonzero(unseen):
        terms = errors[sizes == size, None] * shares[sizes == size]
        variance += unseen[size] * sample.totals[size] / len(terms) * terms.var(axis=0, ddof=1)
    return values, np.sqrt(variance)
