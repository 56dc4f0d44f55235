"""The fairy study's part of the report."""

from collections.abc import Mapping

import polars as pl

from chessworth.pages.html.page import Section, renderer
from chessworth.studies.fairy.figures import article_boards
from chessworth.studies.fairy.method.article import ENGINE_VALUES, MULLER_VALUES, TOTALS
from chessworth.studies.fairy.method.pieces import BUILT_IN
from chessworth.studies.fairy.method.survey import FairySurvey
from chessworth.studies.fairy.page.charts import crosses, spread_chart, value_chart
from chessworth.studies.fairy.page.findings import card, claims, findings, ranked

METHODS = {
    "played": "Played",
    "left_out": "Left out",
    "calibrated": "Calibrated",
    "published": "Published",
    "article": "Article's own",
}
TERMS = {
    "total": "Point of the published total",
    "moves": "Move or capture available",
    "control": "Square attacked",
    "forward": "Square attacked ahead of the piece",
    "two_moves": "Square within two moves",
    "moves²": "Unit of the moves, squared",
}

render = renderer(__file__)


def _against(
    found: FairySurvey, source: str, reference: Mapping[str, float]
) -> tuple[list[str], list[list[str]]]:
    values, errors = found.values, found.errors(reference)
    methods = [method for method in METHODS if method in errors]
    rows = [
        [name, f"{value:.2f}", *(f"{values[method][name]:.2f}" for method in methods)]
        for name, value in reference.items()
    ]
    rows.append(["Error", "", *(f"{errors[method]:.2f}" for method in methods)])
    return ["Piece", source, *(METHODS[method] for method in methods)], rows


def fairy_section(found: FairySurvey, played: pl.DataFrame) -> Section:
    """`played` is the table of shipped values."""
    values, by_play = found.values, ranked(found.played)
    chart = value_chart(by_play, "Played")
    for method, symbol in (("calibrated", "diamond-open"), ("published", "x-thin-open")):
        chart.add_trace(crosses({n: values[method][n] for n in by_play}, METHODS[method], symbol))
    body = render(
        "survey.html",
        found=found,
        played=played,
        value_chart=chart,
        value_rows=[
            [
                name,
                value.shown(".2f"),
                found.calibrated[name].shown(".2f"),
                f"{values['published'][name]:.2f}",
                BUILT_IN[name],
            ]
            for name, value in by_play.items()
        ],
        outside=[
            _against(found, "Muller", MULLER_VALUES),
            _against(found, "Fairy-Stockfish", ENGINE_VALUES),
        ],
        weight_rows=[[TERMS[term], f"{weight:.4f}"] for term, weight in found.fit.weights.items()],
        boards=article_boards().values(),
        total_rows=[
            [name, f"{found.totals[name]:g}", total, f"{found.totals[name] - total:g}"]
            for name, total in TOTALS.items()
        ],
        spread_chart=spread_chart(found.spread, values["article"]),
    )
    summary = card(found, int(played["games"].sum()))
    return Section(
        "Fairy pieces", findings(found), body, claims(found), summary, render("intro.html")
    )
