"""A full-width minimax search over any evaluator, a whole level of the move graph at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.attacks import load, store
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.notation import to_fens
from chessworth.board.position import Positions, distinct, white_to_move
from chessworth.board.walks import is_dead
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import kernel
from chessworth.compute.progress import progress
from chessworth.evaluators.protocol import Evaluation, Evaluator, mate_pawns
from chessworth.evaluators.rules import RuledEvaluator, scores_by_rule, with_rules

MAX_PLIES = 32
MAX_POSITIONS = 2_000_000
"""The largest tree below one position: about half a minute for a net."""
MAX_ENGINE_POSITIONS = 50_000
"""The same for an evaluator that searches at every leaf."""
BATCH = 100_000
"""Positions of one level that are held at a time, which bounds the memory at any depth."""

# The columns of a search's values, all from White's side, in the order in which they decide.
_SCORE, _MATE, _PAWNS = range(3)
_MATE_NOW = MAX_PLIES + 1
"""In the column `_MATE`, which is 1 less for each ply to a forced mate, and 0 without one."""


@kernel
def tree_sizes(positions: Positions, plies: int, limit: int) -> NDArray[np.int64]:
    """The lines of 1 to `plies` moves from each position, up to the first with over `limit`."""
    sizes = np.zeros(len(positions), np.int64)
    line = np.empty((plies + 1, 8), np.uint64)
    moves, left = np.empty((plies + 1, MAX_MOVES), np.uint16), np.zeros(plies + 1, np.int64)
    for index in range(len(positions) if plies else 0):
        row, ply = load(positions, index), 0
        while ply >= 0:
            store(line, ply, row)
            count = 0 if is_dead(row) else generate(row, moves[ply])
            sizes[index] += count
            if sizes[index] > limit:
                return sizes
            left[ply] = count if ply + 1 < plies else 0
            while ply >= 0 and left[ply] == 0:
                ply -= 1
            if ply >= 0:
                left[ply] -= 1
                row = play(load(line, ply), moves[ply, left[ply]])
                ply += 1
    return sizes


@kernel
def best_children(parents: NDArray[np.int64], merits: NDArray[np.float64]) -> NDArray[np.int64]:
    """For the parents 0, 1, 2 and so on, the child whose row of `merits` is the greatest."""
    best = np.full(parents[-1] + 1 if len(parents) else 0, -1)
    for child, parent in enumerate(parents):
        rival, column = best[parent], 0
        if rival >= 0:
            while column + 1 < merits.shape[1] and merits[child, column] == merits[rival, column]:
                column += 1
        if rival < 0 or merits[child, column] > merits[rival, column]:
            best[parent] = child
    return best


def _batches(sizes: NDArray[np.integer]) -> Iterator[NDArray[np.intp]]:
    """Runs of indices whose sizes add up to about BATCH."""
    ends = np.flatnonzero(np.diff(np.cumsum(sizes) // BATCH)) + 1
    return (rows for rows in np.split(np.arange(len(sizes)), ends) if len(rows))


class Lookahead(RuledEvaluator):
    """Gives a position the minimax value of `evaluator` over every line of `plies` moves.

    A position stays unknown if its value hangs on one that `evaluator` leaves unknown.
    """

    def __init__(self, evaluator: Evaluator, plies: int) -> None:
        if not 0 <= plies <= MAX_PLIES:
            raise ChessworthError(f"Look ahead by 0 to {MAX_PLIES} plies, not by {plies}.")
        self.evaluator = with_rules(evaluator)
        self.plies = plies
        self.name = f"{evaluator.name}, {plies} {'ply' if plies == 1 else 'plies'} ahead"

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        """Raises ChessworthError, before any search, if a position's tree is too large."""
        playable = np.flatnonzero(rules.playable(positions))
        values, moves = np.full((len(positions), 3), np.nan), np.zeros(len(positions), np.uint16)
        sizes = self._sizes(positions[playable])
        with progress("Looking ahead", len(playable)) as advance:
            for rows in (playable[batch] for batch in _batches(sizes)):
                values[rows], moves[rows] = self._search(positions[rows], self.plies)
                advance(len(rows))
        score, pawns = values[:, _SCORE].copy(), values[:, _PAWNS].copy()
        mates = np.abs(values[:, _MATE]) > 0
        plies_to_mate = _MATE_NOW - np.abs(values[mates, _MATE])
        mate = np.full(len(positions), np.nan)
        mate[mates] = np.sign(values[mates, _MATE]) * ((plies_to_mate + 1) // 2)
        pawns[mates] = mate_pawns(mate[mates])
        return Evaluation(score, pawns, moves, mate)

    def _sizes(self, positions: Positions) -> NDArray[np.int64]:
        limit = MAX_ENGINE_POSITIONS if self.evaluator.searches else MAX_POSITIONS
        sizes = tree_sizes(positions, self.plies, limit)
        if len(large := positions[sizes > limit]):
            fits = next(n for n in range(self.plies) if tree_sizes(large, n + 1, limit)[0] > limit)
            raise ChessworthError(
                f"Looking {self.plies} plies ahead from {to_fens(large)[0]} would visit over "
                f"{limit:,} positions. That position allows {fits} at most."
            )
        return sizes

    def _search(
        self, positions: Positions, plies: int
    ) -> tuple[NDArray[np.float64], NDArray[np.uint16]]:
        """Each position's row of values, and its best move."""
        by_rule, signs = scores_by_rule(positions), np.where(white_to_move(positions), 1, -1)
        over = ~np.isnan(by_rule)
        values, best_moves = np.zeros((len(positions), 3)), np.zeros(len(positions), np.uint16)
        if plies == 0 and not over.all():
            found = self.evaluator.evaluate_unfinished(positions[~over])
            values[~over, _SCORE], values[~over, _PAWNS] = found.score, found.pawns
            best_moves[~over] = found.best_move
        values[over, _SCORE] = 0.5 + signs[over] * (by_rule[over] - 0.5)
        values[over, _MATE] = -_MATE_NOW * signs[over] * (by_rule[over] == 0)

        inner = np.flatnonzero(~over & (plies > 0))
        for rows in (inner[batch] for batch in _batches(rules.degree(positions[inner]))):
            parents, moves, children = rules.children(positions[rows])
            unique, inverse = distinct(children)
            below = self._search(unique, plies - 1)[0][inverse]
            merits = np.nan_to_num(below * signs[rows][parents, None], nan=-np.inf)
            best = best_children(parents, merits)
            values[rows], best_moves[rows] = below[best], moves[best]
            values[rows, _MATE] -= np.sign(values[rows, _MATE])
            # A sure win needs no other move's value.
            sure = values[rows, _SCORE] == (signs[rows] > 0)
            unknown = rows[(np.bincount(parents, np.isnan(below[:, _SCORE])) > 0) & ~sure]
            values[unknown], best_moves[unknown] = (np.nan, 0, np.nan), 0
        return values, best_moves
