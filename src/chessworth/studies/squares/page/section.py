"""The square study's section of the report, and the page of a user's own games.

Both hold the explorer, which shows every table of a study on one board.
"""

from typing import Any

import plotly.graph_objects as go
import polars as pl
from markupsafe import Markup

from chessworth.board.position import PIECE_NAMES, SQUARE_NAMES
from chessworth.pages import boards
from chessworth.pages.html.page import Section, renderer
from chessworth.search.shipped.named import load_table
from chessworth.studies.squares.method.labels import are_alike
from chessworth.studies.squares.method.ratings import ALL, PIECES
from chessworth.studies.squares.method.sample import COLOURS, PHASES
from chessworth.studies.squares.method.scores import Metrics
from chessworth.studies.squares.method.study import CorpusStudy
from chessworth.studies.squares.method.tables import BIN_CENTRES, ValueTables
from chessworth.studies.squares.page import findings as words

render = renderer(__file__)

QUOTED_VALUES = {
    "Classical": (1, 3, 3, 5, 9),
    "Quoted: from game results": (1, 3, 3.3, 4.6, 8.9),
    "Quoted: a Lichess study": (1, 3.16, 3.28, 4.93, 9.82),
}
"""Pawn, knight, bishop, rook and queen: the classical set, and two that Gupta and others quote."""

_COLUMNS = ("value", "low", "high", "games", "enough_games", "key", "histogram", "possible")
_DIFFERENCES = ("difference", "difference_low", "difference_high", "beyond_noise")


def _corpus_data(corpus: ValueTables, columns: tuple[str, ...]) -> dict[str, Any]:
    """Its `boards` are by "method/phase/colour/piece", with each column from a1 to h8."""
    if corpus.zones:
        columns = (*columns, "zone")
    values = corpus.values.with_columns(pl.col(pl.Float64).round(4), pl.col(pl.Boolean).cast(int))
    values = values.sort(pl.col("square").cast(pl.Enum(SQUARE_NAMES)), maintain_order=True)
    key = pl.concat_str("method", "phase", "colour", "piece", separator="/")
    rows = values.group_by(board=key).agg(*columns, pl.col("base").first()).sort("board")
    return {"name": corpus.name, "boards": rows.rows_by_key("board", named=True, unique=True)}


def _tuned_data() -> dict[str, list[list[float]]]:
    """By phase: the package's table for White's six pieces. All phases is the mean of the two."""
    table = load_table("tuned")
    shares = {"all": 0.5, "middlegame": 1, "endgame": 0}
    return {phase: table.blended(share).round(3).tolist() for phase, share in shares.items()}


def _explorer(reference: ValueTables, other: CorpusStudy | None, first_view: str) -> Markup:
    """`other` has been compared with the reference."""
    data = {
        "bins": BIN_CENTRES.tolist(),
        "colours": {"grey": boards.GREY, "scale": boards.DIVERGING},
        "tuned": _tuned_data(),
        "reference": _corpus_data(reference, _COLUMNS),
    }
    views = {"reference": reference.name}
    if other:
        corpus = other.tables
        data["other"] = _corpus_data(corpus, _COLUMNS + _DIFFERENCES)
        data["tested"] = are_alike(corpus.source, reference.source)
        views["alone"] = f"{corpus.name}, fitted alone"
        views["rescaled"] = f"{corpus.name}, on the scale of {reference.name}"
        views["difference"] = f"{corpus.name} minus {reference.name}"

    methods = {key: f"{name} ({key})" for key, name in words.METHOD_NAMES.items()}
    methods["tuned"] = "The package's table (tuned)"
    controls = [
        ("piece", "Piece", {name: name for name in PIECE_NAMES}, "knight"),
        ("colour", "Colour", {name: name for name in COLOURS}, "white"),
        ("method", "Method", methods, "adjusted"),
        ("phase", "Phase", {name: name for name in PHASES}, "all"),
        ("corpus", "Games", views, first_view),
        ("unit", "Unit", {"pawns": "pawns", "win": "win probability"}, "pawns"),
    ]
    return render("explorer.html", controls=controls, data=data)


def _rating_chart(by_rating: pl.DataFrame | None) -> go.Figure | None:
    if by_rating is None or by_rating["rating"].n_unique() < 3:
        return None
    figure = go.Figure(layout={"xaxis_title": "Rating", "yaxis_title": "Elo"})
    for piece in PIECES:
        rows = by_rating.filter(pl.col("rating") != ALL, piece=piece)
        figure.add_scatter(
            x=rows["rating"].to_list(),
            y=rows["elo"].round(1).to_list(),
            error_y={"array": (rows["elo_high"] - rows["elo"]).round(1).to_list()},
            name=piece,
        )
    return figure.update_yaxes(rangemode="tozero")


def _body(
    study: CorpusStudy,
    reference: ValueTables,
    other: CorpusStudy | None,
    metrics: Metrics,
    *,
    scored_on: str,
    first_view: str,
) -> Markup:
    return render(
        "squares.html",
        study=study,
        corpora=[reference, other.tables] if other else [reference],
        explorer=_explorer(reference, other, first_view),
        differences=words.marked(other.tables).to_dicts() if other else [],
        rating_chart=_rating_chart(study.by_rating),
        metrics=metrics,
        scored_on=scored_on,
        pieces=PIECES,
        quoted=QUOTED_VALUES,
        words=words,
    )


def report_section(masters: CorpusStudy, player: CorpusStudy | None, metrics: Metrics) -> Section:
    """A claim's verdict is that of the adjusted method."""
    reference = masters.tables
    sentences = words.findings(masters, metrics)
    if player:
        sentences += words.comparison_findings(player, reference)
    return Section(
        "Square values",
        sentences,
        _body(
            masters, reference, player, metrics, scored_on="on test games", first_view="reference"
        ),
        words.claims(masters.maxims),
        card=words.card(masters),
        intro=render("intro.html"),
    )


def own_section(own: CorpusStudy, reference: ValueTables, origin: str, metrics: Metrics) -> Section:
    """The page of a user's games, beside the reference, whose `origin` it states.

    One player's piece values are unsure, so for a player the comparison comes first.
    """
    alone, compared = words.findings(own, metrics), words.comparison_findings(own, reference)
    sentences = compared + alone if own.one_player else alone + compared
    if own.tables.zones:
        sentences.append(
            f"With {own.tables.games:,} games, each piece's squares are pooled into nine zones."
        )
    sentences.append(words.reference_finding(reference, origin))

    tested = are_alike(own.tables.source, reference.source)
    body = _body(
        own,
        reference,
        own,
        metrics,
        scored_on="by five-fold cross-validation over games",
        first_view="difference" if own.one_player and tested else "alone",
    )
    return Section(f"Square values: {own.tables.name}", sentences, body, intro=render("intro.html"))
