"""The square explorer: every table of a study on one board, with no library and no network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup

from chessworth.board.position import PIECE_NAMES, SQUARE_NAMES
from chessworth.pages import boards
from chessworth.pages.html.strings import data_block, join, script
from chessworth.studies.squares.method.sample import COLOURS, PHASES
from chessworth.studies.squares.method.survey import BIN_CENTRES, Survey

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


def _select(name: str, label: str, options: Mapping[str, str], chosen: str) -> Markup:
    items = (
        Markup('<option value="{}"{}>{}</option>').format(key, " selected" * (key == chosen), text)
        for key, text in options.items()
    )
    return Markup('<label>{}<select name="{}">{}</select></label>').format(label, name, join(items))


def explorer(corpora: Sequence[Survey], shown: int = 0) -> Markup:
    """The first corpus is the reference, and the others have been compared with it."""
    views = {str(index): corpus.name for index, corpus in enumerate(corpora)}
    for index, corpus in enumerate(corpora[1:], 1):
        views[f"{index}-difference"] = f"{corpus.name} against {corpora[0].name}"
    controls = [
        _select("piece", "Piece", {name: name for name in PIECE_NAMES}, "knight"),
        _select("colour", "Colour", {name: name for name in COLOURS}, "white"),
        _select("method", "Method", {name: name for name in ("adjusted", "paper")}, "adjusted"),
        _select("phase", "Phase", {name: name for name in PHASES}, "all"),
        _select("corpus", "Games", views, str(shown)),
        _select("unit", "Unit", {"pawns": "pawns", "win": "win probability"}, "pawns"),
    ]
    data = {
        "bins": BIN_CENTRES.tolist(),
        "colours": {
            "light": boards.LIGHT,
            "dark": boards.DARK,
            "grey": boards.GREY,
            "scale": boards.DIVERGING,
        },
        "corpora": [
            {"name": corpus.name, "boards": _boards(corpus, compared=index > 0)}
            for index, corpus in enumerate(corpora)
        ],
    }
    return Markup((Path(__file__).with_name("explorer.html")).read_text(encoding="utf-8")).format(
        style=Markup((Path(__file__).with_name("explorer.css")).read_text(encoding="utf-8")),
        controls=join(controls),
        data=data_block(data),
        script=script(Path(__file__).with_name("explorer.js")),
    )
