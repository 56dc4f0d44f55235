"""The calibrated method: measures of a piece, weighted to fit the values that games gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from chessworth.learning.intervals import Interval
from chessworth.studies.fairy.method.measures import MEASURES
from chessworth.studies.fairy.method.pieces import ORTHODOX

TERMS = (*MEASURES, "moves²")
"""No weight may be negative. There is no constant, since a piece that does nothing is worth
nothing. The square lets a compound be worth more than its parts."""

BATCHES = 20
_LEAST = 0.5
"""An error is taken to grow as the square root of the value, from this many pawns up."""


def _spread(value: NDArray[np.float64] | float) -> NDArray[np.float64]:
    return np.sqrt(np.maximum(value, _LEAST))


@dataclass(frozen=True)
class Calibration:
    weights: dict[str, float]
    """Pawns for each unit of a term."""
    errors: dict[str, float]
    """For each piece of the fit: its value by a fit to the others, less its target."""
    targets: dict[str, float] = field(default_factory=lambda: dict[str, float](ORTHODOX))
    """A stored calibration that names none was fitted to the orthodox pieces."""

    @property
    def name(self) -> str:
        return " + ".join(term for term, weight in self.weights.items() if weight > 0)

    @property
    def counts_quiet_moves(self) -> bool:
        """Whether a move that cannot capture adds anything."""
        return "moves" in self.name

    @property
    def error(self) -> float:
        """The mean absolute leave-one-out error, in pawns."""
        return float(np.mean(np.abs(list(self.errors.values()))))

    @property
    def left_out(self) -> dict[str, float]:
        """Each piece's value by a fit to the others."""
        return {name: self.targets[name] + error for name, error in self.errors.items()}


def _terms(means: Mapping[str, float], terms: tuple[str, ...]) -> NDArray[np.float64]:
    return np.array([means[term.rstrip("²")] ** (1 + term.endswith("²")) for term in terms])


def _means(measured: pl.DataFrame) -> dict[str, float]:
    return {name: measured[name].to_numpy().mean() for name in MEASURES}


def _by_piece(measured: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {part["piece"][0]: part for part in measured.partition_by("piece")}


def calibrate(
    measured: pl.DataFrame, targets: Mapping[str, float], terms: tuple[str, ...] = TERMS
) -> Calibration:
    """Fit the rows of `measure` to `targets`, by weighted non-negative least squares."""
    from scipy.optimize import nnls

    pieces, values = _by_piece(measured), np.array(list(targets.values()))
    design = np.stack([_terms(_means(pieces[name]), terms) for name in targets])
    rows, wanted = design / _spread(values)[:, None], values / _spread(values)
    errors = {}
    for row, name in enumerate(targets):
        weights = nnls(np.delete(rows, row, axis=0), np.delete(wanted, row))[0]
        errors[name] = float(design[row] @ weights - values[row])
    fitted = dict(zip(terms, nnls(rows, wanted)[0].tolist(), strict=True))
    return Calibration(fitted, errors, dict(targets))


def estimates(calibration: Calibration, measured: pl.DataFrame) -> dict[str, Interval]:
    """Each measured piece's value.

    The interval joins two errors: the model's, judged by the pieces left out of the fit, and the
    sample's, judged by the spread between batches of whole games.
    """
    terms, weights = tuple(calibration.weights), np.array(list(calibration.weights.values()))
    left_out = calibration.left_out
    scaled = [error / _spread(left_out[name]) for name, error in calibration.errors.items()]
    quantile, result = stdtrit(len(scaled) - 1, 0.975), {}
    for name, rows in _by_piece(measured).items():
        value = float(_terms(_means(rows), terms) @ weights)
        batches = rows.group_by(pl.col("group").rank("dense") % BATCHES, maintain_order=True)
        means = batches.agg(pl.col(MEASURES).mean()).iter_rows(named=True)
        values = [_terms(batch, terms) @ weights for batch in means]
        variance = np.mean(np.square(scaled)) * _spread(value) ** 2
        margin = float(quantile * np.sqrt(variance + np.var(values) / max(len(values) - 1, 1)))
        result[name] = Interval(value, max(value - margin, 0.0), value + margin)
    return result
