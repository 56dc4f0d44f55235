"""The square study's section of the report, and the page of a user's own games."""

from collections.abc import Sequence

import plotly.graph_objects as go
import polars as pl
from markupsafe import Markup

from chessworth.pages.html.page import Section, renderer
from chessworth.studies.squares.method.maxims import verdict
from chessworth.studies.squares.method.ratings import ALL, PIECES
from chessworth.studies.squares.method.scores import Metrics
from chessworth.studies.squares.method.study import QUOTED_VALUES, CorpusStudy
from chessworth.studies.squares.method.survey import Survey
from chessworth.studies.squares.page import findings as words
from chessworth.studies.squares.page.explorer import explorer

render = renderer(__file__)


def _rating_chart(by_rating: pl.DataFrame | None) -> go.Figure | None:
    if by_rating is None or by_rating["rating"].n_unique() < 3:
        return None
    figure = go.Figure(layout={"xaxis_title": "Rating", "yaxis_title": "Elo"})
    for piece in PIECES:
        rows = by_rating.filter(pl.col("rating") != ALL, piece=piece)
        margins = {"array": (rows["elo_high"] - rows["elo"]).round(1).to_list()}
        figure.add_scatter(
            x=rows["rating"].to_list(),
            y=rows["elo"].round(1).to_list(),
            error_y=margins,
            name=piece,
        )
    return figure.update_yaxes(rangemode="tozero")


def _body(
    study: CorpusStudy,
    reference: Survey,
    other: CorpusStudy | None,
    metrics: Metrics,
    scored_on: str,
) -> Markup:
    corpora: Sequence[Survey] = [reference, *([other.survey] if other else [])]
    return render(
        "squares.html",
        study=study,
        corpora=corpora,
        explorer=explorer(reference, other, start_on_other=study is other),
        differences=words.marked(other.survey).to_dicts() if other else [],
        rating_chart=_rating_chart(study.by_rating),
        metrics=metrics,
        scored_on=scored_on,
        pieces=PIECES,
        quoted=QUOTED_VALUES,
        words=words,
        verdict=verdict,
    )


def report_section(masters: CorpusStudy, player: CorpusStudy | None, metrics: Metrics) -> Section:
    """A claim's verdict is that of the adjusted method."""
    sentences = words.findings(masters, metrics)
    sentences += words.comparison_findings(player, masters.survey) if player else []
    body = _body(masters, masters.survey, player, metrics, "on test games")
    claims, card = words.claims(masters.maxims), words.card(masters)
    return Section("Square values", sentences, body, claims, card, render("intro.html"))


def own_section(own: CorpusStudy, reference: Survey, metrics: Metrics) -> Section:
    """The page of a user's games, beside the reference."""
    parts = [words.comparison_findings(own, reference), words.findings(own, metrics)]
    sentences = [sentence for part in parts[:: 1 if own.one_player else -1] for sentence in part]
    if own.survey.zones:
        sentences.append(
            f"With {own.survey.games:,} games, each piece's squares are pooled into nine zones."
        )
    body = _body(own, reference, own, metrics, "by five-fold cross-validation over games")
    return Section(f"Square values: {own.survey.name}", sentences, body, intro=render("intro.html"))
