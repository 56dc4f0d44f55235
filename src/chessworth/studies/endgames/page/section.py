"""The endgame study's section of the report."""

from collections.abc import Iterator
from typing import Any

import plotly.graph_objects as go
import polars as pl
from markupsafe import Markup

from chessworth.pages.charts import PALETTE
from chessworth.pages.html.page import Section
from chessworth.pages.html.strings import (
    chart,
    folded,
    heading,
    join,
    paragraph,
    side_by_side,
    table,
)
from chessworth.studies.endgames.figures import VERDICT_COLOURS
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import PEOPLE, RANDOM, Distributions
from chessworth.studies.endgames.page.findings import claims, findings
from chessworth.studies.endgames.settings import SMALL

MEASURE_NAMES = {
    "degree": "Legal moves",
    "walk_plain": "Walk score",
    "walk_adjudicated": "Adjudicated walk score",
}


def _dots(rows: pl.DataFrame, middle: str, low: str, high: str, **style: Any) -> go.Scatter:
    bars = {
        "array": (rows[high] - rows[middle]).to_list(),
        "arrayminus": (rows[middle] - rows[low]).to_list(),
        "color": style["marker"]["color"],
        "width": 0,
    }
    x, y = rows[middle].to_list(), rows["arm"].to_list()
    return go.Scatter(x=x, y=y, error_x=bars, mode="markers", **style)


def _arms_chart(comparison: ArmComparison) -> Markup:
    figure, small = go.Figure(), pl.col("arm").str.ends_with(SMALL)
    sizes = ((~small, "all games", PALETTE[2]), (small, "a quarter", PALETTE[3]))
    for wanted, name, colour in sizes:
        rows = comparison.arms.filter(wanted).with_columns(pl.col("arm").str.strip_suffix(SMALL))
        style = {"name": name, "offsetgroup": name, "marker": {"color": colour, "size": 9}}
        figure.add_trace(_dots(rows, "mse", "mse_low", "mse_high", orientation="h", **style))
    figure.update_layout(scattermode="group", scattergap=0.5, yaxis_autorange="reversed")
    figure.update_xaxes(title="test MSE", rangemode="tozero")
    return chart(figure, "Each arm's error, with 95% intervals over games and seeds.")


def _differences_chart(comparison: ArmComparison) -> Markup:
    figure, rows = go.Figure(), comparison.differences.filter(against=comparison.baseline)
    for verdict, colour in VERDICT_COLOURS.items():
        style = {"name": verdict, "marker": {"color": colour, "size": 9}, "showlegend": True}
        figure.add_trace(_dots(rows.filter(verdict=verdict), "difference", "low", "high", **style))
    figure.update_yaxes(categoryarray=rows["arm"].to_list(), autorange="reversed")
    figure.update_xaxes(title=f"MSE minus that of {comparison.baseline}", rangemode="tozero")
    return chart(figure, "Differences on the same positions, with all the training games.")


def _curve_chart(comparison: ArmComparison) -> Markup:
    figure = go.Figure()
    for (arm,), rows in comparison.curve.group_by("arm", maintain_order=True):
        x, y = rows["train_positions"].to_list(), rows["mse"].to_list()
        figure.add_scatter(x=x, y=y, name=arm, mode="lines+markers")
    ticks = comparison.curve.unique("share", keep="first")["train_positions"].sort().to_list()
    figure.update_xaxes(title="training positions", type="log", tickvals=ticks, tickformat=".2s")
    figure.update_yaxes(title="test MSE", rangemode="tozero")
    return chart(figure, "Learning curves, averaged over seeds.", height=420)


def _histogram(spread: Distributions, measure: str) -> Markup:
    figure = go.Figure()
    for source in (PEOPLE, RANDOM):
        rows = spread.histograms.filter(measure=measure, source=source)
        figure.add_bar(x=rows["value"].to_list(), y=rows["share"].to_list(), name=source)
    figure.update_layout(bargap=0.1, yaxis_tickformat=".0%")
    return chart(figure, f"{MEASURE_NAMES[measure]}: share of positions.", height=260)


