"""What the diagrams add to simpler evaluation functions, on games that no fit has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.compute.errors import ChessworthError
from chessworth.learning.intervals import Interval, paired_interval
from chessworth.studies.influence.method.features import ENGAGED, FUNCTION, MATERIAL, REACHED, Terms

BASELINES = {
    "material": MATERIAL,
    "mobility": (*MATERIAL, "moves"),
    "squares": (*MATERIAL, "squares"),
    "mobility_and_squares": (*MATERIAL, "moves", "squares"),
}
ABLATIONS = {
    "first_order": (*MATERIAL, "moves", "reached1", "engaged1"),
    "unconstrained": (*MATERIAL, "moves", *REACHED),
}
"""Baselines that have part of the diagrams already, to show what the rest is worth."""

_UNSHRUNK = (*MATERIAL, "squares")
_LEAST_PENALTY = 0.1  # keeps a column of zeros, such as the lead in kings, solvable


@dataclass(frozen=True)
class RidgeFit:
    weights: dict[str, NDArray[np.float64]]
    penalty: float
    val_mse: float
    test_errors: NDArray[np.float64]
    """The squared error on each test row."""


@dataclass(frozen=True)
class Gain:
    """R² on the test games without the diagrams and with them, and the difference."""

    before: float
    after: float
    gain: Interval


@dataclass(frozen=True)
class BaselineComparison:
    function: RidgeFit
    """Material and the diagrams: the function that is saved."""
    gains: dict[str, Gain]
    """For each of BASELINES and ABLATIONS."""
    test_positions: int
    test_games: int


class _Splits:
    """The terms and labels of each split, with the products that every fit shares."""

    def __init__(self, terms: Terms, frame: pl.DataFrame, used: NDArray[np.bool_]) -> None:
        self.names = np.repeat(list(terms), [term.shape[1] for term in terms.values()])
        design, pawns = np.hstack(list(terms.values())), frame["pawns"].to_numpy().astype(float)
        masks = [used & (frame["split"] == s).to_numpy() for s in ("train", "validation", "test")]
        if not all(mask.any() for mask in masks):
            raise ChessworthError(
                "The influence study needs quiet positions in the training, validation and test "
                "games. Add games."
            )
        (train, labels), self.validation, self.test = ((design[m], pawns[m]) for m in masks)
        self.gram, self.moment = train.T @ train, train.T @ labels
        self.groups = frame["group"].to_numpy()[masks[-1]]

    def fit(self, terms: Sequence[str], penalties: Sequence[float]) -> RidgeFit:
        """Ridge regression on the training games, with the penalty that validation prefers."""
        chosen = np.isin(self.names, terms)
        names, gram = self.names[chosen], self.gram[np.ix_(chosen, chosen)]

        def errors(
            rows: tuple[NDArray[np.float64], ...], weights: NDArray[np.float64]
        ) -> NDArray[np.float64]:
            return (rows[0][:, chosen] @ weights - rows[1]) ** 2

        trials = []
        for penalty in penalties:
            pull = np.diag(np.where(np.isin(names, _UNSHRUNK), _LEAST_PENALTY, penalty))
            weights = np.linalg.solve(gram + pull, self.moment[chosen])
            trials.append((float(errors(self.validation, weights).mean()), penalty, weights))
        val_mse, penalty, weights = min(trials, key=lambda trial: trial[0])
        by_term = {term: weights[names == term] for term in terms}
        return RidgeFit(by_term, penalty, val_mse, errors(self.test, weights))


def compare(
    terms: Terms, frame: pl.DataFrame, used: NDArray[np.bool_], penalties: Sequence[float]
) -> BaselineComparison:
    """Fit each baseline with and without the diagrams, on the `used` rows of a labelled split.

    `terms` are those of `features.measure`, with the adjusted model's evaluation as "squares".
    """
    splits = _Splits(terms, frame, used)
    variance = splits.test[1].var()
    gains = {}
    for name, base in (BASELINES | ABLATIONS).items():
        before, after = (
            splits.fit(each, penalties).test_errors / variance
            for each in (base, (*base, *REACHED, *ENGAGED))
        )
        gain = paired_interval(before, after, splits.groups)
        gains[name] = Gain(float(1 - before.mean()), float(1 - after.mean()), gain)
    function = splits.fit(FUNCTION, penalties)
    return BaselineComparison(function, gains, len(splits.groups), len(np.unique(splits.groups)))
