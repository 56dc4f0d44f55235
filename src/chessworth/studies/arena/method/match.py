"""Matches between two players of the same search."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import from_boards
from chessworth.compute.progress import note
from chessworth.learning.intervals import Interval
from chessworth.search.alphabeta import Searcher, searcher
from chessworth.search.book.openings import Lines
from chessworth.search.games import LONGEST_GAME, play_game
from chessworth.search.pairs import elo_interval, play_pairs
from chessworth.search.table import MATERIAL, PieceSquareTable
from chessworth.studies.arena.method.terms import attach, compiled

START = from_boards([chess.Board()])


@dataclass(frozen=True)
class Contestant:
    """A table, with a term or none, and the limits of its search for each move."""

    table: PieceSquareTable
    depth: int | None = None
    nodes: int | None = None
    term: str | None = None
    weights: NDArray[np.float64] | None = None

    @property
    def name(self) -> str:
        return f"{self.table.name}+{self.term}" if self.term else self.table.name

    @contextmanager
    def searcher(self) -> Iterator[Searcher]:
        record = searcher(self.table, self.depth, self.nodes)
        context = None if self.weights is None else attach(record, str(self.term), self.weights)
        yield record
        del context


@dataclass(frozen=True)
class PlayedGame:
    white_points: float
    ending: int
    """An index in `search.games.ENDINGS`."""
    moves: NDArray[np.uint16]
    """From the usual start, the opening included."""


@dataclass(frozen=True)
class MatchResult:
    """A match from the first player's side. `low` to `high` is the 95% interval of `elo`."""

    first: str
    second: str
    elo: float
    low: float
    high: float
    games: int
    wins: int
    draws: int
    losses: int
    depth: int | None
    nodes: int | None
    """The first player's limit for a move."""

    @property
    def interval(self) -> Interval:
        return Interval(self.elo, self.low, self.high)

    @property
    def limits(self) -> str:
        limits = {"depth {}": self.depth, "{:,} nodes a move": self.nodes}
        return " and ".join(text.format(limit) for text, limit in limits.items() if limit)


def play_openings(
    first: Contestant, second: Contestant, lines: Lines, seed: int, pairs: range
) -> list[PlayedGame]:
    """Two games from each of some `lines`. The first player has White in the first of them."""
    games, moves = [], np.empty(LONGEST_GAME, np.uint16)
    with first.searcher() as one, second.searcher() as other:
        for pair in pairs:
            line, ties = lines[pair].copy(), (seed << 16) + pair
            for white, black in ((one, other), (other, one)):
                points, ending, plies = play_game(white, black, START, line, ties, moves)
                games.append(PlayedGame(points, ending, moves[:plies].copy()))
    return games


def first_players_points(games: list[PlayedGame]) -> NDArray[np.float64]:
    """Shape (pairs, 2)."""
    return np.abs([0, 1] - np.reshape([game.white_points for game in games], (-1, 2)))


@functools.cache
def _compile(*terms: str) -> None:
    """Play one quick game, and say so if that has to wait for the compiler."""
    what = " with ".join(["the search", *terms])
    notice = threading.Timer(2, note, [f"Compiling {what}, which happens only once."])
    notice.start()
    try:
        for term in terms:
            compiled(term)
        quick = Contestant(MATERIAL, depth=1)
        play_openings(quick, quick, np.zeros((1, 0), np.uint16), 0, range(1))
    finally:
        notice.cancel()


def play_match(
    first: Contestant, second: Contestant, lines: Lines, seed: int
) -> tuple[MatchResult, list[PlayedGame]]:
    """Play each opening with both colours. `seed` breaks ties between moves of equal score."""
    _compile(*sorted({side.term for side in (first, second) if side.term}))
    task = functools.partial(play_openings, first, second, lines, seed)
    quick = (first.depth or 9) <= 3 and "influence" not in (first.term, second.term)
    title = f"{first.name} against {second.name}"
    shards = play_pairs(task, len(lines), title, shard=16 if quick else 1)
    games = [game for shard in shards for game in shard]
    points = first_players_points(games)
    wins, draws, losses = (int((points == each).sum()) for each in (1, 0.5, 0))
    counts = len(games), wins, draws, losses
    limits = first.depth, first.nodes
    return MatchResult(first.name, second.name, *elo_interval(points), *counts, *limits), games
