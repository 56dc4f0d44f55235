"""Endgames that arise when both sides move at random from the initial position."""

import chess
import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.attacks import load, occupancy, store
from chessworth.board.bits import mix, popcount
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.notation import from_fens
from chessworth.board.position import PAWNS, Positions, to_frame
from chessworth.board.walks import is_dead, random_below
from chessworth.compute.kernels import kernel

KEEP_ONE_IN = 10
"""Neighbouring positions are alike, and each one kept needs walks of its own."""
_ROOM = 100
"""Positions kept of a game, at most. The fifty-move rule ends random endgames long before."""


@kernel
def _play(start: Positions, games: int, seed: int) -> tuple[NDArray[np.int64], Positions]:
    numbers, kept = np.empty(_ROOM * games, np.int64), np.empty((_ROOM * games, 8), np.uint64)
    moves, total = np.empty(MAX_MOVES, np.uint16), 0
    for game in range(games):
        row, state, clock = load(start, 0), mix(mix(np.uint64(seed)) + np.uint64(game)), 0
        limit = total + _ROOM
        while total < limit:
            pieces = popcount(occupancy(row))
            state, lot = random_below(state, KEEP_ONE_IN)
            if 3 <= pieces <= 5 and lot == 0:
                numbers[total] = game
                store(kept, total, row)
                total += 1
            count = generate(row, moves)
            if count == 0 or clock == 100 or is_dead(row):
                break
            state, choice = random_below(state, count)
            after = play(row, moves[choice])
            quiet = after[PAWNS] == row[PAWNS] and popcount(occupancy(after)) == pieces
            row, clock = after, clock + 1 if quiet else 0
    return numbers[:total], kept[:total]


def random_endgames(games: int, seed: int) -> pl.DataFrame:
    """A sample of the positions of 3 to 5 pieces, with each one's game as `group`.

    A game ends in mate, stalemate, a dead position or by the fifty-move rule.
    """
    numbers, positions = _play(from_fens([chess.STARTING_FEN]), games, seed)
    return to_frame(positions).with_columns(group=pl.Series(numbers, dtype=pl.UInt32))
