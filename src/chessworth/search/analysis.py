"""Search one python-chess board, a ply deeper each time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import chess
import numpy as np

from chessworth.board.notation import from_boards, to_move
from chessworth.search.alphabeta import FIFTY_MOVES, MATE, MAX_PLY, PAWN, Searcher, search


class Iteration(NamedTuple):
    """From the side to move."""

    depth: int
    move: chess.Move
    score: int
    nodes: int
    """In this iteration and those before it."""

    @property
    def pawns(self) -> float:
        return self.score / PAWN

    @property
    def mate(self) -> int | None:
        """Moves to mate, negative for the side that is mated."""
        plies = MATE - abs(self.score)
        return int(np.sign(self.score)) * ((plies + 1) // 2) if plies <= MAX_PLY else None


def deepen(s: Searcher, board: chess.Board, only: Sequence[chess.Move] = ()) -> Iterator[Iteration]:
    """Each iteration up to the searcher's limits; none if there is no legal move.

    The board's moves so far count for repetitions. With `only`, the others are not tried. An
    iteration that is cut short gives its move, with the depth and score of the one before.
    """
    if not any(board.legal_moves):
        return
    clock = min(board.halfmove_clock, FIFTY_MOVES)
    s["root"], s["nodes"], s["best"], s["history"] = clock, 0, 0, 0
    earlier = board.copy(stack=clock)
    for back in range(1, len(earlier.move_stack) + 1):
        earlier.pop()
        s["history"][clock - back] = from_boards([earlier])[0]
    s["barred"] = ~np.uint64(0) if only else 0
    for move in only:
        s["barred"][move.from_square] &= ~np.uint64(1 << move.to_square)

    row, finished, score = tuple(from_boards([board])[0]), 0, 0
    for depth in range(1, s["max_depth"] + 1):
        result = search(s, row, depth)
        if s["nodes"] <= s["max_nodes"]:
            finished, score = depth, result
        yield Iteration(finished, to_move(int(s["best"])), score, int(s["nodes"]))
        if finished < depth or abs(score) >= MATE - depth:
            return
