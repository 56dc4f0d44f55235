"""What is known of each vertex: the distance between the kings, proven mates, and scores."""

import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.attacks import load
from chessworth.board.position import KINGS, WHITE, Positions, piece_count, white_to_move
from chessworth.board.walks import is_dead
from chessworth.compute.kernels import kernel
from chessworth.evaluators.protocol import Evaluator, require
from chessworth.studies.multiway.method.graph import Graph

UNPROVEN = -1


def king_squares(positions: Positions) -> NDArray[np.int64]:
    """Shape (2, n): White's king, then Black's."""
    kings, white = positions[:, KINGS], positions[:, WHITE]
    return np.bitwise_count(np.stack([kings & white, kings & ~white]) - 1).astype(np.int64)


def king_distance(positions: Positions) -> NDArray[np.int64]:
    """Chebyshev distance: the king's steps from one to the other on an empty board."""
    ranks, files = np.divmod(king_squares(positions), 8)
    return np.maximum(abs(ranks[0] - ranks[1]), abs(files[0] - files[1]))


@kernel
def dead_draws(positions: Positions) -> NDArray[np.bool_]:
    """Where neither side has the material to give mate."""
    return np.array([is_dead(load(positions, index)) for index in range(len(positions))])


def plies_to_mate(graph: Graph) -> NDArray[np.int64]:
    """The shortest forced mate that lies inside the graph, or UNPROVEN; 0 is checkmate.

    The side to move gives mate where the number is odd, and is mated where it is even.
    """
    positions, (sources, targets) = graph.positions, graph.edges.T
    plies = np.full(len(positions), UNPROVEN)
    escapes = np.bincount(sources, minlength=len(plies))
    solved = (rules.degree(positions) == 0) & rules.in_check(positions)
    ply = 0
    while solved.any():
        plies[solved] = ply
        hits = np.bincount(sources[solved[targets]], minlength=len(plies))
        solved = (hits > 0) & (plies == UNPROVEN)
        if ply % 2:  # these moves lose, and a position is lost once all its moves do
            escapes -= hits
            solved &= escapes == 0
        ply += 1
    return plies


def proven_scores(positions: Positions, plies: NDArray[np.int64]) -> NDArray[np.float64]:
    """1 where White has a proven mate, 0 where Black has, and NaN elsewhere."""
    return np.where(plies == UNPROVEN, np.nan, white_to_move(positions) == (plies % 2 == 1))


def evaluated_scores(
    positions: Positions, plies: NDArray[np.int64], evaluator: Evaluator
) -> NDArray[np.float64]:
    """White's expected scores. The evaluator must cover every position whose game is not over."""
    scores = np.where(plies == 0, proven_scores(positions, plies), 0.5)
    live = (rules.degree(positions) > 0) & (piece_count(positions) > 2)
    scores[live] = require(evaluator, positions[live]).score
    return scores
