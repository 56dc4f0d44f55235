"""A piece's value from results: a logistic regression of the score on the imbalance."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, stdtrit

from chessworth.learning.intervals import Interval

_PRIOR_SLOPE = 0.3
_PRIOR_PRECISION = np.diag([1 / 0.15**2, 1 / 3.0**2])
"""Weak normal priors, on the log-odds that a pawn gives and on the piece's surplus. The first
weighs as much as a hundred games. They keep a short or one-sided match from giving no answer."""


class OddsFit(NamedTuple):
    """The log-odds of the piece's side are `slope * (copies * value - worth + odds)`."""

    value: Interval
    slope: float


def fit_odds(games: pl.DataFrame) -> OddsFit:
    """Fit games with a `score`, `odds`, `pair`, `copies`, rivals' `worth` and `assumed` value.

    The interval is by the delta method, from a covariance that is clustered by pair.
    """
    score, odds, copies, worth = games.select("score", "odds", "copies", "worth").to_numpy().T
    centre = float(games["assumed"].to_numpy().mean())
    design = np.column_stack([copies * centre - worth + odds, copies])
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
