"""Means whose unit of evidence is the game, and the paper's method, which comes down to such means.

The paper gives every piece on the board the evaluation of the whole position. A net that is
trained on those rows can do no better than each state's mean. So the tables are the means
themselves, whose intervals need no refitting.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtrit

from chessworth.learning.intervals import Interval
from chessworth.studies.squares.method.sample import (
    PLACEMENTS,
    Floats,
    Matrix,
    Sample,
    cells,
    indicator,
)

PRIOR_GAMES = 4
"""Games' worth of the usual variance that is mixed into each mean's own."""
LEAST_VARIANCE = 1e-12
BLOCK_GAMES = 5000


@dataclass(frozen=True)
class Estimate:
    """k values in pawns, which are estimated together."""

    value: Floats
    covariance: Floats
    freedom: Floats
    """Degrees of freedom for Student's t."""
    games: NDArray[np.int64]
    count: Floats
    """How many times the piece stood there."""

    @property
    def stderr(self) -> Floats:
        return np.sqrt(np.maximum(np.diag(self.covariance), LEAST_VARIANCE))

    @property
    def margin(self) -> Floats:
        """Half the width of each 95% interval."""
        return stdtrit(self.freedom, 0.975) * self.stderr

    def take(self, index: NDArray[np.intp]) -> Self:
        return type(self)(
            self.value[index],
            self.covariance[np.ix_(index, index)],
            self.freedom[index],
            self.games[index],
            self.count[index],
        )

    def effect(self, weights: Floats) -> Interval:
        """A weighted sum of the values, with Satterthwaite's degrees of freedom."""
        parts = (weights * self.stderr) ** 2
        freedom = min(parts.sum() ** 2 / (parts**2 / self.freedom).sum(), self.freedom.max())
        margin = stdtrit(freedom, 0.975) * np.sqrt(
            np.maximum(weights @ self.covariance @ weights, 0)
        )
        value = weights @ self.value
        return Interval(float(value), float(value - margin), float(value + margin))


def game_means(counts: Matrix, sums: Matrix) -> Estimate:
    """The mean of each column, from its count and sum in each game: shape (games, k).

    The variance is the cluster-robust one with Bell and McCaffrey's correction. A few games that
    happen to agree would give an interval of no width, so it is moderated with the variance that
    games usually have. A column that never occurs has the value 0 and no games.
    """
    k, total = counts.shape[1], counts.sum(axis=0).astype(np.float64)
    mean = sums.sum(axis=0) / np.maximum(total, 1)
    squared_shares, games, products = np.zeros(k), np.zeros(k, np.int64), np.zeros((k, k))
    squared_spread, spreads = 0.0, 0
    for start in range(0, counts.shape[0], BLOCK_GAMES):
        entries = counts[start : start + BLOCK_GAMES].tocoo()
        entries.eliminate_zeros()
        (game, column), size = entries.coords, entries.data
        if not len(size):
            continue
        share = size / total[column]
        deviation = sums[start : start + BLOCK_GAMES].toarray()[game, column] / size - mean[column]
        spread = deviation / np.sqrt(np.maximum(1 - share, 1e-9))
        squared_spread += np.sum(spread[share < 1] ** 2)
        spreads += int(np.count_nonzero(share < 1))
        squared_shares += np.bincount(column, share**2, k)
        games += np.bincount(column, minlength=k)
        influence = sparse.csr_array((share * spread, (game, column)), entries.shape)
        products += (influence.T @ influence).toarray()

    effective = 1 / np.where(total > 0, squared_shares, 1)
    own_weight = np.maximum(effective - 1, 0) / (effective - 1 + PRIOR_GAMES)
    # With one game there is no spread to measure, so the labels' own size stands in for it.
    usual = squared_spread / spreads if spreads else 1 + np.max(mean**2)
    covariance = products * np.sqrt(np.outer(own_weight, own_weight))
    covariance += np.diag((1 - own_weight) * usual / effective)
    return Estimate(mean, covariance, effective - 1 + PRIOR_GAMES, games, total)


def state_cells(method: str, zones: bool) -> NDArray[np.intp]:
    """The cell of each of the 768 states. The adjusted method gives both colours the same ones."""
    cell = cells(zones)
    return np.concatenate([cell, cell + (cell.max() + 1) * (method == "paper")])


def state_means(sample: Sample, values: Floats, cell: NDArray[np.intp]) -> Estimate:
    """For each of the 768 states, the mean of `values` over its cell, from the owner's side."""
    pool = indicator(cell, cell.max() + 1)
    counts, sums = sample.totals(values)
    counts, sums = counts @ pool, sums @ pool
    return game_means(counts, sums).take(cell)


def state_rows(sample: Sample) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    """A row for each piece that is being valued: its state, and the evaluation for its owner."""
    (white_at, white), (black_at, black) = (own.nonzero() for own in sample.own())
    states = np.concatenate([white, black + PLACEMENTS]).astype(np.int16)
    targets = np.concatenate([sample.pawns[white_at], -sample.pawns[black_at]])
    return states, targets.astype(np.float32)


def win_probability(pawns: Floats) -> Floats:
    """The paper's curve: four pawns make the odds ten to one."""
    return 1 / (1 + 10 ** (-pawns / 4))
