"""The arena's matches: each table against PeSTO, and a table with each term against itself."""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from chessworth.board.notation import to_board
from chessworth.board.position import Positions
from chessworth.learning.intervals import Interval
from chessworth.search.analysis import deepen
from chessworth.search.book.openings import openings
from chessworth.search.table import PieceSquareTable
from chessworth.studies.arena.method.match import Contestant, MatchResult, play_match
from chessworth.studies.arena.method.scores import Floats, table_mse
from chessworth.studies.arena.settings import MatchSettings, TermMatches

TIMED_POSITIONS, TIMED_NODES = 12, 10_000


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
    measured_cost: float
    """A node's time with the term, over that without, on this machine."""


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


def seconds_a_node(contestant: Contestant, positions: Positions, nodes: int = TIMED_NODES) -> float:
    """The processor time of searches from each position, once the compiler has finished."""
    boards, searched = [to_board(position) for position in positions], 0
    with dataclasses.replace(contestant, depth=None, nodes=nodes).searcher() as searcher:
        next(deepen(searcher, boards[0]), None)
        started = time.thread_time()
        for board in boards:
            searched += max((found.nodes for found in deepen(searcher, board)), default=0)
    return (time.thread_time() - started) / max(searched, 1)


def try_term(
    table: PieceSquareTable,
    term: str,
    weights: Floats,
    positions: Positions,
    settings: TermMatches,
    seed: int,
) -> TermTrial:
    """Time is counted in nodes, at the settings' `cost`, so that the games repeat exactly."""
    lines = openings(settings.games // 2, seed)
    fewer = int(np.ceil(settings.nodes / settings.cost))
    deep = Contestant(table, settings.depth, None, term, weights), Contestant(table, settings.depth)
    timed = Contestant(table, None, fewer, term, weights), Contestant(table, None, settings.nodes)
    matches = [play_match(*sides, lines, seed)[0] for sides in (deep, timed)]
    slow, quick = (seconds_a_node(side, positions[:TIMED_POSITIONS]) for side in deep)
    return TermTrial(matches[0], matches[1], settings.cost, slow / quick)
