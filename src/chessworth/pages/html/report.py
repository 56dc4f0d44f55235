"""The report: a card for each study, then its section, the papers' claims, and provenance."""

from collections.abc import Mapping
from dataclasses import dataclass

from chessworth.pages.html.page import Section, page, renderer

TITLE = "What chess pieces, squares and positions are worth"

render = renderer(__file__)


@dataclass(frozen=True)
class Provenance:
    facts: Mapping[str, str]
    """Such as the engine, by label. A commit or a time would change the page on every run."""
    datasets: Mapping[str, tuple[int, str]]
    """Rows and MD5 hash, by path."""
    params: str


def report_page(sections: Mapping[str, Section], provenance: Provenance) -> str:
    claims = [claim for section in sections.values() for claim in section.claims]
    body = render("report.html", sections=sections, claims=claims, provenance=provenance)
    return page(TITLE, body)
