"""A chart that adds the pieces up, from the base to the value or from one value to another."""

import numpy as np
import plotly.graph_objects as go

from chessworth.pages.boards import RED_BLUE
from chessworth.studies.shapley.figures import PieceShare, shares, signed
from chessworth.studies.shapley.method.claims import Z_95
from chessworth.studies.shapley.method.contrast import Contrast
from chessworth.studies.shapley.method.explanation import Explanation


def _excess(total: float) -> float:
    """How far a sum lies outside 0 to 1, as far as the chart can show."""
    return round(max(-total, total - 1, 0), 3)


def _in_range_order(start: float, ranked: list[PieceShare]) -> list[PieceShare]:
    """Always the largest share that keeps the sum within 0 to 1, or else nearest to that."""
    waiting, ordered = list(ranked), []
    while waiting:
        nearest = np.argmin([_excess(start + share.value) for share in waiting])
        ordered.append(waiting.pop(nearest))
        start += ordered[-1].value
    return ordered


def waterfall(result: Explanation | Contrast) -> tuple[go.Figure, str, int]:
    """The figure, its caption and its height."""
    if isinstance(result, Contrast):
        start, end, what = result.first.value, result.second.value, "change in value"
    else:
        start, end, what = result.base, result.value, "value"
    steps = _in_range_order(start, shares(result))
    values = np.array([step.value for step in steps])
    totals = start + values.cumsum()
    errors = [round(Z_95 * step.stderr, 4) for step in steps]
    bars = go.Bar(
        orientation="h",
        y=[step.label for step in steps],
        x=values.round(4).tolist(),
        base=(totals - values).round(4).tolist(),
        marker_color=[RED_BLUE[-1] if value > 0 else RED_BLUE[0] for value in values],
        error_x={"array": errors, "visible": any(errors), "thickness": 1, "width": 2},
        customdata=[signed(value) for value in values],
        hovertemplate="%{y}: %{customdata}<extra></extra>",
    )
    figure = go.Figure(bars)
    figure.add_vline(round(start, 4), line={"dash": "dot", "width": 1})
    figure.add_vline(round(end, 4), line={"width": 1})
    figure.update_layout(xaxis_title="White's expected score")
    figure.update_yaxes(autorange="reversed", dtick=1)
    caption = f"Each piece's {what}, added up from {start:.3f} (dotted) to {end:.3f} (solid)."
    if any(map(_excess, totals)):
        caption += (
            " The sum leaves the range 0 to 1 on the way. A part of it is no position's score, "
            "as each value is an average over many positions."
        )
    else:
        figure.update_xaxes(minallowed=-0.01, maxallowed=1.01)
        caption += " The pieces come in an order that keeps the sum within 0 to 1."
    caption += " Whiskers are 95% intervals." * any(errors)
    return figure, caption, max(320, 100 + 19 * len(steps))
