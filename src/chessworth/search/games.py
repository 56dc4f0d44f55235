"""Whole games between two searchers."""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import Row, checkers, load, occupancy, store, whites_turn
from chessworth.board.bits import mix, popcount
from chessworth.board.movegen import generate, play
from chessworth.board.position import PAWNS, Positions
from chessworth.board.walks import is_dead
from chessworth.compute.kernels import kernel
from chessworth.search.alphabeta import FIFTY_MOVES, MATE, Searcher, repetitions, search

LONGEST_GAME = 12_800
"""More plies than the fifty-move rule allows."""
ENDINGS = ("checkmate", "stalemate", "insufficient material", "repetition", "fifty moves")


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
def play_game(
    white: Searcher,
    black: Searcher,
    start: Positions,
    opening: NDArray[np.uint16],
    seed: int,
    moves: NDArray[np.uint16],
) -> tuple[float, int, int]:
    """Play `opening` from `start[0]`, then search each move to the end, and fill in `moves`.

    Returns White's points, the index in ENDINGS, and the number of plies.
    """
    row, plies, clock = load(start, 0), 0, int(np.int64(0))  # a literal would compile twice
    white["killers"][:] = 0
    black["killers"][:] = 0
    while True:
        s = white if whites_turn(row) else black
        store(white["history"], clock, row)
        store(black["history"], clock, row)
        ending = ending_of(s, row, clock)
        if ending >= 0:
            return 0.5 if ending else 1.0 - whites_turn(row), ending, plies

        if plies < len(opening):
            moves[plies] = opening[plies]
        else:
            s["root"], s["nodes"], s["best"] = clock, 0, 0
            s["salt"] = mix(mix(np.uint64(seed)) + np.uint64(plies))
            for depth in range(1, s["max_depth"] + 1):
                if abs(search(s, row, depth)) >= MATE - depth or s["nodes"] > s["max_nodes"]:
                    break
            moves[plies] = s["best"]

        after = play(row, moves[plies])
        row, clock, plies = after, clock_after(row, after, clock), plies + 1
