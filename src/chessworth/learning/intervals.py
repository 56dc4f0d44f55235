"""95% intervals for means over rows that come in groups, such as the positions of a game."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit


class Interval(NamedTuple):
    """An estimate with its 95% interval. The ends are NaN where the data give none."""

    value: float
    low: float
    high: float

    def exceeds(self, threshold: float) -> bool | None:
        """Whether the value is above `threshold`; None if the interval cannot tell."""
        return True if self.low > threshold else False if self.high < threshold else None

    def __str__(self) -> str:
        return self.shown("+.2f")

    def shown(self, style: str) -> str:
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"


def _variance(values: NDArray[np.float64], groups: NDArray[Any]) -> tuple[float, int]:
    """The cluster-robust variance of the mean, and its degrees of freedom."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], values - values.mean())
    count = len(totals)
    if count < 2:
        return np.nan, 0
    return float(count / (count - 1) * (totals**2).sum() / len(values) ** 2), count - 1


def _interval(groups: NDArray[Any], *terms: NDArray[np.float64]) -> Interval:
    """For the mean of a sum of terms, each of shape (seeds, n) with seeds of its own."""
    values = np.sum([term.mean(axis=0) for term in terms], axis=0)
    parts = [_variance(values, groups)]
    for term in terms:
        if len(term) > 1:
            parts.append((term.mean(axis=1).var(ddof=1) / len(term), len(term) - 1))
    mean, variance = float(values.mean()), sum(part for part, _ in parts)
    if not variance > 0:
        return Interval(mean, mean - variance, mean + variance)
    # Welch and Satterthwaite: a variance taken from three seeds is itself uncertain.
    freedom = 1 / sum((part / variance) ** 2 / degrees for part, degrees in parts)
    margin = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    return Interval(mean, mean - margin, mean + margin)


def _by_seed(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.atleast_2d(np.asarray(values, np.float64))


def mean_interval(values: NDArray[Any], groups: NDArray[Any]) -> Interval:
    """The mean over rows, where rows of one group may be alike and groups are independent.

    `values` has shape (n,), or (seeds, n), and then the spread between seeds widens the interval.
    """
    return _interval(groups, _by_seed(values))


def paired_interval(
    first: NDArray[Any], second: NDArray[Any], groups: NDArray[Any], *, same_subsets: bool = False
) -> Interval:
    """The mean of `first` minus that of `second`, measured on the same rows.

    Shapes are as for `mean_interval`. Rows are paired and seeds are not: their counts may differ.

    With `same_subsets`, seed k trained on the same subset of the data on both sides. The luck of
    that draw then cancels within a seed, so seeds are paired too, and only those that both sides
    have are used.
    """
    first, second = _by_seed(first), _by_seed(second)
    if same_subsets:
        shared = min(len(first), len(second))
        return _interval(groups, first[:shared] - second[:shared])
    return _interval(groups, first, -second)


def verdict(difference: Interval) -> str:
    """For a difference in error: better, worse, or undecided if its interval holds 0."""
    return {False: "better", True: "worse", None: "undecided"}[difference.exceeds(0)]
