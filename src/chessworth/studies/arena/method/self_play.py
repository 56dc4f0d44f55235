"""Tune a table by play, with a natural actor-critic (Peters and Schaal, 2008).

Among moves that the table finds about equal, chance chooses. So each choice is a randomised
experiment, free of the reasons for which a piece stands on a square. If a game then goes better
than the table foresaw, the squares of the chosen line gain on those of the line passed over.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.signal import lfilter

from chessworth.board.position import KINGS, Positions
from chessworth.compute.executors import run_shards
from chessworth.compute.progress import progress
from chessworth.search.alphabeta import searcher
from chessworth.search.book.openings import book
from chessworth.search.exploring import TURN, explore
from chessworth.search.games import LONGEST_GAME
from chessworth.search.table import REACHABLE, PieceSquareTable, middlegame_share, placements
from chessworth.studies.arena.method.match import START
from chessworth.studies.arena.method.scores import Floats
from chessworth.studies.arena.settings import SelfPlay

GAMES_A_ROUND, SHARD = 2000, 25
SCALE = 5.5
"""A lead of x pawns foretells a result of tanh(x / SCALE), where a win is 1 and a loss -1."""
LAMBDA = 0.96
"""Of TD(λ): the share of a surprise that is credited to the ply before."""

BASE_SPREAD = (0.4, 0.8, 0.8, 1.2, 2.0, 0.0)
"""The prior of a round's change, in pawns: to each piece's base value,"""
AREA_SPREAD, AREA_RADIUS = 0.08, 2.5
"""to an area of the board,"""
SQUARE_SPREAD = 0.015
"""and to one square."""
WINGS, PHASES = 0.7, 0.2
"""The correlation of changes on the two wings, and in the two phases."""


class Choices(NamedTuple):
    leaves: Positions
    """Shape (n, 2, 8): the ends of the line chosen, and of one passed over."""
    expected: Floats
    """The result for White that the score of the chosen line foretold."""
    advantage: Floats
    """How much better the game then went for White."""


def advantages(expected: Floats, result: float) -> Floats:
    """Each ply's TD(λ) return, less what was expected there."""
    surprises = np.diff(expected, append=result)
    return np.asarray(lfilter([1], [1, -LAMBDA], surprises[::-1])[::-1])


def _joined(parts: list[Choices]) -> Choices:
    return Choices(*map(np.concatenate, zip(*parts, strict=True)))


def _play(table: PieceSquareTable, depth: int, seed: int, numbers: range) -> Choices:
    searchers = searcher(table, depth, None), searcher(table, depth, None)
    lines, buffer, games = book(tuning=True), np.zeros(LONGEST_GAME, TURN), []
    for number in numbers:
        line = lines[number % len(lines)].copy()
        points, count = explore(*searchers, START, line, (seed << 30) + number, buffer)
        turns = buffer[:count]
        expected, chosen = np.tanh(turns["pawns"] / SCALE), turns["chosen"]
        advantage = advantages(expected, 2 * points - 1)
        games.append(Choices(turns["leaves"][chosen], expected[chosen], advantage[chosen]))
    return _joined(games)


def _features(positions: Positions) -> sparse.csr_array:
    """Shape (n, 768), such that a product with a table's values gives its evaluations."""
    pieces, share = sparse.csr_array(placements(positions)), middlegame_share(positions)[:, None]
    return sparse.hstack([pieces * share, pieces * (1 - share)], format="csr")


def evidence(choices: Choices) -> tuple[Floats, Floats]:
    """The normal equations of a change to the table that would explain the advantages."""
    chosen, other = (_features(choices.leaves[:, which].copy()) for which in (0, 1))
    design, slopes = (chosen - other) / 2, (1 - choices.expected**2) / SCALE
    # An advantage's variance is about proportional to the slope, as in logistic regression.
    dispersion = np.square(choices.advantage).sum() / slopes.sum()
    information = (design.T @ (design * slopes[:, None])).toarray()
    return information / dispersion, design.T @ choices.advantage / dispersion


def _prior_precision() -> NDArray[np.floating]:
    rank, file = np.divmod(np.arange(64), 8)

    def near(line: NDArray[np.integer]) -> Floats:
        return np.exp(-0.5 * (np.subtract.outer(line, line) / AREA_RADIUS) ** 2)

    areas = near(rank) * (WINGS * near(np.minimum(file, 7 - file)) + (1 - WINGS) * near(file))
    board = AREA_SPREAD**2 * areas + SQUARE_SPREAD**2 * np.eye(64)
    pieces = np.kron(np.eye(6), board) + np.kron(np.diag(BASE_SPREAD) ** 2, np.ones((64, 64)))
    return np.linalg.inv(np.kron([[1, PHASES], [PHASES, 1]], pieces))


def tune_by_play(table: PieceSquareTable, settings: SelfPlay, seed: int) -> PieceSquareTable:
    """Each round ends with a Newton step. Only the book's openings for tuning are played."""
    prior, known = _prior_precision(), np.zeros(1)
    rounds = np.array_split(np.arange(settings.games), -(-settings.games // GAMES_A_ROUND))
    with progress(f"Tuning by play at depth {settings.depth}", settings.games) as advance:
        for number, games in enumerate(rounds, 1):
            shards = [range(start, min(start + SHARD, games[-1] + 1)) for start in games[::SHARD]]
            task, played = functools.partial(_play, table, settings.depth, seed), {}
            for index, choices in run_shards(task, shards):
                played[index] = choices
                advance(len(shards[index]))
            information, gradient = evidence(_joined([played[i] for i in range(len(shards))]))
            # Earlier rounds fade, as they tried another table. So steps shrink as 3 / rounds.
            known = known * number / (number + 2) + information
            values = table.values + np.linalg.solve(known + prior, gradient).reshape(2, 6, 64)
            values[:, KINGS] -= values[:, KINGS].mean(axis=1, keepdims=True)
            table = PieceSquareTable(table.name, values.round(3) * REACHABLE)
    return table
