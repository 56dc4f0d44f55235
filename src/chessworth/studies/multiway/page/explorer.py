"""The graph on a canvas, beside the board of a chosen vertex and the line through it."""

from typing import NamedTuple

import chess
import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import to_board, to_fens, to_move
from chessworth.board.position import Positions, as_keys
from chessworth.board.symmetry import canonical
from chessworth.evaluators.rules import final_scores
from chessworth.pages.html.page import renderer
from chessworth.studies.multiway.figures import COLOURING_NAMES, COLOURINGS, Colouring, colour_key
from chessworth.studies.multiway.method.analysis import Analysis
from chessworth.studies.multiway.method.communities import seeded, undirected
from chessworth.studies.multiway.method.graph import Graph

PIVOTS = 30
SPRINGS_UP_TO = 3000
"""Vertices. Springs untangle a small graph, but their cost is quadratic."""
PAGE_VERTICES = 50_000
"""A larger graph is drawn as far as the last ply that fits, which keeps a page near 10 MB."""

render = renderer(__file__)


def layout(graph: Graph, seed: int) -> NDArray[np.float64]:
    """Shape (n, 2), centred in the unit square: Brandes and Pich's pivot MDS, then springs."""
    network, count = undirected(graph), len(graph.positions)
    if count < 3:
        return np.linspace([0.25, 0.5], [0.75, 0.5], count)
    rng = np.random.default_rng(seed)
    pivots = rng.choice(count, min(PIVOTS, count), replace=False).tolist()
    squares = np.array([network.distances(pivot)[0] for pivot in pivots], float).T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(squares.T @ squares).eigenvectors[:, :-3:-1]
    points = squares @ (axes * np.where(axes[0] < 0, -1, 1))
    # Rounding keeps the last bits of BLAS out of the springs, which would magnify them.
    points = np.round(points / np.abs(points).max(), 4)
    points += rng.normal(0, 0.01, points.shape)  # children of one vertex would coincide
    if count <= SPRINGS_UP_TO:
        with seeded(seed):
            start = (points * np.sqrt(count)).tolist()
            springs = network.layout_fruchterman_reingold(niter=200, seed=start, grid=False)
        points = np.array(springs.coords)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return 0.5 + points / (2 * np.abs(points).max())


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


def explorer(analysis: Analysis, colouring: Colouring, seed: int) -> Markup:
    whole = analysis.graph
    mates = analysis.plies_to_mate
    graph = whole.first_plies(PAGE_VERTICES)
    count = len(graph.positions)
    x, y = np.rint(layout(graph, seed) * 10_000).astype(int).T.tolist()
    keys = {name: colour_key(analysis, name) for name in COLOURINGS}
    drawn = final_scores(graph.positions) == 0.5
    stalemates = drawn & (rules.degree(graph.positions) == 0)
    data = {
        "x": x,
        "y": y,
        "edges": graph.edges.ravel().tolist(),
        "fens": [fen.removesuffix(" 0 1") for fen in to_fens(graph.positions)],
        "firstMove": chess.Board(analysis.summary.fen).fullmove_number,
        "parents": graph.parents.tolist(),
        "moves": graph.moves.tolist(),
        "sans": arriving_moves(graph),
        "mates": mates[:count].tolist(),
        "matingLines": mating_lines(whole, mates, analysis.summary.symmetry, count),
        "stalemates": np.flatnonzero(stalemates).tolist(),
        "deadDraws": np.flatnonzero(drawn & ~stalemates).tolist(),
        "scores": analysis.score[:count].round(3).tolist() if analysis.summary.evaluator else None,
        "keys": {
            name: key._asdict() | {"classes": key.classes[:count].tolist()}
            for name, key in keys.items()
        },
    }
    return render(
        "explorer.html",
        data=data,
        names=COLOURING_NAMES,
        colouring=colouring,
        plies=graph.plies[-1],
        left_out=len(whole.positions) - count,
    )
