"""How well a table predicts labels."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import least_squares

from chessworth.board.position import from_frame, white_to_move
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.search.table import PieceSquareTable

Floats = NDArray[np.float64]

CEILING = 4.0
"""Labels and predictions are squashed to within so many pawns: +6 or +9 is much the same."""


def squashed(pawns: Floats) -> Floats:
    return CEILING * np.tanh(pawns / CEILING)


def next_in_family(family: NDArray[np.integer]) -> NDArray[np.intp]:
    """For rows in order of family, the next row of each one's family, round in a circle."""
    last = np.append(family[1:] != family[:-1], True)
    return np.where(last, np.searchsorted(family, family), np.arange(1, len(family) + 1))


def table_columns(table: PieceSquareTable, rows: pl.DataFrame) -> Floats:
    """The table's evaluation, and whose move it is."""
    positions = from_frame(rows)
    return np.column_stack([table.evaluate(positions).pawns, 2.0 * white_to_move(positions) - 1])


def scaled_predictions(
    table: PieceSquareTable, validation: pl.DataFrame, rows: pl.DataFrame
) -> Floats:
    """The table's evaluation of `rows`, in squashed pawns.

    A table plays the same at any scale. So each gets the scale, and the value for having the
    move, that suit it best on the validation rows.
    """
    known = squashed(validation["pawns"].to_numpy())
    columns = table_columns(table, validation)
    best = least_squares(lambda weights: squashed(columns @ weights) - known, [1.0, 0.0]).x
    return squashed(table_columns(table, rows) @ best)


def table_mse(table: PieceSquareTable, labels: pl.DataFrame) -> Interval:
    """The MSE of `scaled_predictions` on the test rows."""
    validation, test = (labels.filter(split=part) for part in ("validation", "test"))
    errors = scaled_predictions(table, validation, test) - squashed(test["pawns"].to_numpy())
    return mean_interval(errors**2, test["group"].to_numpy())
