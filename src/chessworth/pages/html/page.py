"""Render Jinja templates into pages that need no network, and into sections of the report.

Every template is autoescaped, and has the macros of macros.html as `ui`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import jinja2
from markupsafe import Markup

from chessworth.pages.boards import DARK, LIGHT, PIECE_DRAWINGS
from chessworth.pages.charts import chart_json

Verdict = Literal["supported", "contradicted", "undecided"]


def verdict_of(holds: bool | None) -> Verdict:
    """None stands for a question that the numbers leave open."""
    return "undecided" if holds is None else "supported" if holds else "contradicted"


def listed(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


@dataclass(frozen=True)
class Claim:
    """A paper's claim in our words, what this run found, and a verdict computed from it."""

    paper: str
    claim: str
    found: str
    verdict: Verdict


@dataclass(frozen=True)
class Card:
    """A study in a player's words, for the top of the report. It uses no term of statistics."""

    question: str
    answer: str
    """Computed from the numbers, and claiming no more than their intervals."""
    certainty: str
    """How sure the answer is."""
    picture: Markup
    """One SVG, legible at 320 pixels wide."""


@dataclass(frozen=True)
class Section:
    """One study's part of the report."""

    title: str
    findings: list[str]
    """Sentences computed from the numbers."""
    html: Markup
    """The body, with headings from h3 down."""
    claims: list[Claim] = field(default_factory=list)
    card: Card | None = None
    intro: Markup = field(default_factory=Markup)
    """What stands before the findings: the paper, cited, and the terms that they use."""
    pages: Mapping[Path, str] = field(default_factory=dict)
    """Whole pages that the report stage writes besides."""

    @property
    def body(self) -> Markup:
        return _render("section.html", section=self)


def renderer(module_file: str) -> Callable[..., Markup]:
    """`render(name, **values)`, for the templates beside a module and the shared ones."""
    loader = jinja2.FileSystemLoader([Path(module_file).parent, Path(__file__).parent])
    templates = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters["shown"] = format  # {{ mse | shown(".3f") }}
    templates.globals["asset"] = lambda name: Markup(loader.get_source(templates, name)[0])
    templates.globals["chart_json"] = chart_json

    def render(name: str, /, **values: Any) -> Markup:
        if "ui" not in templates.globals:
            templates.globals["ui"] = templates.get_template("macros.html").module
        return Markup(templates.get_template(name).render(values))

    return render


_render = renderer(__file__)


def page(title: str, body: Markup) -> str:
    """A whole page. The scripts for boards and for charts are embedded once, where needed."""
    if 'class="board live"' in body:
        body = _render("board.html", drawings=PIECE_DRAWINGS, light=LIGHT, dark=DARK) + body
    plotly = None
    if 'class="chart"' in body:
        from plotly.offline import get_plotlyjs

        plotly = Markup(get_plotlyjs())
    return str(_render("page.html", title=title, body=body, plotly=plotly))


@dataclass(frozen=True)
class Provenance:
    facts: Mapping[str, str]
    """Such as the engine, by label. A commit or a time would change the page on every run."""
    datasets: Mapping[str, tuple[int, str]]
    """Rows and MD5 hash, by path."""
    params: str


def report_page(sections: Mapping[str, Section], provenance: Provenance) -> str:
    """A card for each study, then its section, the papers' claims, and provenance."""
    claims = [claim for section in sections.values() for claim in section.claims]
    body = _render("report.html", sections=sections, claims=claims, provenance=provenance)
    return page("What chess pieces, squares and positions are worth", body)
