"""Chessboards as SVG, with a1 dark and at the bottom left. They need no script and no browser."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import chess
import chess.svg
import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

SQUARE, LEFT, TOP = 48, 18, 26
LIGHT, DARK, GREY = "#ece6da", "#a39884", "#d2d2d2"

# From Cynthia Brewer's ColorBrewer schemes that are safe with colour blindness.
DIVERGING = ("#b35806", "#f1a340", "#fee0b6", "#f7f7f7", "#d1e5f0", "#67a9cf", "#2166ac")
RED_BLUE = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")
SEQUENTIAL = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b")

PIECE_DRAWINGS = {
    symbol: Markup(re.sub(r' (id|class)="[^"]*"', "", drawing))
    for symbol, drawing in chess.svg.PIECES.items()
}
"""By FEN letter, 45 units wide, and without ids, so that a page may hold each many times."""


@dataclass(frozen=True)
class Scale:
    """Evenly spaced colours from `low` to `high`; values beyond get the colour at the end."""

    low: float
    high: float
    unit: str
    colours: Sequence[str] = DIVERGING

    def colour(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        stops = np.linspace(0, 1, len(self.colours))
        channels = np.array([list(bytes.fromhex(colour[1:])) for colour in self.colours]).T
        return "#" + bytes(round(np.interp(share, stops, channel)) for channel in channels).hex()


@dataclass(frozen=True)
class Cell:
    """What is drawn on a square, over the chequering and under any piece."""

    fill: str | None = None
    text: str = ""
    hover: str = ""
    marked: bool = False
    faint: bool = False


def _text(x: float, y: float, text: str, size: float, extra: str = "") -> Markup:
    return Markup(f'<text x="{x:g}" y="{y:g}" font-size="{size:g}" {extra}>{{}}</text>').format(
        text
    )


def _is_dark(colour: str) -> bool:
    red, green, blue = bytes.fromhex(colour[1:])
    return 0.299 * red + 0.587 * green + 0.114 * blue < 125


def _square(square: int, cell: Cell, piece: chess.Piece | None, turn: int) -> Markup:
    rank, file = divmod(square ^ turn, 8)
    ground = LIGHT if (file + rank) % 2 else DARK
    parts = [Markup(f'<rect width="{SQUARE}" height="{SQUARE}" fill="{ground}"/>')]
    if cell.hover:
        parts.insert(0, Markup("<title>{}</title>").format(cell.hover))
    if cell.fill or cell.marked:
        tile = Markup('<rect x="4" y="4" width="40" height="40" rx="5" fill="{}"{}/>')
        edge = Markup(' stroke="#000" stroke-width="2.5"') if cell.marked else ""
        parts.append(tile.format(cell.fill or "none", edge))
    if piece:
        drawing = PIECE_DRAWINGS[piece.symbol()]
        place = "translate(9 3) scale(.667)" if cell.text else "translate(1.5 1.5)"
        parts.append(Markup(f'<g transform="{place}">{drawing}</g>'))
    if cell.text:
        ink = "#666" if cell.faint else "#fff" if _is_dark(cell.fill or ground) else "#111"
        size = min(10.5 if piece else 15, 64 / len(cell.text))
        parts.append(_text(24, 42 if piece else 29, cell.text, size, f'fill="{ink}"'))
    return Markup('<g data-square="{}" transform="translate({} {})">{}</g>').format(
        chess.square_name(square),
        LEFT + file * SQUARE,
        TOP + (7 - rank) * SQUARE,
        Markup().join(parts),
    )


def _arrow(start: int, end: int, colour: str) -> Markup:
    """It stops short of both centres, so that what stands there can still be read."""
    files, ranks = end % 8 - start % 8, end // 8 - start // 8
    tip = SQUARE * math.hypot(files, ranks) - 11
    return Markup(
        '<path class="arrow" d="M13 -2.5H{0:.0f}v-5.5L{1:.0f} 0L{0:.0f} 8v-5.5H13z" fill="{2}" '
        'opacity=".8" stroke="#fff" pointer-events="none" '
        'transform="translate({3:g} {4:g}) rotate({5:.1f})"/>'
    ).format(
        tip - 13,
        tip,
        colour,
        LEFT + (start % 8 + 0.5) * SQUARE,
        TOP + (7.5 - start // 8) * SQUARE,
        math.degrees(math.atan2(-ranks, files)),
    )


def _legend(scale: Scale, y: int) -> Markup:
    steps, width = 32, 8 * SQUARE
    bands = "".join(
        f'<rect x="{LEFT + step * width // steps}" y="{y}" width="{width // steps}" height="10" '
        f'fill="{scale.colour(value)}" shape-rendering="crispEdges"/>'
        for step, value in enumerate(np.linspace(scale.low, scale.high, steps))
    )
    return (
        Markup(bands)
        + _text(LEFT, y + 24, f"{scale.low:.3g}", 12, 'text-anchor="start"')
        + _text(LEFT + width / 2, y + 24, scale.unit, 12)
        + _text(LEFT + width, y + 24, f"{scale.high:.3g}", 12, 'text-anchor="end"')
    )


def board_svg(
    cells: Mapping[int, Cell],
    title: str,
    *,
    board: chess.BaseBoard | None = None,
    scale: Scale | None = None,
    arrows: Sequence[tuple[int, int, str]] = (),
    flipped: bool = False,
) -> Markup:
    """A board with `cells` by square (a1 is 0), the pieces of `board` and a legend for `scale`.

    An arrow is two squares and a colour. `flipped` puts Black at the bottom. The result works
    inline, and as a file of its own.
    """
    turn = 63 if flipped else 0  # a square's number XOR 63 is the opposite square's
    bottom = TOP + 8 * SQUARE
    width, height = LEFT + 8 * SQUARE + 6, bottom + (54 if scale else 20)
    size = min(15, 660 / max(len(title), 1))
    parts = [_text(LEFT + 4 * SQUARE, 17, title, size, 'font-weight="600"')]
    for square in chess.SQUARES:
        piece = board.piece_at(square) if board else None
        parts.append(_square(square, cells.get(square, Cell()), piece, turn))
    parts += [_arrow(start ^ turn, end ^ turn, colour) for start, end, colour in arrows]
    for index in range(8):
        middle = ((index ^ turn % 8) + 0.5) * SQUARE
        parts.append(_text(LEFT + middle, bottom + 14, chess.FILE_NAMES[index], 12))
        parts.append(_text(LEFT / 2, bottom - middle + 4, chess.RANK_NAMES[index], 12))
    if scale:
        parts.append(_legend(scale, bottom + 24))
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" class="board" role="img" aria-label="{0}" '
        'width="{1}" height="{2}" viewBox="0 0 {1} {2}" font-family="system-ui, sans-serif" '
        'text-anchor="middle"><rect width="{1}" height="{2}" fill="#fff"/>{3}</svg>'
    ).format(title, width, height, Markup().join(parts))


def heatmap_svg(
    values: NDArray[np.floating],
    title: str,
    scale: Scale,
    *,
    number_format: str = ".2f",
    hover: Sequence[str] | None = None,
    greyed: Collection[int] = (),
    marked: Collection[int] = (),
    plain: Collection[int] = (),
    board: chess.BaseBoard | None = None,
) -> Markup:
    """64 values as coloured tiles. A NaN leaves its square blank, unless it is `greyed`."""
    cells = {}
    for square, value in enumerate(values):
        grey, text = square in greyed, "" if np.isnan(value) else format(value, number_format)
        if text or grey:
            tip = hover[square] if hover else f"{chess.square_name(square)}: {text} {scale.unit}"
            fill = GREY if grey else "#ffffff" if square in plain else scale.colour(value)
            cells[square] = Cell(fill, text, tip, marked=square in marked, faint=grey)
    return board_svg(cells, title, board=board, scale=scale)
