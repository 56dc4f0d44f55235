"""Which coalitions to evaluate when there are too many.

Coalitions come in pairs, each with its complement: Shapley values depend only on the difference
between the two. Pairs are drawn without replacement, in strata by the size of the smaller one.
"""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from chessworth.studies.shapley.method.game import Coalitions

FOLDS = 4


@dataclass(frozen=True)
class CoalitionSample:
    coalitions: Coalitions
    """The smaller coalition of each pair, in order of size and at random within a size."""
    sizes: NDArray[np.int64]
    """Each pair's stratum."""
    drawn: NDArray[np.int64]
    """Pairs in the sample, by stratum."""
    totals: NDArray[np.int64]
    """Pairs that exist, by stratum."""


def _totals(players: int) -> NDArray[np.int64]:
    return np.array([comb(_pool(players, size), size) for size in range(players // 2 + 1)])


def _pool(players: int, size: int) -> int:
    """Of two equal halves, the one without the last player stands for the pair."""
    return players - (0 < 2 * size == players)


def _fewest(players: int) -> NDArray[np.int64]:
    """Every single piece, which gives the removal effects too; elsewhere a pair for each fold."""
    totals = _totals(players)
    return np.where(np.arange(len(totals)) <= 1, totals, np.minimum(totals, FOLDS))


def smallest_budget(players: int) -> int:
    return min(2**players, 2 * int(_fewest(players).sum()))


def _allocate(players: int, pairs: int) -> NDArray[np.int64]:
    """Neyman's allocation, if the residuals are equally large in all strata."""
    totals, drawn = _totals(players), _fewest(players)
    sizes = np.arange(len(totals)).clip(1)
    share = np.where(2 * sizes == players, 0.5, 1) / np.sqrt(sizes * (players - sizes))
    for _ in range(pairs - drawn.sum()):
        drawn[np.argmax((drawn < totals) * share / (drawn + 0.5))] += 1
    return drawn


def _unrank(rank: int, pool: int, size: int) -> int:
    """The coalition with this rank among those of `size` players, in numerical order."""
    coalition = 0
    for player in reversed(range(pool)):
        if size and rank >= (before := comb(player, size)):
            coalition, rank, size = coalition | 1 << player, rank - before, size - 1
    return coalition


def draw(players: int, budget: int, seed: int) -> CoalitionSample:
    """Distinct pairs, budget // 2 of them, for a budget from `smallest_budget` to 2^players."""
    rng = np.random.default_rng(seed)
    totals, drawn = _totals(players), _allocate(players, budget // 2)
    coalitions = [
        _unrank(rank, _pool(players, size), size)
        for size, (total, count) in enumerate(zip(totals, drawn, strict=True))
        for rank in rng.choice(total, count, replace=False).tolist()
    ]
    return CoalitionSample(
        np.array(coalitions), np.repeat(np.arange(len(drawn)), drawn), drawn, totals
    )
