"""The graph of all positions within some plies, and the mates that are proven inside it."""

from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import load, store
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.notation import from_boards
from chessworth.board.position import KINGS, WHITE, Positions, white_to_move
from chessworth.board.symmetry import canonical_row, hash_row
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import kernel
from chessworth.evaluators.rules import final_scores

PLY, PARENT, MOVE, LAST_SOURCE = range(4)
UNPROVEN = -1


class TooManyVertices(ChessworthError):
    pass


@dataclass(frozen=True)
class Graph:
    """Vertices in the order found, from the first position at 0. Those at full depth are leaves."""

    positions: Positions
    """Of a vertex's mirror images, the first that was reached, so each can arise in play."""
    plies: NDArray[np.int32]
    parents: NDArray[np.int32]
    """The vertex from which each was first reached; 0 for the first."""
    moves: NDArray[np.int32]
    """The code of the move that did so."""
    edges: NDArray[np.int32]
    """Shape (edges, 2): distinct pairs of source and target, in order of source."""

    def first_plies(self, limit: int) -> "Graph":
        """The graph as far as the last ply that keeps it within `limit` vertices."""
        if len(self.plies) <= limit:
            return self
        count = int(np.searchsorted(self.plies, self.plies[limit]))
        edges = self.edges[(self.edges < count).all(axis=1)]
        at = slice(count)
        return Graph(self.positions[at], self.plies[at], self.parents[at], self.moves[at], edges)


@kernel
def _search(
    root: Positions, depth: int, symmetry: bool, limit: int, slots: NDArray[np.int32]
) -> tuple[Positions, NDArray[np.int32], NDArray[np.int32]]:
    """Stop at limit + 1 vertices. `slots` is an empty hash table, whose size is a power of two."""
    # Memory that is never written to costs nothing, so these can have their full size at once.
    positions = np.empty((limit + 1, 8), np.uint64)
    keys = np.empty((limit + 1, 8), np.uint64)
    facts = np.empty((limit + 1, 4), np.int32)
    edges = np.empty((MAX_MOVES, 2), np.int32)
    moves = np.empty(MAX_MOVES, np.uint16)
    mask = len(slots) - 1

    row = load(root, 0)
    key = canonical_row(row) if symmetry else row
    store(positions, 0, row)
    store(keys, 0, key)
    facts[0] = 0
    slots[np.int64(hash_row(key)) & mask] = 1  # a slot holds its vertex plus one
    count, links, source = 1, 0, 0
    while source < count and facts[source, PLY] < depth:
        if links + MAX_MOVES > len(edges):
            edges = np.concatenate((edges, edges))
        row = load(positions, source)
        for move in moves[: generate(row, moves)]:
            child = play(row, move)
            key = canonical_row(child) if symmetry else child
            slot = np.int64(hash_row(key)) & mask
            while slots[slot] and load(keys, slots[slot] - 1) != key:
                slot = (slot + 1) & mask
            target = slots[slot] - 1
            if target < 0:
                target, count = count, count + 1
                slots[slot] = count
                store(positions, target, child)
                store(keys, target, key)
                facts[target, PLY], facts[target, PARENT] = facts[source, PLY] + 1, source
                facts[target, MOVE] = move
                if count > limit:
                    return positions, facts, edges[:0]
            elif facts[target, LAST_SOURCE] == source:
                continue  # another move from here led to a mirror image of this position
            facts[target, LAST_SOURCE] = source
            edges[links, 0], edges[links, 1] = source, target
            links += 1
        source += 1
    return positions[:count], facts[:count], edges[:links]


def build_graph(board: chess.Board, depth: int, *, symmetry: bool, max_vertices: int) -> Graph:
    """The graph from a valid board; TooManyVertices as soon as it passes `max_vertices`."""
    slots = np.zeros(1 << (2 * max_vertices).bit_length(), np.int32)
    positions, facts, edges = _search(from_boards([board]), depth, symmetry, max_vertices, slots)
    if len(positions) > max_vertices:
        raise TooManyVertices(
            f"The graph passes the limit of {max_vertices:,} vertices at ply {facts[-1, PLY]}. "
            f"Use a depth of {facts[-1, PLY] - 1} or less, or raise the vertex limit."
        )
    return Graph(positions, facts[:, PLY], facts[:, PARENT], facts[:, MOVE], edges)


def king_squares(positions: Positions) -> NDArray[np.int64]:
    """Shape (2, n): White's king, then Black's."""
    kings, white = positions[:, KINGS], positions[:, WHITE]
    return np.bitwise_count(np.stack([kings & white, kings & ~white]) - 1).astype(np.int64)


def king_distance(positions: Positions) -> NDArray[np.int64]:
    """Chebyshev distance: the king's steps from one to the other on an empty board."""
    ranks, files = np.divmod(king_squares(positions), 8)
    return np.maximum(abs(ranks[0] - ranks[1]), abs(files[0] - files[1]))


def plies_to_mate(graph: Graph) -> NDArray[np.int64]:
    """The shortest forced mate that lies inside the graph, or UNPROVEN; 0 is checkmate.

    The side to move gives mate where the number is odd, and is mated where it is even.
    """
    positions, (sources, targets) = graph.positions, graph.edges.T
    plies = np.full(len(positions), UNPROVEN)
    escapes = np.bincount(sources, minlength=len(plies))
    solved = np.isin(final_scores(positions), (0, 1))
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
