"""A comparison in words, and as a page."""

import chess
import plotly.graph_objects as go
from markupsafe import Markup

from chessworth.lab.compare.paired import CategoryDifference, Changes, Comparison, Disagreement
from chessworth.pages.boards import board_svg
from chessworth.pages.html.page import page, renderer

MOST_FILES = 8
CATEGORY_HEADER = ("Kind", "Difference", "Positions", "First", "Second")

_render = renderer(__file__)


def change_lines(changed: Changes) -> list[str]:
    params = [
        f"{name} {first} against {second}" for name, (first, second) in changed.params.items()
    ]
    files = changed.code[:MOST_FILES]
    if more := len(changed.code) - len(files):
        files = [*files, f"and {more} more"]
    return [
        f"Params: {'; '.join(params).replace('None', 'unset') or 'the same'}.",
        f"Code: {', '.join(files) or 'the same'}.",
        f"Data: {'different' if changed.data else 'the same'}.",
    ]


def category_row(kind: CategoryDifference) -> list[str]:
    interval = f" ({kind.low:+.4f} to {kind.high:+.4f})" if kind.low <= kind.high else ""
    difference = f"{kind.difference:+.4f}{interval}"
    return [kind.name, difference, f"{kind.positions:,}", f"{kind.first:.4f}", f"{kind.second:.4f}"]


def _chart(found: Comparison) -> go.Figure:
    rows: list[Comparison | CategoryDifference] = [found, *found.by_category]
    points = go.Scatter(
        x=[row.difference for row in rows],
        y=["all", *(kind.name for kind in found.by_category)],
        error_x={"array": [row.high - row.difference for row in rows]},
        mode="markers",
    )
    figure = go.Figure(points).add_vline(0, line_width=1)
    figure.update_xaxes(title="← first is better | second is better →")
    return figure.update_yaxes(autorange="reversed")


def _board(example: Disagreement) -> Markup:
    board = chess.Board(example.fen)
    mover = "White" if board.turn else "Black"
    return board_svg({}, f"{mover} to move", board=board)


def comparison_page(found: Comparison) -> str:
    body = _render(
        "compare.html",
        found=found,
        changes=change_lines(found.changed),
        chart=_chart(found),
        header=CATEGORY_HEADER,
        rows=[category_row(kind) for kind in found.by_category],
        examples=[(example, _board(example)) for example in found.examples],
    )
    return page(f"Two {found.study} models, compared", body)
