"""How well the exact tables and the trained nets predict games that they were not made from.

The paper's method predicts a row for each piece, and the adjusted one a row for each quiet
position. Their errors are not comparable. `material` is scored on the adjusted method's rows.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.learning.intervals import mean_interval
from chessworth.studies.squares.method.adjusted import (
    FOLDS,
    Ridge,
    folds,
    material_model,
    square_model,
)
from chessworth.studies.squares.method.estimate import state_rows
from chessworth.studies.squares.method.evaluator import SquareTable, model_predictions
from chessworth.studies.squares.method.sample import PLACEMENTS, Floats, Sample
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


def _models(rows: Sample, shrinkage: float, zones: bool = False) -> dict[str, Ridge]:
    return {"material": material_model(rows), "adjusted": square_model(rows, shrinkage, zones)}


def _held_out_errors(quiet: Sample, settings: Squares, zones: bool) -> dict[str, Floats]:
    """Each row's error when its fold is left out. Both models have a fit for each phase."""
    fold = folds(quiet, settings.seed)
    errors = {name: np.zeros(len(quiet)) for name in ("material", "adjusted")}
    for in_phase in (~quiet.endgame, quiet.endgame):
        rows = quiet.where(in_phase)
        for name, model in _models(rows, settings.adjusted.shrinkage, zones).items():
            _, _, errors[name][in_phase] = model.cross_fit(rows.pawns, fold[in_phase])
    return errors


def cross_validate(sample: Sample, settings: Squares, zones: bool = False) -> Metrics:
    """Scores over five folds of games, and the adjusted method's gain in R² over material."""
    quiet = sample.rows_of("adjusted")
    errors = _held_out_errors(quiet, settings, zones)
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
    fold = folds(sample, seed)
    counts, sums = np.zeros((2, FOLDS, 2 * PLACEMENTS))
    for index in range(FOLDS):
        means, counts[index] = mean_table(sample.where(fold == index))
        sums[index] = means * counts[index]
    sum_of_squares = sum(
        own.sum(axis=1) @ chunk.pawns**2 for _, chunk in sample.chunks() for own in chunk.own()
    )
    # A fold's rows are predicted by the other folds' means. Its squared error follows from sums.
    predicted = (sums.sum(axis=0) - sums) / np.maximum(counts.sum(axis=0) - counts, 1)
    squared_error = sum_of_squares - np.sum(predicted * (2 * sums - counts * predicted))
    rows = counts.sum()
    mse = float(squared_error / rows)
    variance = float(sum_of_squares / rows - (sums.sum() / rows) ** 2)
    return {"mse": mse, "r2": 1 - mse / variance if variance > 1e-12 else np.nan}


def _exact_predictions(training: Sample, test: Sample, shrinkage: float) -> dict[str, Floats]:
    """For the quiet test rows: what material alone and the exact adjusted fit predict."""
    in_endgame = test.endgame[test.quiet]
    predictions = {name: np.zeros(len(in_endgame)) for name in ("material", "adjusted")}
    for phase, in_phase in (("middlegame", ~in_endgame), ("endgame", in_endgame)):
        seen, unseen = training.rows_of("adjusted", phase), test.rows_of("adjusted", phase)
        for name, model in _models(seen, shrinkage).items():
            predictions[name][in_phase] = model.columns(unseen) @ model.fit(seen.pawns)
    return predictions


def score_nets(
    tables: list[SquareTable], training: Sample, test: Sample, settings: Squares
) -> Metrics:
    """Test scores of the trained nets and of material alone.

    `gap` is the root mean square distance, in pawns, between a net's predictions and those of its
    optimum on the training rows. `optimum_mse` is that optimum's own test score.
    """
    exact = _exact_predictions(training, test, settings.adjusted.shrinkage)
    exact["paper"] = mean_table(training)[0][state_rows(test)[0]]
    metrics = {}
    for table in tables:
        _, predicted, targets = model_predictions(table, test, table.method)
        optimum = exact[table.method]
        metrics[table.method] = score(predicted - targets, targets) | {
            "optimum_mse": score(optimum - targets, targets)["mse"],
            "gap": score(predicted - optimum, targets)["mse"] ** 0.5,
        }
    labels = test.pawns[test.quiet]
    return metrics | {"material": score(exact["material"] - labels, labels)}
