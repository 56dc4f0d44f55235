"""Tune a table by play, with a natural actor-critic (Peters and Schaal, 2008).

Among moves that the table finds about equal, chance chooses. So each choice is a randomised
experiment, free of the reasons for which a piece stands on a square. If a game then goes better
than the table foresaw, the squares of the chosen line gain on those of the line passed over.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.signal import lfilter

from chessworth.board.attacks import Row, load, store, whites_turn
from chessworth.board.bits import mix
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.position import KINGS, Positions
from chessworth.board.walks import random_below
from chessworth.compute.executors import run_shards
from chessworth.compute.kernels import kernel
from chessworth.compute.progress import progress
from chessworth.search.alphabeta import (
    MATE,
    PAWN,
    Searcher,
    blend,
    negamax,
    phase_of,
    search,
    searcher,
    table_sum,
)
from chessworth.search.book.openings import book
from chessworth.search.match import LONGEST_GAME, START, clock_after, ending_of
from chessworth.search.table import REACHABLE, PieceSquareTable, middlegame_share, placements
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

MARGIN = PAWN // 10
"""A move is a candidate if it scores within this of the best."""
DECIDED = 12 * PAWN
"""From such a score on, only the best moves are."""

TURN = np.dtype(
    [
        ("move", np.uint16),
        ("pawns", np.float64),  # its score, for White
        ("chosen", np.bool_),  # whether chance chose it; then the next field is filled in
        ("leaves", np.uint64, (2, 8)),  # the ends of its line, and of another candidate's
    ],
    align=True,
)


class Choices(NamedTuple):
    leaves: Positions
    """Shape (n, 2, 8): the ends of the line chosen, and of one passed over."""
    expected: Floats
    """The result for White that the score of the chosen line foretold."""
    advantage: Floats
    """How much better the game then went for White."""


@kernel
def _leaf(s: Searcher, row: Row, depth: int) -> Row:
    """The end of the principal variation, whose evaluation is the score of `row`."""
    while True:
        s["best"] = 0
        search(s, row, depth)
        if not s["best"]:
            return row
        row, depth = play(row, s["best"]), depth - 1


@kernel
def explore(
    s: Searcher,
    scratch: Searcher,
    start: Positions,
    opening: NDArray[np.uint16],
    seed: int,
    turns: NDArray[Any],
) -> tuple[float, int]:
    """Play a game after `opening`, and fill in `turns`, of type TURN. Both searchers are alike.

    Returns White's points, and the number of turns.
    """
    moves, scores = np.empty(MAX_MOVES, np.uint16), np.empty(MAX_MOVES, np.int64)
    row, state, depth = load(start, 0), mix(np.uint64(seed)), s["max_depth"] - 1
    clock, one, infinity = int(np.int64(0)), int(np.int64(1)), int(np.int64(MATE))
    for ply in range(len(opening) + len(turns)):
        store(s["history"], clock, row)
        white, ending = whites_turn(row), ending_of(s, row, clock)
        if ending >= 0:
            break
        if ply < len(opening):
            after = play(row, opening[ply])
            row, clock = after, clock_after(row, after, clock)
            continue

        # A shallower search's choice goes first, so that most other moves fail low quickly.
        s["root"], s["best"] = clock, 0
        for shallower in range(1, depth + 1):
            search(s, row, shallower)
        count, best = generate(row, moves), -infinity
        first = np.argmax(moves[:count] == s["best"])
        moves[0], moves[first] = moves[first], moves[0]
        for index in range(count):
            after = play(row, moves[index])
            total, ticks = table_sum(s, after), clock_after(row, after, clock)
            scores[index] = -negamax(s, after, total, ticks, depth, one, -infinity, MARGIN - best)
            best = max(best, scores[index])

        undecided, sign = abs(best) < DECIDED, 1 if white else -1
        candidates = np.flatnonzero(scores[:count] > best - (MARGIN if undecided else 1))
        state, pick = random_below(state, len(candidates))
        turn = turns[ply - len(opening)]
        turn["move"] = moves[candidates[pick]]
        turn["pawns"] = sign * scores[candidates[pick]] / PAWN
        turn["chosen"] = undecided and len(candidates) > 1
        if turn["chosen"]:
            state, skip = random_below(state, len(candidates) - 1)
            for which in range(2):
                index = candidates[(pick + which * (1 + skip)) % len(candidates)]
                leaf = _leaf(scratch, play(row, moves[index]), depth)
                store(turn["leaves"], which, leaf)
                # A draw by rule owes nothing to the table.
                turn["chosen"] &= blend(table_sum(s, leaf), phase_of(leaf)) == sign * scores[index]
        after = play(row, turn["move"])
        row, clock = after, clock_after(row, after, clock)
    return 0.5 if ending else 1.0 - white, ply - len(opening)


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
