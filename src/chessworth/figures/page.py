"""Self-contained HTML pages, and the sections that stages hand to the report.

HTML is `Markup`. Build it with `Markup("<p>{}</p>").format(text)`, which escapes the text.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from markupsafe import Markup

from chessworth.compute.atomic import write_json

ASSETS = Path(__file__).parent / "assets"

Verdict = Literal["supported", "contradicted", "undecided"]


def verdict_of(holds: bool | None) -> Verdict:
    """None stands for a question that the numbers leave open."""
    return "undecided" if holds is None else "supported" if holds else "contradicted"


@dataclass(frozen=True)
class Claim:
    """A paper's claim in our words, what this run found, and a verdict computed from it."""

    paper: str
    claim: str
    found: str
    verdict: Verdict


@dataclass(frozen=True)
class Section:
    """One study's part of the report."""

    title: str
    findings: list[str]
    """Plain sentences computed from the numbers. The report opens with the first."""
    html: Markup
    """The body, with headings from h3 down."""
    claims: list[Claim] = field(default_factory=list)

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_text(encoding="utf-8"))
        claims = [Claim(**claim) for claim in saved["claims"]]
        return cls(saved["title"], saved["findings"], Markup(saved["html"]), claims)

    @property
    def body(self) -> Markup:
        return bullets(self.findings) + self.html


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


def page(title: str, body: Markup) -> str:
    """A whole page that needs no network. Plotly's script is embedded once, if a chart needs it."""
    charts = Markup()
    if 'class="chart"' in body:
        from plotly.offline import get_plotlyjs

        charts = Markup(f"<script>{get_plotlyjs()}</script>") + script(ASSETS / "charts.js")
    return Markup(
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<link rel="icon" href="data:,"><title>{title}</title><style>{style}</style></head>\n'
        "<body><main><h1>{title}</h1>\n{body}\n</main>{charts}</body></html>\n"
    ).format(
        title=title,
        style=Markup((ASSETS / "page.css").read_text(encoding="utf-8")),
        body=body,
        charts=charts,
    )
