"""The study of one corpus, alone or against a reference. It trains no net."""

from dataclasses import dataclass

import polars as pl

from chessworth.board.position import KINGS, PIECE_NAMES
from chessworth.compute.progress import warn
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.studies.squares.method.compare import compared
from chessworth.studies.squares.method.maxims import Finding, check_maxims
from chessworth.studies.squares.method.sample import Sample
from chessworth.studies.squares.method.survey import Survey, piece_weights, survey
from chessworth.studies.squares.settings import Squares

QUOTED_VALUES = {
    "Classical": (1, 3, 3, 5, 9),
    "Quoted: from game results": (1, 3, 3.3, 4.6, 8.9),
    "Quoted: a Lichess study": (1, 3.16, 3.28, 4.93, 9.82),
}
"""Pawn, knight, bishop, rook and queen: the classical set, and the two that the paper quotes."""


@dataclass(frozen=True)
class CorpusStudy:
    survey: Survey
    piece_values: dict[str, dict[str, Interval]]
    """By method and piece: its mean value over the squares where it stood."""
    maxims: list[Finding]
    """Empty when squares are pooled into zones, since most maxims are about single squares."""
    advantage: Interval | None
    """The mean label from the player's side; None without a player, or with one game."""


def study(
    sample: Sample, name: str, source: str, settings: Squares, reference: Survey | None = None
) -> CorpusStudy:
    """All that the tables say about `sample`, whose labels come from `source`."""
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
        if doubt := label_warning(values, reference):
            warn(doubt)
    maxims = [] if zones else check_maxims(sample, tables, settings)
    return CorpusStudy(values, piece_values, maxims, advantage)


def label_warning(corpus: Survey, reference: Survey) -> str | None:
    if corpus.source == reference.source:
        return None
    return (
        f"The labels of {corpus.name} ({corpus.source}) and of {reference.name} "
        f"({reference.source}) have different sources, so a difference may come from the labels "
        "and not from the play."
    )


def values_table(corpora: list[Survey]) -> pl.DataFrame:
    """The rows of values.csv."""
    return pl.concat(corpus.published() for corpus in corpora).drop("histogram")
