"""How well the exact tables predict games that they were not made from.

The paper's method predicts a row for each piece, and the adjusted one a row for each quiet
position. Their errors are not comparable. `material` is scored on the adjusted method's rows.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.learning.intervals import mean_interval
from chessworth.studies.squares.method.adjusted import FOLDS, folds, material_model, square_model
from chessworth.studies.squares.method.sample import Floats, Sample
from chessworth.studies.squares.settings import Squares

Metrics: TypeAlias = dict[str, dict[str, float]]


def score(errors: Floats, labels: NDArray[np.floating]) -> dict[str, float]:
    """`mse` and `r2`; NaN where there are no rows, or the labels never vary."""
    mse = float(np.mean(errors**2)) if len(errors) else np.nan
    variance = float(np.var(labels, dtype=np.float64)) if len(labels) else 0.0
    return {"mse": mse, "r2": 1 - mse / variance if variance > 0 else np.nan}


def mean_table(sample: Sample) -> tuple[Floats, Floats]:
    """The 768 states' mean labels, 0 for a state that never occurs, and their counts."""
    counts, sums = (total.sum(axis=0) for total in sample.totals(sample.pawns))
    return sums / np.maximum(counts, 1), counts


def phase_errors(
    quiet: Sample, fold: NDArray[np.int8], shrinkage: float, zones: bool = False
) -> dict[str, Floats]:
    """Each row's error when its fold is left out. Both models have a fit for each phase."""
    errors = {name: np.zeros(len(quiet)) for name in ("material", "adjusted")}
    for phase in (~quiet.endgame, quiet.endgame):
        rows = quiet.where(phase)
        models = material_model(rows), square_model(rows, shrinkage, zones)
        for error, model in zip(errors.values(), models, strict=True):
            error[phase] = model.cross_fit(rows.pawns, fold[phase])[2]
    return errors


def cross_validate(sample: Sample, settings: Squares, zones: bool = False) -> Metrics:
    """Scores over five folds of games, and the adjusted method's gain in R² over material."""
    quiet = sample.rows_of("adjusted")
    errors = phase_errors(quiet, folds(quiet, settings.seed), settings.adjusted.shrinkage, zones)
    metrics = {name: score(error, quiet.pawns) for name, error in errors.items()}
    gain = np.full(3, np.nan)
    if len(quiet) and quiet.pawns.var() > 0:
        saved = mean_interval(errors["material"] ** 2 - errors["adjusted"] ** 2, quiet.group)
        gain = np.array(saved) / quiet.pawns.var()
    names = ("r2_gain", "r2_gain_low", "r2_gain_high")
    metrics["adjusted"].update(zip(names, gain.tolist(), strict=True))
    return metrics


def cross_validate_paper(sample: Sample, seed: int) -> dict[str, float]:
    """The score of the states' means over five folds of games."""
    fold, squares = folds(sample, seed), 0.0
    parts = [mean_table(sample.where(fold == index)) for index in range(FOLDS)]
    counts, sums = np.array([n for _, n in parts]), np.array([mean * n for mean, n in parts])
    for _, chunk in sample.chunks():
        squares += sum(own.sum(axis=1) @ chunk.pawns**2 for own in chunk.own())
    others = (sums.sum(axis=0) - sums) / np.maximum(counts.sum(axis=0) - counts, 1)
    mse = float((squares - np.sum(others * (2 * sums - counts * others))) / counts.sum())
    variance = float(squares / counts.sum() - (sums.sum() / counts.sum()) ** 2)
    return {"mse": mse, "r2": 1 - mse / variance if variance > 1e-12 else np.nan}