def _number(value: float | None, style: str) -> str:
    return "–" if value is None else format(value, style)


def _lines(frame: pl.DataFrame, *cells: str) -> Iterator[list[str]]:
    """Each row of `frame` through a format string for each cell."""
    return ([cell.format(**row) for cell in cells] for row in frame.to_dicts())


def _arm_tables(comparison: ArmComparison) -> Iterator[Markup]:
    yield table(
        ["Arm", "MSE", "95% interval", "Accuracy", "Training positions", "Parameters", "Seeds"],
        _lines(
            comparison.arms,
            *("{arm}", "{mse:.4f}", "{mse_low:.4f} to {mse_high:.4f}", "{accuracy:.1%}"),
            *("{train_positions:,}", "{parameters:,}", "{seeds}"),
        ),
    )
    pairs = table(
        ["Arm", "Against", "Verdict", "Difference in MSE", "95% interval", "Ratio"],
        _lines(
            comparison.differences,
            *("{arm}", "{against}", "{verdict}", "{difference:+.4f}"),
            *("{low:+.4f} to {high:+.4f}", "{ratio:.2f}"),
        ),
        left=3,
    )
    yield folded("All paired differences", pairs)
    # Not a pivot: an arm may have the name of a column, as `material` does.
    wide = comparison.by_material.group_by("material", "positions", maintain_order=True).agg("mse")
    endings = table(
        ["Ending", "Test positions", *comparison.by_material["arm"].unique(maintain_order=True)],
        ([name, f"{n:,}", *(f"{mse:.4f}" for mse in rest)] for name, n, rest in wide.rows()),
    )
    yield folded("MSE by material", endings)
    if comparison.ensembles:
        header = ["Arm", "Member", "Router above", "up to", "Test positions", "MSE"]
        styles = ("s", "d", ".3g", ".3g", ",", ".4f", ".4f")
        members = table(
            [*header, f"MSE of {comparison.baseline}"],
            (list(map(_number, row, styles)) for row in comparison.by_member.rows()),
        )
        yield folded("MSE by member", members)


def _distribution_parts(spread: Distributions) -> Iterator[Markup]:
    yield side_by_side(_histogram(spread, measure) for measure in MEASURE_NAMES)
    rows = spread.quartiles.with_columns(pl.col("measure").replace(MEASURE_NAMES)).rows()
    styles = ("s", "s", ",", ".1%", ".2f", ".2f", ".2f", ".2f")
    yield table(
        ["Measure", "Games", "Positions", "No walk finished", "Mean", "Q1", "Median", "Q3"],
        (list(map(_number, row, styles)) for row in rows),
        left=2,
    )
    test = spread.pawns
    yield table(
        ["Random play's mean degree minus people's", "Value (95% interval)"],
        [
            ["Over all positions", test.gap.shown("+.2f")],
            ["At equal numbers of pieces", test.gap_at_equal_pieces.shown("+.2f")],
            ["At equal numbers of pawns too", test.gap_at_equal_pawns.shown("+.2f")],
            ["Share of that gap which pawns remove", test.explained.shown(".0%")],
        ],
    )


def endgames_section(comparison: ArmComparison, spread: Distributions) -> Section:
    introduction = (
        "Each arm predicts the mover's exact result (1, ½ or 0) in the same "
        f"{comparison.test_positions:,} positions, from {comparison.test_games:,} games that it "
        "has not seen. An ensemble sends each position to one of its nets. Arms ending in "
        f"{SMALL} learn from a quarter of the training games."
    )
    parts = [
        heading("One net against ensembles"),
        paragraph(introduction),
        side_by_side([_arms_chart(comparison), _differences_chart(comparison)]),
        *_arm_tables(comparison),
        _curve_chart(comparison),
        heading("People's endgames and those of random play"),
        *_distribution_parts(spread),
    ]
    return Section(
        "Endgame ensembles",
        list(findings(comparison, spread)),
        join(parts),
        list(claims(comparison, spread)),
    )
