"""Pictures of explanations: red favours White and blue favours Black."""

from typing import NamedTuple

import chess
import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from chessworth.pages.boards import RED_BLUE, Cell, Scale, board_svg
from chessworth.pages.html.page import page
from chessworth.pages.html.strings import chart, heading, join, paragraph, side_by_side, table
from chessworth.studies.shapley.method.claims import Z_95
from chessworth.studies.shapley.method.contrast import Contrast
from chessworth.studies.shapley.method.explanation import Explanation
from chessworth.studies.shapley.page.findings import (
    change_label,
    listings,
    piece_label,
    sides,
    signed,
    summary,
)


class _Step(NamedTuple):
    square: str
    label: str
    value: float
    stderr: float


def _steps(result: Explanation | Contrast) -> list[_Step]:
    if isinstance(result, Contrast):
        return [_Step(c.square, change_label(c), c.change, c.stderr) for c in result.changes]
    return [
        _Step(p.square, piece_label(p.piece, p.square), p.value, p.stderr) for p in result.pieces
    ]


def _scale(*results: Explanation | Contrast) -> Scale:
    largest = max((abs(step.value) for result in results for step in _steps(result)), default=0)
    limit = np.ceil(max(largest, 0.01) * 100) / 100
    return Scale(-limit, limit, "← for Black · expected score · for White →", RED_BLUE)


def values_board(
    result: Explanation | Contrast, title: str = "", scale: Scale | None = None
) -> Markup:
    """The board with each piece's value; for a contrast, the first board with the changes."""
    scale = scale or _scale(result)
    cells = {
        chess.parse_square(step.square): Cell(
            scale.colour(step.value), signed(step.value), f"{step.label}: {signed(step.value)}"
        )
        for step in _steps(result)
    }
    if isinstance(result, Contrast):
        board = chess.Board(result.first.fen)
        usual = f"Change with {result.move}" if result.move else " to ".join(sides(result))
    else:
        board = chess.Board(result.fen)
        usual = f"Shapley values, {'White' if board.turn else 'Black'} to move"
    return board_svg(cells, title or usual, board=board, scale=scale)


def waterfall(result: Explanation | Contrast) -> Markup:
    """From the base to the value, or from one value to the other, a piece at a time."""
    if isinstance(result, Contrast):
        start, end, what = result.first.value, result.second.value, "change in value"
    else:
        start, end, what = result.base, result.value, "value"
    steps = _steps(result)
    values = np.array([step.value for step in steps])
    errors = [round(Z_95 * step.stderr, 4) for step in steps]
    bars = go.Bar(
        orientation="h",
        y=[step.label for step in steps],
        x=values.round(4).tolist(),
        base=(start + values.cumsum() - values).round(4).tolist(),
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
    caption = (
        f"Each piece's {what}, added up from {start:.3f} (dotted) to {end:.3f} (solid)."
        + " Whiskers are 95% intervals." * any(errors)
    )
    return chart(figure, caption, max(320, 100 + 19 * len(steps)))


def _pictures(result: Explanation | Contrast) -> Markup:
    pictures = side_by_side([values_board(result), waterfall(result)])
    if isinstance(result, Explanation):
        return pictures
    both = result.first, result.second
    boards = [
        values_board(explanation, name, _scale(*both))
        for explanation, name in zip(both, sides(result), strict=True)
    ]
    return pictures + side_by_side(boards)


def explanation_page(result: Explanation | Contrast) -> str:
    if isinstance(result, Explanation):
        title, fen = "What each piece is worth", result.fen
    else:
        title = f"What {result.move} changes" if result.move else "Two evaluators, piece by piece"
        fen = result.first.fen
    parts = [Markup("<p><code>{}</code></p>").format(fen), paragraph(" ".join(summary(result)))]
    parts.append(_pictures(result))
    for listing in listings(result):
        parts += [heading(listing.title), paragraph(listing.note)]
        parts.append(table(listing.header, listing.rows))
    return page(title, join(parts))
