"""The page that `explain --out` writes, with its chart that adds the pieces up."""

from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from chessworth.pages.boards import RED_BLUE
from chessworth.pages.html.page import renderer
from chessworth.pages.html.pictures import save_picture
from chessworth.studies.shapley.figures import (
    PieceShare,
    common_scale,
    shares,
    sides,
    signed,
    values_board,
)
from chessworth.studies.shapley.method.claims import Z_95
from chessworth.studies.shapley.method.explanation import Contrast, Explanation
from chessworth.studies.shapley.method.reasons import MoveReasons
from chessworth.studies.shapley.page import reasons
from chessworth.studies.shapley.page.findings import listings, summary

render = renderer(__file__)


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


def _values(result: Explanation | Contrast) -> Markup:
    apart = []
    if isinstance(result, Contrast):
        both = result.first, result.second
        apart = [
            values_board(explanation, name, common_scale(*both))
            for explanation, name in zip(both, sides(result), strict=True)
        ]
    return render(
        "values.html",
        fen=result.first.fen if isinstance(result, Contrast) else result.fen,
        summary=summary(result),
        board=values_board(result),
        waterfall=waterfall(result),
        apart=apart,
        listings=listings(result),
    )


def draw(result: Explanation | Contrast | MoveReasons, path: Path) -> None:
    """Write a page, or the main boards alone if the path ends in .svg."""
    title, body, boards = "What each piece is worth", Markup(), []
    if isinstance(result, Explanation | Contrast):
        body, boards = _values(result), [values_board(result)]
    if isinstance(result, MoveReasons):
        title = f"{result.move}, explained"
        body = render("move.html", found=result, reasons=reasons, values=body)
        boards.insert(0, reasons.reasons_board(result))
    elif isinstance(result, Contrast):
        title = "Two evaluators, piece by piece"
    save_picture(path, title, body, boards)
