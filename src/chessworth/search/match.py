"""Matches between two evaluators, which get the same search."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import Row, checkers, load, occupancy, store, whites_turn
from chessworth.board.bits import mix, popcount
from chessworth.board.movegen import generate, play
from chessworth.board.notation import from_boards
from chessworth.board.position import PAWNS
from chessworth.board.walks import is_dead
from chessworth.compute.kernels import kernel
from chessworth.evaluators.protocol import Evaluator
from chessworth.learning.intervals import Interval
from chessworth.search.alphabeta import FIFTY_MOVES, Searcher, begin, deepen, repetitions
from chessworth.search.analysis import Search, Term, compiling, evaluate_leaves, is_compiled
from chessworth.search.book.openings import Lines
from chessworth.search.pairs import Sprt, elo_interval, pentanomial, played_pairs

START = from_boards([chess.Board()])
LONGEST_GAME = 12_800
"""More plies than the fifty-move rule allows."""
ENDINGS = ("checkmate", "stalemate", "insufficient material", "repetition", "fifty moves")

_GAME = np.dtype(
    [
        ("position", np.uint64, (1, 8)),
        ("clock", np.int64),  # of the fifty-move rule
        ("seed", np.uint64),  # breaks ties between moves
        ("book_plies", np.int64),  # so many of `moves` are given beforehand
        ("plies", np.int64),
        ("thinking", np.bool_),  # whether the search for the next move has begun
        ("ending", np.int64),
        ("moves", np.uint16, LONGEST_GAME),
    ],
    align=True,
)


@dataclass(frozen=True)
class Contestant:
    """An evaluator, with a term or none, and the limits of its search for each move.

    A table or an nnue net is evaluated inside the compiled search. Any other static evaluator is
    asked for the leaves of many games at a time, from several threads.
    """

    evaluator: Evaluator
    depth: int | None = None
    nodes: int | None = None
    movetime: float | None = None
    """In milliseconds."""
    term: Term | None = None

    @property
    def name(self) -> str:
        return self.evaluator.name + (f"+{self.term.name}" if self.term else "")

    def search(self) -> Search:
        seconds = None if self.movetime is None else self.movetime / 1000
        return Search(self.evaluator, self.depth, self.nodes, seconds, self.term)


@dataclass(frozen=True)
class PlayedGame:
    white_points: float
    ending: int
    """An index in ENDINGS."""
    moves: NDArray[np.uint16]
    """From the standard start, the opening included."""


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
    movetime: float | None = None
    """Likewise, in milliseconds."""
    pentanomial: tuple[int, ...] = ()
    """How many pairs of games gave the first player 0, 0.5, 1, 1.5 and 2 points."""
    llr: float | None = None
    """The log-likelihood ratio of an SPRT, if there was one."""
    decision: Literal["H0", "H1"] | None = None
    """The hypothesis that it accepted, if it did before the games ran out."""

    @property
    def interval(self) -> Interval:
        return Interval(self.elo, self.low, self.high)

    @property
    def limits(self) -> str:
        limits = {
            "depth {}": self.depth,
            "{:,} nodes a move": self.nodes,
            "{:,g} ms a move": self.movetime,
        }
        return " and ".join(text.format(limit) for text, limit in limits.items() if limit)


@kernel
def ending_of(s: Searcher, row: Row, clock: int) -> int:
    """The index in ENDINGS, or -1 while the game goes on. Draws are claimed at once."""
    if generate(row, s["moves"][0]) == 0:
        return 0 if checkers(row, whites_turn(row)) else 1
    if is_dead(row):
        return 2
    if repetitions(s, row, clock, clock) >= 2:
        return 3
    return 4 if clock >= FIFTY_MOVES else -1


@kernel
def clock_after(row: Row, after: Row, clock: int) -> int:
    """The fifty-move clock, once a move has led from `row` to `after`."""
    captured = popcount(occupancy(after)) < popcount(occupancy(row))
    return 0 if captured or row[PAWNS] != after[PAWNS] else clock + 1


@kernel
def _play_on(white: Searcher, black: Searcher, game: Any) -> int:
    """Play a record of _GAME until it ends or a search has to guess. Returns the plies so far."""
    while True:
        row, clock, plies = load(game["position"], 0), game["clock"], game["plies"]
        s = white if whites_turn(row) else black
        if not game["thinking"]:
            store(white["history"], clock, row)
            store(black["history"], clock, row)
            game["ending"] = ending_of(s, row, clock)
            if game["ending"] >= 0:
                return int(plies)
            begin(s, clock)
            s["salt"] = mix(mix(game["seed"]) + np.uint64(plies))
            game["thinking"] = True

        if plies >= game["book_plies"]:
            while not deepen(s, row):
                if s["guesses"]:
                    return int(plies)
            game["moves"][plies] = s["best"]

        after = play(row, game["moves"][plies])
        store(game["position"], 0, after)
        game["clock"], game["plies"] = clock_after(row, after, clock), plies + 1
        game["thinking"] = False


class _Game:
    """A game that is being played."""

    def __init__(self, white: Contestant, black: Contestant, line: Lines, seed: int) -> None:
        self.sides = white.search(), black.search()
        self.record = np.zeros(1, _GAME)[0]
        self.record["position"], self.record["seed"] = START, seed
        self.record["moves"][: len(line)] = line
        self.record["book_plies"] = len(line)
        self._plies = 0

    def play_on(self) -> Search | None:
        """The side that waits for its leaves to be evaluated, or None once the game is over."""
        white, black = self.sides
        while (plies := _play_on(white.record, black.record, self.record)) != self._plies:
            self._plies = plies
            self.sides[plies % 2].forget_leaves()  # they were another move's
        return self.sides[plies % 2] if self.record["thinking"] else None

    def played(self) -> PlayedGame:
        ending = int(self.record["ending"])
        white_points = 0.5 if ending else float(self._plies % 2)
        return PlayedGame(white_points, ending, self.record["moves"][: self._plies].copy())


class _Pairs:
    """The task that plays some of a match's pairs. It can be stopped from another thread."""

    def __init__(self, first: Contestant, second: Contestant, lines: Lines, seed: int) -> None:
        self.first, self.second, self.lines, self.seed = first, second, lines, seed
        self._running: set[_Game] = set()
        self._stopped = False

    @property
    def batched(self) -> bool:
        """Whether games are played side by side. On the clock they would take each other's time."""
        sides = self.first, self.second
        compiled = all(is_compiled(side.evaluator) for side in sides)
        return not (compiled or any(side.movetime for side in sides))

    def stop(self) -> None:
        self._stopped = True
        for game in self._running.copy():
            for side in game.sides:
                side.abandon()

    def __call__(self, pairs: range) -> list[PlayedGame]:
        """Two games from each opening. The first player has White in the first of them."""
        games = (
            _Game(white, black, self.lines[pair], (self.seed << 16) + pair)
            for pair in pairs
            for white, black in ((self.first, self.second), (self.second, self.first))
        )
        groups = [list(games)] if self.batched else ([game] for game in games)
        return [played for group in groups for played in self._play_together(group)]

    def _play_together(self, games: list[_Game]) -> list[PlayedGame]:
        self._running.update(games)
        going = games
        while going and not self._stopped:
            waiting = {game: side for game in going if (side := game.play_on())}
            by_evaluator: dict[int, list[Search]] = {}
            for side in waiting.values():
                by_evaluator.setdefault(id(side.evaluator), []).append(side)
            for sides in by_evaluator.values():
                evaluate_leaves(sides)
            going = list(waiting)
        self._running.difference_update(games)
        return [game.played() for game in games]


