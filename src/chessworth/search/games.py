"""Whole games between two searchers."""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import checkers, load, occupancy, store, whites_turn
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
def play_game(
    white: Searcher,
    black: Searcher,
    start: Positions,
    clock: int,
    seed: int,
    moves: NDArray[np.uint16],
) -> tuple[float, int, int, int, int]:
    """Play from `start[0]` to the end by the rules, with draws claimed, and fill in `moves`.

    Returns White's points, the index in ENDINGS, the plies, and White's and Black's nodes.
    """
    row, plies, white_nodes, black_nodes = load(start, 0), 0, 0, 0
    for s in (white, black):
        s["history"][:FIFTY_MOVES] = 0
        s["killers"][:] = 0
    while True:
        whites = whites_turn(row)
        s = white if whites else black
        store(white["history"], clock, row)
        store(black["history"], clock, row)
        points = 0.5
        if generate(row, s["moves"][0]) == 0:
            points, ending = (1.0 - whites, 0) if checkers(row, whites) else (0.5, 1)
        elif is_dead(row):
            ending = 2
        elif repetitions(s, row, clock, clock) >= 2:
            ending = 3
        else:
            ending = 4 if clock >= FIFTY_MOVES else -1
        if ending >= 0:
            return points, ending, plies, white_nodes, black_nodes

        s["root"], s["nodes"], s["best"] = clock, 0, 0
        s["salt"] = mix(mix(np.uint64(seed)) + np.uint64(plies))
        for depth in range(1, s["max_depth"] + 1):
            if abs(search(s, row, depth)) >= MATE - depth:
                break
            if s["nodes"] > s["max_nodes"]:
                break
        white_nodes += s["nodes"] * whites
        black_nodes += s["nodes"] * (not whites)

        before, row = row, play(row, s["best"])
        captured = popcount(occupancy(row)) < popcount(occupancy(before))
        clock = 0 if captured or row[PAWNS] != before[PAWNS] else clock + 1
        moves[plies] = s["best"]
        plies += 1
