"""The study's Plotly charts."""

import html
from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl
from scipy.special import expit

from chessworth.learning.intervals import Interval, mean_interval
from chessworth.pages.charts import PALETTE
from chessworth.studies.fairy.method.games import imbalance_for
from chessworth.studies.fairy.method.played import ARRAY_PAWN, OddsFit


def _error_bars(found: Sequence[Interval]) -> dict[str, list[float]]:
    return {
        "array": [round(each.high - each.value, 3) for each in found],
        "arrayminus": [round(each.value - each.low, 3) for each in found],
    }


def crosses(values: Mapping[str, float], name: str, symbol: str) -> go.Scatter:
    marker = {"symbol": symbol, "size": 9}
    x = [round(value, 2) for value in values.values()]
    return go.Scatter(x=x, y=list(values), name=name, mode="markers", marker=marker)


def value_chart(values: Mapping[str, Interval], name: str) -> go.Figure:
    """A dot and its interval for each piece, from the top down."""
    dots = go.Scatter(
        x=[round(each.value, 2) for each in values.values()],
        y=[html.escape(piece) for piece in values],
        error_x=_error_bars(list(values.values())),
        mode="markers",
        marker={"size": 8},
        name=name,
    )
    return go.Figure(dots).update_layout(
        xaxis={"title": "Pawns", "rangemode": "tozero"},
        yaxis={"type": "category", "range": [len(values) - 0.5, -0.5], "dtick": 1},
    )


def spread_chart(spread: pl.DataFrame, article: Mapping[str, float]) -> go.Figure:
    ends = {"lowerfence": "p5", "q1": "p25", "median": "median", "q3": "p75", "upperfence": "p95"}
    boxes = go.Box(
        y=spread["piece"].to_list(),
        orientation="h",
        name="Middlegames",
        **{end: spread[column].round(2).to_list() for end, column in ends.items()},
    )
    figure = go.Figure([boxes, crosses(article, "Article", "diamond")])
    return figure.update_layout(xaxis_title="Pawns", yaxis_autorange="reversed")


def odds_chart(games: pl.DataFrame, fit: OddsFit) -> go.Figure:
    """The piece's score at each odds, and the fitted curve, for each imbalance that was played."""
    figure = go.Figure()
    for index, part in enumerate(games.partition_by("copies", "worth")):
        imbalance, colour = imbalance_for(part["assumed"][0]), PALETTE[index % len(PALETTE)]
        by_odds = part.sort("odds").partition_by("odds")
        odds = [each["odds"][0] for each in by_odds]
        scores = [mean_interval(e["score"].to_numpy(), e["pair"].to_numpy()) for e in by_odds]
        figure.add_scatter(
            x=odds,
            y=[round(score.value, 3) for score in scores],
            error_y=_error_bars(scores),
            mode="markers",
            marker={"size": 8, "color": colour},
            name=str(imbalance),
        )
        x = np.linspace(odds[0] - 0.3, odds[-1] + 0.3, 20)
        surplus = imbalance.copies * fit.value.value - imbalance.worth
        y = expit(fit.slope * (surplus + ARRAY_PAWN * x))
        line = {"color": colour, "width": 1.5}
        figure.add_scatter(
            x=x.tolist(), y=y.tolist(), mode="lines", line=line, showlegend=False, hoverinfo="skip"
        )
    figure.add_hline(0.5, line={"dash": "dot", "color": "#59636e", "width": 1})
    return figure.update_layout(
        showlegend=True,
        xaxis={"title": "Extra pawns on the piece's side", "dtick": 1, "zeroline": False},
        yaxis={"title": "Its score", "tickformat": ".0%", "range": [0, 1]},
    )
