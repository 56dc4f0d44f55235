"""A command's boards as a file: a whole page, or the boards alone in one SVG."""

import re
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.pages.html.page import page

PICTURE_SUFFIXES = (".html", ".htm", ".svg")


def _sheet(boards: Sequence[Markup]) -> Markup:
    width, height = map(int, re.findall(r'viewBox="0 0 (\d+) (\d+)"', boards[0])[0])
    columns, rows = min(len(boards), 2), (len(boards) + 1) // 2
    placed = (
        Markup('<g transform="translate({} {})">{}</g>').format(
            index % 2 * width, index // 2 * height, board
        )
        for index, board in enumerate(boards)
    )
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">'
        "{2}</svg>"
    ).format(columns * width, rows * height, Markup().join(placed))


def save_picture(path: Path, title: str, body: Markup, boards: Sequence[Markup]) -> None:
    """Write `body` if the path ends in .html, or `boards`, all of one size, if it ends in .svg."""
    suffix = path.suffix.lower()
    if suffix in (".html", ".htm"):
        write_text(path, page(title, body))
    elif suffix == ".svg" and boards:
        write_text(path, _sheet(boards))
    else:
        endings = ".html or .svg" if boards else ".html"
        raise ChessworthError(f"Cannot draw this into {path}. End the name in {endings}.")
