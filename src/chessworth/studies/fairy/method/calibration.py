"""The calibrated method: measures of a piece, weighted to fit the five orthodox pieces alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.learning.intervals import Interval
from chessworth.studies.fairy.method.measures import MEASURES
from chessworth.studies.fairy.method.pieces import ORTHODOX

CANDIDATES = (
    ("total",),
    ("total", "moves"),
    ("total", "control"),
    ("total", "two_moves"),
    ("moves", "moves²"),
    ("control", "control²"),
    ("two_moves", "two_moves²"),
)
"""The terms of each model. Five pieces can bear two weights at most, and neither may be negative.

There is no constant, since a piece that does nothing is worth nothing. A square lets a compound
be worth more than its parts. Adding a model because it suits the engine values would spoil the
only independent test that the method has.
"""

BATCHES = 20
_T_95 = 2.776  # Student's t with four degrees of freedom, for five errors


@dataclass(frozen=True)
class Calibration:
    weights: dict[str, float]
    """Pawns for each unit of a term."""
    errors: dict[str, float]
    """For each orthodox piece: its value by a fit to the other four, less its customary value."""

    @property
    def name(self) -> str:
        return " + ".join(self.weights)

    @property
    def counts_quiet_moves(self) -> bool:
        """Whether a move that cannot capture adds anything."""
        return any("moves" in term and weight > 0 for term, weight in self.weights.items())

    @property
    def error(self) -> float:
        """The mean absolute leave-one-out error, in pawns."""
        return float(np.mean(np.abs(list(self.errors.values()))))


def _terms(measured: pl.DataFrame, terms: tuple[str, ...]) -> NDArray[np.float64]:
    """The terms of one piece, from its mean measures."""
    means = {name: measured[name].to_numpy().mean() for name in MEASURES}
    return np.array([means[term.rstrip("²")] ** (1 + term.endswith("²")) for term in terms])


def _fit(measured: Mapping[str, pl.DataFrame], terms: tuple[str, ...]) -> Calibration:
    from scipy.optimize import nnls

    design = np.stack([_terms(measured[name], terms) for name in ORTHODOX])
    values = np.array(list(ORTHODOX.values()), float)
    errors = {}
    for row, name in enumerate(ORTHODOX):
        weights = nnls(np.delete(design, row, axis=0), np.delete(values, row))[0]
        errors[name] = float(design[row] @ weights - values[row])
    return Calibration(dict(zip(terms, nnls(design, values)[0].tolist(), strict=True)), errors)


def _by_piece(measured: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {part["piece"][0]: part for part in measured.partition_by("piece")}


def calibrate(measured: pl.DataFrame) -> list[Calibration]:
    """Every candidate, fitted to the orthodox rows of `measure`, from the least `error` up."""
    pieces = _by_piece(measured)
    return sorted((_fit(pieces, terms) for terms in CANDIDATES), key=lambda fit: fit.error)


def estimates(calibration: Calibration, measured: pl.DataFrame) -> dict[str, Interval]:
    """Each measured piece's value.

    The interval joins two errors: the model's, judged by the five left-out pieces, and the
    sample's, judged by the spread between batches of whole games.
    """
    terms, weights = tuple(calibration.weights), np.array(list(calibration.weights.values()))
    model_variance = np.mean(np.square(list(calibration.errors.values())))
    result = {}
    for name, rows in _by_piece(measured).items():
        value = float(_terms(rows, terms) @ weights)
        batches = rows.with_columns(batch=pl.col("group").rank("dense") % BATCHES)
        values = [_terms(batch, terms) @ weights for batch in batches.partition_by("batch")]
        sample_variance = np.var(values) / max(len(values) - 1, 1)
        margin = _T_95 * float(np.sqrt(model_variance + sample_variance))
        result[name] = Interval(value, max(value - margin, 0.0), value + margin)
    return result
