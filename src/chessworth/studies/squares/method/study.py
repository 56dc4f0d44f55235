"""The study of one corpus or one player, alone or against a reference. It trains no net."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from chessworth.board.position import KINGS, PIECE_NAMES
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.games.players import match_player
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.studies.squares.method.compare import compared
from chessworth.studies.squares.method.estimate import Estimate
from chessworth.studies.squares.method.labels import RESULTS
from chessworth.studies.squares.method.maxims import Finding, check_maxims
from chessworth.studies.squares.method.ratings import values_by_rating
from chessworth.studies.squares.method.sample import METHODS, Sample
from chessworth.studies.squares.method.tables import ValueTables, fit_tables, piece_weights
from chessworth.studies.squares.settings import Squares

_STRONGER = (
    ("queen", "rook"),
    ("rook", "bishop"),
    ("rook", "knight"),
    ("bishop", "pawn"),
    ("knight", "pawn"),
)


class Player(NamedTuple):
    name: str
    """The first name asked for."""
    spellings: dict[str, int]
    """The names that matched, with their games, commonest first."""
    sides: pl.DataFrame
    """`game`, and `side`: 1 where the player had White, and -1 for Black."""

    @property
    def matched(self) -> str:
        return "; ".join(f"{name} ({games:,})" for name, games in self.spellings.items())


def find_player(games: pl.DataFrame, names: Sequence[str]) -> Player:
    """Find a player in a table of games. A ChessworthError lists the candidates if that fails."""
    all_names = pl.concat([games["white"], games["black"]]).rename("name")
    commonest_first = all_names.value_counts().sort("count", "name", descending=[True, False])
    spellings = dict(commonest_first.iter_rows())
    matched = set(match_player(names, spellings))
    white, black = (pl.col(colour).is_in(matched).cast(pl.Int8) for colour in ("white", "black"))
    sides = games.select("game", side=white - black).filter(pl.col("side") != 0)
    if sides.is_empty():
        raise ChessworthError(
            f"In every game found, both White and Black match {', '.join(names)}. Name one person."
        )
    found = {name: count for name, count in spellings.items() if name in matched}
    return Player(names[0].removeprefix("="), found, sides)


@dataclass(frozen=True)
class CorpusStudy:
    tables: ValueTables
    piece_values: dict[str, dict[str, Interval]]
    """By method and piece: its mean value over the squares where it stood."""
    maxims: list[Finding]
    """Empty when squares are pooled into zones, since most maxims are about single squares."""
    advantage: Interval | None
    """The mean label from the player's side; None without a player, or with one game."""
    one_player: bool = False
    by_rating: pl.DataFrame | None = None
    """`ratings.values_by_rating`, where the labels are results."""


def _piece_values(table: Estimate, zones: bool) -> dict[str, Interval]:
    weights = piece_weights(table, zones)
    return {PIECE_NAMES[piece]: table.effect(weights[piece]) for piece in range(KINGS)}


def study(
    sample: Sample,
    name: str,
    source: str,
    settings: Squares,
    reference: ValueTables | None = None,
    games: pl.DataFrame | None = None,
) -> CorpusStudy:
    """All that the tables say about `sample`, whose labels come from `source`.

    With results as labels, the ingested `games` add piece values by rating.
    """
    zones = reference is not None and sample.games < settings.zone_games
    tables, estimates = fit_tables(sample, name, source, settings, zones)
    if reference:
        tables = compared(tables, sample, reference, settings.min_games)

    one_player = bool(sample.side.any())
    advantage = by_rating = None
    if one_player and sample.games > 1:
        advantage = mean_interval(sample.side * sample.pawns, sample.group)
    if source.startswith(RESULTS) and games is not None:
        by_rating = values_by_rating(sample, games)
    found = CorpusStudy(
        tables=tables,
        piece_values={method: _piece_values(estimates[method], zones) for method in METHODS},
        maxims=[] if zones else check_maxims(sample, estimates, settings),
        advantage=advantage,
        one_player=one_player,
        by_rating=by_rating,
    )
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
        f"The piece values of {study.tables.name} are implausible: {oddity}. The games are too few "
        "or too one-sided to separate the pieces, so do not rely on this table."
    )


def values_table(corpora: list[ValueTables]) -> pl.DataFrame:
    """The rows of values.csv."""
    return pl.concat(corpus.published() for corpus in corpora).drop("histogram")
