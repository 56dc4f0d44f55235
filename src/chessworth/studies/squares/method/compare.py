"""How a corpus differs from the reference in style, and which differences are beyond noise.

Subtracting two adjusted tables would mostly show that the smaller corpus is shrunk harder. So both
methods compare plain means: of the label, or of what the reference's table leaves unexplained.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtr

from chessworth.studies.squares.method.adjusted import unexplained
from chessworth.studies.squares.method.estimate import Estimate, game_means, state_cells
from chessworth.studies.squares.method.labels import are_alike
from chessworth.studies.squares.method.sample import (
    METHODS,
    PHASES,
    PLACEMENTS,
    Floats,
    Sample,
    indicator,
)
from chessworth.studies.squares.method.tables import ValueTables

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


def _with_differences(
    table: pl.DataFrame, found: Estimate, cell: NDArray[np.intp], min_games: int
) -> pl.DataFrame:
    """One table with its differences, and for `_beyond_noise` each one's `p` and `cell`."""
    value = np.where(found.games > 0, found.value, np.nan)
    p_value = 2 * stdtr(found.freedom, -np.abs(value) / found.stderr)
    table = table.with_columns(
        difference=value,
        difference_low=value - found.margin,
        difference_high=value + found.margin,
        p=np.where(found.games >= min_games, p_value, np.nan),
        cell=cell,
    )
    numbers = pl.col("^difference.*$", "p").fill_nan(None)
    return table.with_columns(pl.when("possible").then(numbers).name.keep())


def _beyond_noise(values: pl.DataFrame) -> pl.Series:
    """For each row, whether its test rejects; null where it has none."""
    # A zone's squares, and a pooled table's two colours, share one test.
    test = ("method", "phase", "cell")
    tests = values.drop_nulls("p").unique(test, maintain_order=True).select(*test, "p")
    families = (tests.filter(method=method) for method in METHODS)
    marks = pl.concat(
        family.select(*test, rejected=holm(family["p"].to_numpy())) for family in families
    )
    marked = values.join(marks, on=test, how="left", maintain_order="left")
    return marked.select(pl.when("possible").then("rejected")).to_series()


def compared(
    corpus: ValueTables, sample: Sample, reference: ValueTables, min_games: int
) -> ValueTables:
    """`corpus`, which was made from `sample`, with its differences from `reference` filled in.

    They are tested only if both were labelled alike. Two engines disagree about some squares in
    the very same games, and no number of games averages that away.
    """
    tables, zones = [], corpus.zones
    for method, phase in product(METHODS, PHASES):
        rows = sample.rows_of(method, phase)
        found = difference(rows, method, reference.table(method, phase), zones, min_games)
        cell = state_cells(method, zones)
        tables.append(_with_differences(corpus.table(method, phase), found, cell, min_games))
    values = pl.concat(tables)
    alike = are_alike(corpus.source, reference.source)
    marks = _beyond_noise(values) if alike else pl.lit(None, pl.Boolean)
    return replace(corpus, values=values.with_columns(beyond_noise=marks).drop("p", "cell"))
