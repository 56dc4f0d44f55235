"""Heatmaps of a test piece's scores, and the chart of calibrated values."""

import html
from collections.abc import Mapping

import chess
import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from numpy.typing import NDArray

from chessworth.learning.intervals import Interval
from chessworth.pages.boards import SEQUENTIAL, Scale, heatmap_svg


def score_board(board: chess.Board, name: str, scores: NDArray[np.float64]) -> Markup:
    """The 64 `scores` of the piece called `name`, on the empty squares of `board`."""
    shown = np.where([board.piece_at(square) is None for square in chess.SQUARES], scores, np.nan)
    scale = Scale(0, max(float(scores.max()), 1), "points", SEQUENTIAL)
    title = f"{name}: total {scores.sum():g}"
    return heatmap_svg(shown, title, scale, number_format="g", board=board)


def value_chart(values: Mapping[str, Interval]) -> go.Figure:
    """A dot and its interval for each piece, from the top down."""
    found = values.values()
    dots = go.Scatter(
        x=[round(each.value, 2) for each in found],
        y=[html.escape(name) for name in values],
        error_x={
            "array": [round(each.high - each.value, 2) for each in found],
            "arrayminus": [round(each.value - each.low, 2) for each in found],
        },
        mode="markers",
        marker={"size": 9},
        name="Calibrated",
    )
    return go.Figure(dots).update_layout(
        xaxis={"title": "Pawns", "rangemode": "tozero"},
        yaxis={"type": "category", "autorange": "reversed"},
    )
