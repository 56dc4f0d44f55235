"""The square explorer: every table of a study on one board, with no library and no network."""

from typing import Any

import polars as pl
from markupsafe import Markup

from chessworth.board.position import PIECE_NAMES, SQUARE_NAMES
from chessworth.pages import boards
from chessworth.pages.html.page import renderer
from chessworth.search.shipped.named import load_table
from chessworth.studies.squares.method.sample import COLOURS, PHASES
from chessworth.studies.squares.method.study import CorpusStudy
from chessworth.studies.squares.method.survey import BIN_CENTRES, Survey
from chessworth.studies.squares.page.findings import METHOD_NAMES

render = renderer(__file__)

_NUMBERS = ("value", "low", "high", "games", "enough_games", "key", "zone", "histogram")
_DIFFERENCES = ("difference", "difference_low", "difference_high", "beyond_noise")


def _boards(corpus: Survey, compared: bool) -> dict[str, dict[str, Any]]:
    """By "method/phase/colour/piece": a list of 64 for each column, from a1 to h8."""
    columns = (*_NUMBERS, *_DIFFERENCES[: 4 * compared], "possible")
    values = corpus.values.with_columns(
        pl.col(pl.Float64).round(3), pl.col(pl.Boolean).cast(pl.Int8)
    ).sort(pl.col("square").cast(pl.Enum(SQUARE_NAMES)), maintain_order=True)
    grouped = values.group_by(
        board=pl.concat_str("method", "phase", "colour", "piece", separator="/")
    ).agg(*columns, pl.col("base").first())
    if not corpus.zones:
        grouped = grouped.drop("zone")
    return {row.pop("board"): row for row in grouped.sort("board").iter_rows(named=True)}


def _tuned() -> dict[str, list[list[float]]]:
    """By phase: the package's table for White's six pieces. All phases is the mean of the two."""
    table = load_table("tuned")
    shares = zip(PHASES, (0.5, 1, 0), strict=True)
    return {phase: table.blended(share).round(3).tolist() for phase, share in shares}


def explorer(reference: Survey, other: CorpusStudy | None, *, start_on_other: bool) -> Markup:
    """`other` has been compared with the reference.

    One player's piece values are too unsure to set beside the reference's. So a player's board is
    the reference's plus the difference, and only values.csv has the fit to the player alone.
    """
    corpora = [{"name": reference.name, "boards": _boards(reference, compared=False)}]
    views, start = {"0": reference.name}, "0"
    if other:
        name = other.survey.name
        corpora.append({"name": name, "boards": _boards(other.survey, compared=True)})
        views |= {} if other.one_player else {"1": f"{name}, fitted alone"}
        views["1-rescaled"] = f"{name}, on the scale of {reference.name}"
        views["1-difference"] = f"{name} minus {reference.name}"
        if start_on_other:
            start = "1-difference" if other.one_player else "1"
    methods = {key: f"{name} ({key})" for key, name in METHOD_NAMES.items()}
    methods["tuned"] = "Made for play (tuned)"
    controls = [
        ("piece", "Piece", {name: name for name in PIECE_NAMES}, "knight"),
        ("colour", "Colour", {name: name for name in COLOURS}, "white"),
        ("method", "Method", methods, "adjusted"),
        ("phase", "Phase", {name: name for name in PHASES}, "all"),
        ("corpus", "Games", views, start),
        ("unit", "Unit", {"pawns": "pawns", "win": "win probability"}, "pawns"),
    ]
    colours = {"light": boards.LIGHT, "dark": boards.DARK, "grey": boards.GREY}
    data = {
        "bins": BIN_CENTRES.tolist(),
        "colours": colours | {"scale": boards.DIVERGING},
        "corpora": corpora,
        "tuned": _tuned(),
    }
    return render("explorer.html", controls=controls, data=data)
