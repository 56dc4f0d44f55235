"""Unbiased Shapley values from a sample of coalitions, with standard errors.

Coalitions come in pairs, each with its complement: Shapley values depend only on the difference
between the two. Pairs are drawn without replacement, in strata by the size of the smaller one.

The estimate is a surrogate's exact values plus a survey estimate of the values of its errors. The
errors are measured on pairs that the surrogate was not fitted to, so a poor surrogate widens the
error bars but cannot bias the result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from chessworth.studies.shapley.method.game import Coalitions, members, product_values

FOLDS = 4
STEP = 1 / 16
"""The logistic weights are multiples of this, so that their sums lie on a grid."""
RIDGE = 0.1
KERNEL_REACH = 0.25
"""The share of the players that two coalitions differ in when their kernel falls to 1 / e."""
KERNEL_PAIRS = 1600
"""The most pairs in the kernel regression, whose cost is cubic."""
_BLOCK = 2048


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


def _fit_logistic(present: NDArray[np.int64], worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """An intercept and a weight for each player, by cross-entropy."""
    from scipy.optimize import minimize  # slow to load, and a move's reasons should not wait

    design = np.column_stack([np.ones(len(present)), present])

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = design @ weights
        return (
            np.logaddexp(0, logits).sum() - worth @ logits + RIDGE / 2 * weights @ weights,
            design.T @ (expit(logits) - worth) + RIDGE * weights,
        )

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x


class Surrogate:
    """A cheap imitation of a game, whose own Shapley values are known exactly.

    It has two parts. A logistic curve of one weight a piece catches material. Kernel ridge
    regression on what is left catches tactics, since coalitions that differ in few pieces tend to
    share them. It is fitted to pairs: `worth` of coalitions and `opposite` of their complements.
    """

    def __init__(
        self,
        players: int,
        coalitions: Coalitions,
        worth: NDArray[np.float64],
        opposite: NDArray[np.float64],
    ) -> None:
        self._players = players
        present = members(coalitions, players)
        weights = _fit_logistic(np.vstack([present, 1 - present]), np.append(worth, opposite))
        self._intercept, self._steps = weights[0], np.rint(weights[1:] / STEP).astype(np.int64)

        self._decay = np.exp(-1 / (KERNEL_REACH * players))
        rows = np.linspace(0, len(worth) - 1, min(len(worth), KERNEL_PAIRS)).round().astype(int)
        self._centres = coalitions[rows]
        residuals = (worth - opposite)[rows] - self._material_gaps(self._centres)
        system = self._kernel(self._centres) + RIDGE * np.eye(len(rows))
        self._coefficients = np.linalg.solve(system, residuals)

    def _curve(self, steps: NDArray[np.int64]) -> NDArray[np.float64]:
        return expit(self._intercept + STEP * steps)

    def _material_gaps(self, coalitions: Coalitions) -> NDArray[np.float64]:
        steps = members(coalitions, self._players) @ self._steps
        return self._curve(steps) - self._curve(self._steps.sum() - steps)

    def _kernel(self, coalitions: Coalitions) -> NDArray[np.float64]:
        """decay ^ distance from each centre to a coalition, less the same to its complement."""
        powers = self._decay ** np.arange(self._players + 1)
        return (powers - powers[::-1])[np.bitwise_count(coalitions[:, None] ^ self._centres)]

    def gaps(self, coalitions: Coalitions) -> NDArray[np.float64]:
        """Each coalition's worth less that of its complement."""
        blocks = np.split(coalitions, range(_BLOCK, len(coalitions), _BLOCK))
        tactics = np.concatenate([self._kernel(block) @ self._coefficients for block in blocks])
        return self._material_gaps(coalitions) + tactics

    def values(self) -> NDArray[np.float64]:
        """The exact Shapley values: both parts are sums of product games."""
        inside = members(self._centres, self._players) == 1
        factors = np.where(inside, self._decay, 1.0), np.where(inside, 1.0, self._decay)
        tactics = self._coefficients @ product_values(*factors)

        # On the grid the curve is a Fourier series, and a wave of a sum is a product of waves.
        size = np.abs(self._steps).sum() + 1
        sums = self._steps.clip(max=0).sum() + np.arange(size)
        amplitudes = np.fft.fft(np.roll(self._curve(sums), sums[0])) / size
        waves = np.exp(2j * np.pi * np.outer(np.arange(size), self._steps) / size)
        return (amplitudes @ product_values(np.ones_like(waves), waves)).real + tactics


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
