"""The moves that lead to each vertex, and on from it to mate, in SAN."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import to_board, to_fens, to_move
from chessworth.board.position import Positions, as_keys
from chessworth.board.symmetry import canonical
from chessworth.studies.multiway.method.graph import Graph


class MatingMove(NamedTuple):
    san: str
    code: int
    fen: str
    """After the move."""
    vertex: int
    """That position's vertex, which may hold a mirror image of it."""


def arriving_moves(graph: Graph) -> list[str]:
    """The move by which each vertex was first reached; none for the first."""
    moves, board, last = [""], None, None
    for parent, code in zip(graph.parents[1:].tolist(), graph.moves[1:].tolist(), strict=True):
        if board is None or parent != last:
            board, last = to_board(graph.positions[parent]), parent
        moves.append(board.san(to_move(code)))
    return moves


def mating_lines(
    graph: Graph, plies_to_mate: NDArray[np.int64], symmetry: bool, count: int
) -> dict[int, list[MatingMove]]:
    """Best play to checkmate from those of the first `count` vertices where a mate is proven."""

    def keys(positions: Positions) -> list[bytes]:
        return as_keys(canonical(positions) if symmetry else positions).tolist()

    proven = np.flatnonzero(plies_to_mate >= 0)
    vertex_of = dict(zip(keys(graph.positions[proven]), proven.tolist(), strict=True))
    starts = np.flatnonzero(plies_to_mate[:count] > 0)
    lines: dict[int, list[MatingMove]] = {start: [] for start in starts.tolist()}
    positions, left = graph.positions[starts], plies_to_mate[starts]
    while len(starts):
        parents, codes, children = rules.children(positions)
        reached = np.array([vertex_of.get(key, -1) for key in keys(children)])
        best = np.flatnonzero((reached >= 0) & (plies_to_mate[reached] == left[parents] - 1))
        best = best[np.unique(parents[best], return_index=True)[1]]
        for row, (move, fen) in enumerate(zip(best, to_fens(children[best]), strict=True)):
            san = to_board(positions[row]).san(to_move(int(codes[move])))
            lines[starts[row]].append(MatingMove(san, int(codes[move]), fen, int(reached[move])))
        going = left > 1
        starts, positions, left = starts[going], children[best][going], left[going] - 1
    return lines
