"""A cheap imitation of a game, whose own Shapley values are known exactly.

It has two parts. A logistic curve of one weight a piece catches material. Kernel ridge regression
on what is left catches tactics, since coalitions that differ in few pieces tend to share them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from chessworth.studies.shapley.method.exact import product_values
from chessworth.studies.shapley.method.game import Coalitions, members

STEP = 1 / 16
"""The logistic weights are multiples of this, so that their sums lie on a grid."""
RIDGE = 0.1
KERNEL_REACH = 0.25
"""The share of the players that two coalitions differ in when their kernel falls to 1 / e."""
KERNEL_PAIRS = 1600
"""The most pairs in the kernel regression, whose cost is cubic."""
_BLOCK = 2048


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
    """Fitted to pairs: `worth` of the coalitions and `opposite` of their complements."""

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
