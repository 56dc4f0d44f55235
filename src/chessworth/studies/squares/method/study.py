"""The study of one corpus, alone or against a reference. It trains no net."""

from dataclasses import dataclass

import polars as pl

from chessworth.board.position import KINGS, PIECE_NAMES
from chessworth.compute.progress import warn
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.studies.squares.method.compare import compared
from chessworth.studies.squares.method.labels import RESULTS
from chessworth.studies.squares.method.maxims import Finding, check_maxims
from chessworth.studies.squares.method.ratings import values_by_rating
from chessworth.studies.squares.method.sample import Sample
from chessworth.studies.squares.method.survey import Survey, piece_weights, survey
from chessworth.studies.squares.settings import Squares

_STRONGER = (
    ("queen", "rook"),
    ("rook", "bishop"),
    ("rook", "knight"),
    ("bishop", "pawn"),
    ("knight", "pawn"),
)


@dataclass(frozen=True)
class CorpusStudy:
    survey: Survey
    piece_values: dict[str, dict[str, Interval]]
    """By method and piece: its mean value over the squares where it stood."""
    maxims: list[Finding]
    """Empty when squares are pooled into zones, since most maxims are about single squares."""
    advantage: Interval | None
    """The mean label from the player's side; None without a player, or with one game."""
    one_player: bool = False
    by_rating: pl.DataFrame | None = None
    """`ratings.values_by_rating`, where the labels are results."""


def study(
    sample: Sample,
    name: str,
    source: str,
    settings: Squares,
    reference: Survey | None = None,
    games: pl.DataFrame | None = None,
) -> CorpusStudy:
    """All that the tables say about `sample`, whose labels come from `source`.

    With results as labels, the ingested `games` add piece values by rating.
    """
    zones = reference is not None and sample.games < settings.zone_games
    values, tables = survey(sample, name, source, settings, zones)
    advantage = None
    if sample.side.any() and sample.games > 1:
        advantage = mean_interval(sample.side * sample.pawns, sample.group)
    piece_values = {
        method: {
            piece: table.effect(weights)
            for piece, weights in zip(
                PIECE_NAMES[:KINGS], piece_weights(table, zones), strict=False
            )
        }
        for method, table in tables.items()
    }
    if reference:
        values = compared(values, sample, reference, settings.min_games)
    maxims = [] if zones else check_maxims(sample, tables, settings)
    by_rating = None
    if source.startswith(RESULTS) and games is not None:
        by_rating = values_by_rating(sample, games)
    found = CorpusStudy(values, piece_values, maxims, advantage, bool(sample.side.any()), by_rating)
    if doubt := plausibility_warning(found):
        warn(doubt)
    return found


def plausibility_warning(study: CorpusStudy) -> str | None:
    """Names a piece that came out below one that every player knows to be weaker."""
    value = {piece: effect.value for piece, effect in study.piece_values["adjusted"].items()}
    if value["pawn"] <= 0:
        oddity = f"a pawn comes out at {value['pawn']:.1f}"
    elif wrong := [pair for pair in _STRONGER if value[pair[0]] <= value[pair[1]]]:
        high, low = wrong[0]
        oddity = f"a {high} ({value[high]:.1f}) comes out below a {low} ({value[low]:.1f})"
    else:
        return None
    return (
        f"The piece values of {study.survey.name} are implausible: {oddity}. The games are too few "
        "or too one-sided to separate the pieces, so do not rely on this table."
    )


def values_table(corpora: list[Survey]) -> pl.DataFrame:
    """The rows of values.csv."""
    return pl.concat(corpus.published() for corpus in corpora).drop("histogram")