def first_players_points(games: list[PlayedGame]) -> NDArray[np.float64]:
    """Shape (pairs, 2)."""
    return np.abs([0, 1] - np.reshape([game.white_points for game in games], (-1, 2)))


def _warm_up(first: Contestant, second: Contestant) -> None:
    """Compile on this thread, where Ctrl-C can stop it, and before any clock runs."""
    with compiling():
        for side in (first, second):
            quick = Contestant(side.evaluator, depth=1, term=side.term)
            if waiting := _Game(quick, quick, np.zeros(0, np.uint16), 0).play_on():
                evaluate_leaves([waiting])


def play_match(
    first: Contestant, second: Contestant, lines: Lines, seed: int, sprt: Sprt | None = None
) -> tuple[MatchResult, list[PlayedGame]]:
    """Play each opening with both colours, or as many as `sprt` needs to decide.

    `seed` breaks ties between moves of equal score. Unless a side plays on the clock, the same
    arguments give the same games.
    """
    _warm_up(first, second)
    task = _Pairs(first, second, lines, seed)
    quick = (first.depth or 9) <= 3 and not (first.term or second.term)
    title = f"{first.name} against {second.name}"
    shards = played_pairs(task, len(lines), title, shard=16 if quick or task.batched else 1)
    games: list[PlayedGame] = []
    try:
        with closing(shards):
            for shard in shards:
                games += shard
                if sprt and (pairs := sprt.follow(first_players_points(shard))):
                    del games[2 * pairs :]
                    break
    finally:
        task.stop()

    points = first_players_points(games)
    wins, draws, losses = (int((points == each).sum()) for each in (1, 0.5, 0))
    result = MatchResult(
        first.name,
        second.name,
        *elo_interval(points),
        games=len(games),
        wins=wins,
        draws=draws,
        losses=losses,
        depth=first.depth,
        nodes=first.nodes,
        movetime=first.movetime,
        pentanomial=tuple(pentanomial(points).tolist()),
        llr=sprt.llr if sprt else None,
        decision=sprt.decision if sprt else None,
    )
    return result, games
