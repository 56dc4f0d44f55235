"""The multiway study's section of the report, and a graph's own page."""

from pathlib import Path

from markupsafe import Markup

from chessworth.pages.html.page import Section, page, renderer
from chessworth.studies.multiway.figures import collapsed_svg
from chessworth.studies.multiway.method.analysis import GROUPINGS, Analysis
from chessworth.studies.multiway.page import findings as words
from chessworth.studies.multiway.page.explorer import explorer

REPORT_VERTICES = 5000
"""The largest graph that the report embeds."""

render = renderer(__file__)


def _section(analysis: Analysis, drawing: Markup, pages: dict[Path, str]) -> Section:
    summary = analysis.summary
    body = render(
        "graph.html",
        drawing=drawing,
        summary=summary,
        collapsed=[collapsed_svg(analysis, by) for by in GROUPINGS],
        header=words.ALIGNMENT_HEADER,
        rows=words.alignment_rows(summary),
    )
    claims, card = words.claims(analysis), words.card(analysis)
    intro = render("intro.html", summary=summary)
    return Section("Multiway graphs", words.findings(summary), body, claims, card, intro, pages)


def multiway_page(analysis: Analysis, drawing: Markup) -> str:
    """The whole page around `drawing`, which is the analysis's `explorer`."""
    return page("Multiway graph", _section(analysis, drawing, {}).body)


def multiway_section(analysis: Analysis, seed: int, full_page: Path) -> Section:
    """A large graph's drawing is left to the file `full_page`."""
    drawing = explorer(analysis, "distance", seed)
    pages = {full_page: multiway_page(analysis, drawing)}
    if analysis.summary.vertices > REPORT_VERTICES:
        drawing = render("too_large.html", path=full_page)
    return _section(analysis, drawing, pages)
