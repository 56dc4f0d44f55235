"""Self-play in which chance chooses among moves that the search finds about equal."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import Row, load, store, whites_turn
from chessworth.board.bits import mix
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.position import Positions
from chessworth.board.walks import random_below
from chessworth.compute.kernels import kernel
from chessworth.search.alphabeta import (
    MATE,
    PAWN,
    Searcher,
    blend,
    negamax,
    phase_of,
    search,
    table_sum,
)
from chessworth.search.games import clock_after, ending_of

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
        turn["move"], turn["pawns"] = (
            moves[candidates[pick]],
            sign * scores[candidates[pick]] / PAWN,
        )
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
