"""Tune a table by play, with simultaneous perturbation (SPSA).

The table plus a random variation plays a pair of games against the table minus it, and the table
moves a little towards the winner. A variation changes each piece's base value, and the scale of its
squares, in each phase.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import KINGS
from chessworth.compute.executors import run_shards
from chessworth.compute.progress import progress
from chessworth.search.book.openings import Lines, book
from chessworth.search.table import REACHABLE, PieceSquareTable
from chessworth.studies.arena.method.match import Contestant, first_players_points, play_openings
from chessworth.studies.arena.settings import SelfPlay

Floats = NDArray[np.float64]

PAIRS_A_STEP, SHARD = 128, 16
BASE_SPREAD = (0.16, 0.35, 0.35, 0.5, 1.0)
"""The size in pawns of a variation of each base value."""
SQUARE_SPREAD = 0.5
"""That of a piece's squares, as a share of their distance from its base value."""


def patterns(table: PieceSquareTable) -> Floats:
    """Shape (22, 2, 6, 64): the variations, each at its usual size."""
    found = []
    for phase, piece in np.ndindex(2, 6):
        squares = table.values[phase, piece]
        base = squares[:32][REACHABLE[piece, :32]].mean()  # on the piece's own half of the board
        boards = [np.full(64, BASE_SPREAD[piece])] if piece != KINGS else []
        for board in (*boards, SQUARE_SPREAD * (squares - base)):
            found.append(np.zeros((2, 6, 64)))
            found[-1][phase, piece] = board * REACHABLE[piece]
    return np.array(found)


def _duels(values: Floats, depth: int, shard: tuple[Floats, Lines]) -> Floats:
    """For each variation and its opening: from 1 if adding it won both games, to -1."""
    games = []
    for pair, variation in enumerate(shard[0]):
        plus, minus = (
            Contestant(PieceSquareTable("", values + sign * variation), depth) for sign in (1, -1)
        )
        games += play_openings(plus, minus, shard[1], 0, range(pair, pair + 1))
    return first_players_points(games).sum(axis=1) - 1


def _round(values: Floats, basis: Floats, settings: SelfPlay, seed: list[int]) -> Floats:
    """The step shrinks evenly to nothing."""
    random, pairs = np.random.default_rng(seed), settings.games // 2
    with progress(f"Tuning by play at depth {settings.depth}", 2 * pairs) as advance:
        for done in range(0, pairs, PAIRS_A_STEP):
            count = min(PAIRS_A_STEP, pairs - done)
            variations = np.tensordot(random.choice([-1.0, 1.0], (count, len(basis))), basis, 1)
            lines = random.choice(book(tuning=True), count, replace=False)
            shards = [
                (variations[i : i + SHARD], lines[i : i + SHARD]) for i in range(0, count, SHARD)
            ]
            results = dict(run_shards(functools.partial(_duels, values, settings.depth), shards))
            outcomes = np.concatenate([results[index] for index in range(len(shards))])
            step = settings.step * (1 - done / pairs)
            values = values + step * np.tensordot(outcomes, variations, 1)
            advance(2 * count)
    return values


def tune_by_play(
    table: PieceSquareTable, rounds: Sequence[SelfPlay], seed: int
) -> PieceSquareTable:
    """Only the book's openings for tuning are played."""
    basis, values = patterns(table), table.values
    for number, settings in enumerate(rounds):
        values = _round(values, basis, settings, [seed, number])
    return PieceSquareTable(table.name, values)
