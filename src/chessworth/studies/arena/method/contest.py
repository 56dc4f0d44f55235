"""The arena's matches: each table against PeSTO, and a table with each term against itself."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from chessworth.learning.intervals import Interval
from chessworth.search.analysis import Term
from chessworth.search.book.openings import openings
from chessworth.search.match import Contestant, MatchResult, play_match
from chessworth.search.table import PieceSquareTable
from chessworth.studies.arena.method.scores import table_mse
from chessworth.studies.arena.settings import MatchSettings, TermMatches

FITTED = "fitted"
"""The name of the table that a run makes. `tuned` is the package's."""


@dataclass(frozen=True)
class Standing:
    name: str
    match: MatchResult | None
    """Against the anchor; None for the anchor itself."""
    mse: Mapping[str, Interval]
    """For each set of labels."""

    @property
    def elo(self) -> Interval:
        return self.match.interval if self.match else Interval(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class TermTrial:
    equal_depth: MatchResult
    equal_time: MatchResult
    assumed_cost: float
    """A node's time with the term, over that without."""
    measured_cost: float | None = None
    """Only in results that earlier releases stored. A timing would differ in every run."""


def rank_tables(
    tables: Sequence[PieceSquareTable],
    anchor: PieceSquareTable,
    labels: Mapping[str, pl.DataFrame],
    settings: MatchSettings,
) -> list[Standing]:
    """The tables and the anchor, strongest first. All play the same openings."""
    lines, limits = openings(settings.games // 2, settings.seed), (settings.depth, settings.nodes)
    standings = []
    for table in (*tables, anchor):
        sides = Contestant(table, *limits), Contestant(anchor, *limits)
        match = None if table is anchor else play_match(*sides, lines, settings.seed)[0]
        errors = {name: table_mse(table, rows) for name, rows in labels.items()}
        standings.append(Standing(table.name, match, errors))
    return sorted(standings, key=lambda standing: -standing.elo.value)


def try_term(table: PieceSquareTable, term: Term, settings: TermMatches, seed: int) -> TermTrial:
    """Time is counted in nodes, at the settings' `cost`, so that the games repeat exactly."""
    lines = openings(settings.games // 2, seed)

    def play(with_term: Contestant, bare: Contestant) -> MatchResult:
        return play_match(with_term, bare, lines, seed)[0]

    depth, nodes = settings.depth, settings.nodes
    fewer = math.ceil(nodes / settings.cost)
    return TermTrial(
        equal_depth=play(Contestant(table, depth, term=term), Contestant(table, depth)),
        equal_time=play(Contestant(table, nodes=fewer, term=term), Contestant(table, nodes=nodes)),
        assumed_cost=settings.cost,
    )
