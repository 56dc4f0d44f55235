"""A player against their opponents on many topics at once, with simultaneous intervals.

If the two are alike, it is chance which side of each game was the player's. So the sides are
swapped at random, game by game, and a difference counts only if its t statistic exceeds what the
largest over all topics reaches in nearly all swaps: Westfall and Young's max-T permutation test.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from chessworth.evaluators.judging import Floats
from chessworth.learning.intervals import Interval

FALSE_ALARMS = 0.03
"""The chance of any finding at all, for a player who is like their opponents."""
SHUFFLES = 4000


@dataclass(frozen=True)
class PeerGap:
    player: float
    peers: float
    difference: Interval
    """The player less the peers. The ends are NaN if either has fewer than two games."""


def _gaps(mine: Floats, residuals: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Differences and their standard errors, clustered by game, each of shape (draws, topics).

    `mine` has shape (draws, games), and is 1 where the player is given a game's first side.
    """

    def totals(values: Floats) -> tuple[Floats, Floats]:
        own = mine @ (values[0] - values[1]) + values[1].sum(axis=0)
        return own, values.sum(axis=(0, 1)) - own

    (own, other), (own_count, other_count) = totals(residuals), totals(counts)
    own_squares, other_squares = totals(residuals**2)
    products = (residuals[0] * residuals[1]).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (
            own_squares / own_count**2
            + other_squares / other_count**2
            - 2 * products / (own_count * other_count)
        )
        return own / own_count - other / other_count, np.sqrt(np.maximum(variance, 1e-18))


def compare_with_peers(sums: Floats, counts: Floats, seed: int = 0) -> list[PeerGap]:
    """Each topic's mean, `sums` over `counts`, for the player and the peers.

    Both have shape (2, games, topics), with the player first. Each side needs a count above 0.
    """
    means = sums.sum(axis=1) / counts.sum(axis=1)
    residuals = sums - counts * sums.sum(axis=(0, 1)) / counts.sum(axis=(0, 1))
    games = sums.shape[1]
    _, (errors,) = _gaps(np.ones((1, games)), residuals, counts)

    rng, largest = np.random.default_rng(seed), []
    for _ in range(SHUFFLES // 200):  # in blocks, to bound the memory
        gaps, spreads = _gaps(rng.integers(2, size=(200, games)).astype(float), residuals, counts)
        largest.append(np.nan_to_num(np.abs(gaps) / spreads, posinf=0).max(axis=1))
    critical = np.quantile(largest, 1 - FALSE_ALARMS, method="higher")

    # A few games allow too few swaps to show how wide an interval should be.
    freedom = (counts > 0).sum(axis=1).min(axis=0) - 1
    margins = errors * np.maximum(critical, stdtrit(freedom, 1 - FALSE_ALARMS / 2))
    return [
        PeerGap(own, other, Interval(own - other, own - other - margin, own - other + margin))
        for own, other, margin in zip(*means.tolist(), margins.tolist(), strict=True)
    ]
