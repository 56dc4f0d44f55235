"""Weights for the terms, fitted to what a table leaves unexplained."""

import numpy as np
import polars as pl

from chessworth.board.position import KINGS, PAWNS, from_frame
from chessworth.search.table import PieceSquareTable, middlegame_share
from chessworth.studies.arena.method.scores import (
    CEILING,
    Floats,
    next_in_family,
    squashed,
    table_columns,
)
from chessworth.studies.arena.method.terms import COUNTS
from chessworth.studies.arena.settings import TableTraining
from chessworth.studies.influence.method.features import measure

RIDGE, ITERATIONS, MOST_ROWS = 10.0, 8, 100_000


def _robust_fit(columns: Floats, rows: pl.DataFrame, settings: TableTraining) -> Floats:
    """Minimise the loss of `fit.TaperedNet` by reweighted least squares, from the first column."""
    labels, other = squashed(rows["pawns"].to_numpy()), next_in_family(rows["family"].to_numpy())
    start = np.eye(columns.shape[1])[0]
    weights = start.copy()
    for _ in range(ITERATIONS):
        predicted = squashed(columns @ weights)
        slopes, errors = columns * (1 - (predicted / CEILING) ** 2)[:, None], labels - predicted
        gram, moment = RIDGE * np.eye(len(start)), RIDGE * (start - weights)
        for share, design, error in (
            (1 - settings.contrast, slopes, errors),
            (settings.contrast, slopes - slopes[other], errors - errors[other]),
        ):
            trusted = design.T * (share / np.maximum(np.abs(error) / settings.outlier, 1))
            gram, moment = gram + trusted @ design, moment + trusted @ error
        weights += np.linalg.solve(gram, moment)
    return weights


def fit_terms(
    table: PieceSquareTable, labels: pl.DataFrame, settings: TableTraining
) -> dict[str, Floats]:
    """For each term, pawns by phase, piece and count, from the training rows.

    The first count is of the pieces themselves. Its weight takes back what the others give an
    average piece, so that a term leaves the table's base values as they are.
    """
    rows = labels.filter(split="train").head(MOST_ROWS)
    positions = from_frame(rows)
    leads, share = measure(positions)[0], middlegame_share(positions)[:, None, None]
    leads["moves"][:, [PAWNS, KINGS]] = 0
    fitted = {}
    for term, names in COUNTS.items():
        counts = np.stack([leads[name] for name in names], axis=-1)
        counts = np.stack([share * counts, (1 - share) * counts], axis=1)
        columns = np.column_stack([table_columns(table, rows), counts.reshape(rows.height, -1)])
        scale, _, *rest = _robust_fit(columns, rows, settings)
        weights = np.reshape(rest, counts.shape[1:]) / scale
        added = np.tensordot(counts[..., 1:], weights[..., 1:], 3)
        typical = np.linalg.lstsq(counts[..., 0].reshape(rows.height, -1), added)[0]
        weights[..., 0] = -typical.reshape(2, 6)
        fitted[term] = weights.round(3) + 0.0
    return fitted
