"""How a corpus differs from the reference in style, and which differences are beyond noise.

Subtracting two adjusted tables would mostly show that the smaller corpus is shrunk harder. So both
methods compare plain means: of the label, or of what the reference's table leaves unexplained.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtr

from chessworth.studies.squares.method.adjusted import unexplained
from chessworth.studies.squares.method.estimate import Estimate, game_means
from chessworth.studies.squares.method.paper import state_cells
from chessworth.studies.squares.method.sample import (
    METHODS,
    PHASES,
    PLACEMENTS,
    Floats,
    Sample,
    indicator,
)
from chessworth.studies.squares.method.survey import Survey

FALSE_ALARMS = 0.05
"""The chance that any square of a method is marked, in any phase, if nothing really differs."""


def holm(p_values: Floats) -> NDArray[np.bool_]:
    """The tests that Holm's step-down procedure rejects."""
    order = np.argsort(p_values)
    passed = p_values[order] * np.arange(len(order), 0, -1) <= FALSE_ALARMS
    return np.logical_and.accumulate(passed)[np.argsort(order)]


def _shares(cell: NDArray[np.intp], counts: Floats) -> Floats:
    """Shape (768, 768): each state's row averages its cell, weighted by `counts`."""
    weights = (cell[:, None] == cell) * counts
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def _less_strength(rows: Sample) -> Floats:
    strength = rows.strength()
    # The constant keeps White's own advantage out of the player's, whatever the mix of colours.
    fitted = np.linalg.lstsq(np.column_stack([strength, np.ones(len(rows))]), rows.pawns)[0]
    return rows.pawns - strength @ fitted[:-1]


def difference(
    rows: Sample, method: str, reference: pl.DataFrame, zones: bool, min_games: int
) -> Estimate:
    """The 768 states' differences from one table of the reference.

    A strong player is ahead wherever the pieces stand, so the player's lead at each stage of the
    game is taken away, and then each piece's mean difference. Squares with fewer than `min_games`
    games in the reference are left out.
    """
    level, stderr, games, table = (
        reference[name].to_numpy() for name in ("level", "level_stderr", "games", "value")
    )
    labels = _less_strength(rows) if method == "paper" else unexplained(rows, table)
    known = sparse.diags_array((games >= min_games).astype(float))
    counts, sums = (total @ known for total in rows.totals(labels))
    sums = sums - counts @ sparse.diags_array(level)
    visits = counts.sum(axis=0)
    cell, square = state_cells(method, zones), state_cells(method, False)
    pool = indicator(cell, cell.max() + 1)
    counts, sums = counts @ pool, sums @ pool
    means = game_means(counts, sums).take(cell)

    centre = np.eye(2 * PLACEMENTS) - _shares(square // 64, visits)
    from_reference = centre @ _shares(cell, visits) @ indicator(square, 2 * PLACEMENTS) * stderr
    covariance = centre @ means.covariance @ centre.T + from_reference @ from_reference.T
    return replace(means, value=centre @ means.value, covariance=covariance)


def compared(corpus: Survey, sample: Sample, reference: Survey, min_games: int) -> Survey:
    """`corpus`, which was made from `sample`, with its differences from `reference` filled in."""
    parts, zones = [], corpus.zones
    for method in METHODS:
        for phase in PHASES:
            rows, table = sample.rows_of(method, phase), reference.table(method, phase)
            found = difference(rows, method, table, zones, min_games)
            value = np.where(found.games > 0, found.value, np.nan)
            p = 2 * stdtr(found.freedom, -np.abs(value) / found.stderr)
            parts.append(
                corpus.table(method, phase).with_columns(
                    difference=value,
                    difference_low=value - found.margin,
                    difference_high=value + found.margin,
                    p=np.where(found.games >= min_games, p, np.nan),
                    cell=state_cells(method, zones),
                )
            )
    values = pl.concat(parts).with_columns(
        pl.when("possible").then(pl.col("^difference.*$", "p").fill_nan(None)).name.keep()
    )
    # A zone's squares, and a pooled table's two colours, share one test.
    test = ("method", "phase", "cell")
    tests = values.drop_nulls("p").unique(test, maintain_order=True).select(*test, "p")
    marks = pl.concat(
        family.with_columns(beyond_noise=holm(family["p"].to_numpy())).drop("p")
        for family in (tests.filter(method=method) for method in METHODS)
    )
    values = values.drop("beyond_noise").join(marks, on=test, how="left", maintain_order="left")
    tested = pl.when("possible").then("beyond_noise").alias("beyond_noise")
    return replace(corpus, values=values.with_columns(tested).drop("p", "cell"))
