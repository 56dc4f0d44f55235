"""A piece's value from results: a logistic regression of the score on the imbalance."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, stdtrit

from chessworth.learning.intervals import Interval

ARRAY_PAWN = 0.8
"""What a pawn missing from the array costs, since it also opens lines. In games of orthodox pieces
alone, a minor piece is worth 4.2 such pawns, not 3.25, and a queen 12.2, not 9.5."""

_PRIOR_SLOPE = 0.4
_PRIOR_PRECISION = np.diag([1 / 0.2**2, 1 / 3.0**2])
"""Weak normal priors, on the log-odds that a pawn gives and on the piece's surplus. The first
weighs as much as a hundred games. They keep a short or one-sided match from giving no answer."""


class OddsFit(NamedTuple):
    """The piece has log-odds of `slope * (copies * value - worth + ARRAY_PAWN * odds)`."""

    value: Interval
    slope: float


def fit_odds(games: pl.DataFrame) -> OddsFit:
    """Fit games with a `score`, `odds`, `pair`, `copies`, rivals' `worth` and `assumed` value.

    The interval is by the delta method, from a covariance that is clustered by pair.
    """
    score, odds, copies, worth = games.select("score", "odds", "copies", "worth").to_numpy().T
    centre = float(games["assumed"].to_numpy().mean())
    design = np.column_stack([copies * centre - worth + ARRAY_PAWN * odds, copies])
    prior = np.array([_PRIOR_SLOPE, 0.0])
    weights = np.zeros(2)
    for _ in range(25):  # Newton's method
        expected = expit(design @ weights)
        inverse = np.linalg.inv(design.T * expected * (1 - expected) @ design + _PRIOR_PRECISION)
        weights += inverse @ (design.T @ (score - expected) - _PRIOR_PRECISION @ (weights - prior))
    pairs = np.unique(games["pair"].to_numpy(), return_inverse=True)[1]
    residuals = np.array([np.bincount(pairs, column * (score - expected)) for column in design.T])
    covariance = inverse @ (residuals @ residuals.T + _PRIOR_PRECISION) @ inverse
    slope, surplus = max(weights[0], _PRIOR_SLOPE / 10), weights[1]
    gradient = np.array([-surplus / slope**2, 1 / slope])
    margin = float(stdtrit(max(pairs.max(), 1), 0.975) * np.sqrt(gradient @ covariance @ gradient))
    value = float(centre + surplus / slope)
    return OddsFit(Interval(value, value - margin, value + margin), float(slope))


def fit_across_rivals(games: pl.DataFrame) -> OddsFit:
    """As `fit_odds`, but the interval widens where different rivals give different values.

    It takes in half of the gap between the highest and the lowest, less what chance explains.
    """
    fit = fit_odds(games)
    parts = sorted(fit_odds(part).value for part in games.partition_by("copies", "worth"))
    chance = sum(((part.high - part.value) / 1.96) ** 2 for part in (parts[0], parts[-1]))
    gap = np.sqrt(max((parts[-1].value - parts[0].value) ** 2 - chance, 0))
    value = fit.value.value
    margin = float(np.hypot(fit.value.high - value, gap / 2))
    return OddsFit(Interval(value, value - margin, value + margin), fit.slope)
