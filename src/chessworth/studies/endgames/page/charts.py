"""The endgame section's Plotly figures."""

from typing import Any

import plotly.graph_objects as go
import polars as pl

from chessworth.pages.charts import PALETTE
from chessworth.studies.endgames.figures import VERDICT_COLOURS, plies_ahead
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import PEOPLE, RANDOM, Distributions
from chessworth.studies.endgames.method.standing import NetsInContext


def differences_chart(comparison: ArmComparison, rows: pl.DataFrame) -> go.Figure:
    """Rows of `comparison.differences`, each a dot with its interval."""
    figure = go.Figure()
    label = pl.when("one_seed").then(pl.col("arm") + " (one seed)").otherwise("arm")
    rows = rows.with_columns(label=label)
    for verdict, colour in VERDICT_COLOURS.items():
        part = rows.filter(verdict=verdict)
        bars: dict[str, Any] = {
            "array": (part["high"] - part["difference"]).to_list(),
            "arrayminus": (part["difference"] - part["low"]).to_list(),
        }
        figure.add_scatter(
            x=part["difference"].to_list(),
            y=part["label"].to_list(),
            error_x=bars | {"color": colour, "width": 0},
            mode="markers",
            marker={"color": colour, "size": 9},
            name=verdict,
            showlegend=True,
        )
    figure.update_yaxes(categoryarray=rows["label"].to_list(), autorange="reversed")
    return figure.update_xaxes(title=f"MSE minus {comparison.baseline}'s", rangemode="tozero")


def curve_chart(comparison: ArmComparison) -> go.Figure:
    figure, curves = go.Figure(), comparison.curve.filter(pl.len().over("arm") > 1)
    for (arm,), rows in curves.group_by("arm", maintain_order=True):
        x, y = rows["train_positions"].to_list(), rows["mse"].to_list()
        figure.add_scatter(x=x, y=y, name=arm, mode="lines+markers", showlegend=True)
    ticks = curves.unique("share", keep="first")["train_positions"].sort().to_list()
    figure.update_xaxes(title="training positions", type="log", tickvals=ticks, tickformat=".2s")
    return figure.update_yaxes(title="test MSE", rangemode="tozero")


def endings_chart(standing: NetsInContext) -> go.Figure:
    rows, plies = standing.by_ending, standing.by_depth["plies"][-1]
    series = {
        "material": ("material alone", "#9aa3ad", "x"),
        "net": (standing.arm, PALETTE[0], "circle"),
        **({"ahead": (plies_ahead(plies), PALETTE[2], "diamond")} if plies else {}),
        "engine": ("engine", PALETTE[1], "square"),
    }
    figure = go.Figure()
    endings = [f"{name} ({count:,})" for name, count in rows.select("ending", "positions").rows()]
    for column, (name, colour, symbol) in series.items():
        marker = {"color": colour, "symbol": symbol, "size": 9}
        figure.add_scatter(
            x=rows[column].to_list(), y=endings, name=name, mode="markers", marker=marker
        )
    figure.update_yaxes(autorange="reversed")
    return figure.update_xaxes(title="called wrongly", tickformat=".0%", rangemode="tozero")


def histogram(spread: Distributions, measure: str) -> go.Figure:
    figure = go.Figure()
    for source in (PEOPLE, RANDOM):
        rows = spread.histograms.filter(measure=measure, source=source)
        figure.add_bar(x=rows["value"].to_list(), y=rows["share"].to_list(), name=source)
    return figure.update_layout(bargap=0.1, yaxis_tickformat=".0%")
