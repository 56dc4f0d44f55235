"""HTML built from strings, for the pages that have no template."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from chessworth.pages.charts import chart_json


def join(parts: Iterable[str]) -> Markup:
    return Markup("\n").join(parts)


def heading(text: str) -> Markup:
    return Markup("<h3>{}</h3>").format(text)


def paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def bullets(items: Iterable[str]) -> Markup:
    return Markup("<ul>{}</ul>").format(join(Markup("<li>{}</li>").format(item) for item in items))


def folded(summary: str, body: Markup) -> Markup:
    return Markup("<details><summary>{}</summary>{}</details>").format(summary, body)


def side_by_side(figures: Iterable[Markup]) -> Markup:
    """As many columns as fit; one on a phone."""
    cells = join(Markup("<div>{}</div>").format(figure) for figure in figures)
    return Markup('<div class="grid">{}</div>').format(cells)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> Markup:
    """A table that scrolls when it is too wide. All but the first `left` columns align right."""

    def line(tag: str, cells: Sequence[object]) -> Markup:
        return Markup("<tr>{}</tr>").format(
            Markup().join(
                Markup(f"<{tag}{' class=number' * (index >= left)}>{{}}</{tag}>").format(cell)
                for index, cell in enumerate(cells)
            )
        )

    return Markup(
        '<div class="scroll" tabindex="0"><table><thead>{}</thead><tbody>{}</tbody></table></div>'
    ).format(line("th", header), join(line("td", row) for row in rows))


def data_block(value: Any) -> Markup:
    """Plain JSON data, or JSON text, for a script to read; no text in it can end the element."""
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return Markup('<script type="application/json">' + text.replace("<", "\\u003c") + "</script>")


def script(path: Path) -> Markup:
    """One of our own scripts, inline."""
    return Markup(f"<script>{path.read_text(encoding='utf-8')}</script>")


def chart(figure: Any, caption: str, height: int = 360) -> Markup:
    return Markup(
        '<figure><div class="chart" role="img" aria-label="{0}" style="height:{1}px"></div>{2}'
        "<figcaption>{0}</figcaption></figure>"
    ).format(caption, height, data_block(chart_json(figure, height)))
