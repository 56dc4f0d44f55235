"""A multiway graph with all that is measured on it."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import KINGS, distinct, material_counts
from chessworth.compute.progress import note
from chessworth.evaluators.protocol import Evaluator, require
from chessworth.evaluators.rules import with_rules
from chessworth.studies.multiway.method.communities import (
    Collapsed,
    alignment,
    collapse,
    find_communities,
)
from chessworth.studies.multiway.method.graph import (
    UNPROVEN,
    Graph,
    TooManyVertices,
    build_graph,
    king_distance,
    king_squares,
    plies_to_mate,
    proven_scores,
)
from chessworth.studies.multiway.settings import Multiway

LARGE = 200_000

Grouping = Literal["distance", "community"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)


@dataclass(frozen=True)
class Summary:
    fen: str
    depth: int
    symmetry: bool
    vertices: int
    edges: int
    plain_vertices: int | None
    """Without merging by symmetry; None if that graph passes the vertex limit."""
    plain_edges: int | None
    reduction: float | None
    """The share of the plain graph's vertices that merging removes."""
    checkmates: int
    proven: int
    """Vertices with a forced mate inside the graph, checkmates included."""
    plies_to_mate: int | None
    """From the first position, if proven: odd when the side to move gives mate."""
    evaluator: str | None
    """Where values come from, if not from the proven mates."""
    communities: int
    modularity: float
    alignment: dict[str, float | None]
    """Adjusted mutual information of the communities with each trait; None if it is constant."""


@dataclass(frozen=True)
class Analysis:
    """Each array has an entry for each vertex of `graph`."""

    summary: Summary
    graph: Graph
    distance: NDArray[np.int64]
    community: NDArray[np.int64]
    plies_to_mate: NDArray[np.int64]
    score: NDArray[np.float64]
    """White's: the evaluator's, or else 1 or 0 for a proven mate and NaN for none."""

    def collapsed(self, by: Grouping) -> Collapsed:
        labels = self.distance if by == "distance" else self.community
        return collapse(self.graph, labels, self.plies_to_mate == 0)


def _traits(graph: Graph, score: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    positions = graph.positions
    white_king, black_king = king_squares(positions)
    others = positions[:, :-1] & ~positions[:, KINGS, None]
    return {
        "king_distance": king_distance(positions),
        "material": material_counts(positions) @ (16 ** np.arange(12)),
        "value": np.digitize(np.nan_to_num(score, nan=0.5), [1 / 3, 2 / 3]),
        "white_king": white_king,
        "black_king": black_king,
        "other_pieces": distinct(np.pad(others, [(0, 0), (0, 1)]))[1],
    }


def _plain(board: chess.Board, graph: Graph, settings: Multiway) -> Graph | None:
    if not settings.symmetry:
        return graph
    try:
        return build_graph(
            board, settings.depth, symmetry=False, max_vertices=settings.max_vertices
        )
    except TooManyVertices:
        return None


def analyse(board: chess.Board, settings: Multiway, evaluator: Evaluator | None = None) -> Analysis:
    """Build and measure the graph from a valid board; TooManyVertices if it passes the limit."""
    graph = build_graph(
        board, settings.depth, symmetry=settings.symmetry, max_vertices=settings.max_vertices
    )
    if len(graph.positions) > LARGE:  # igraph reports no progress
        note(f"Measuring {len(graph.positions):,} vertices, which takes a while.")
    plain = _plain(board, graph, settings)
    plies = plies_to_mate(graph)
    if evaluator:
        score = require(with_rules(evaluator), graph.positions).score
    else:
        score = proven_scores(graph.positions, plies)
    community, modularity = find_communities(graph, settings.seed)
    traits = _traits(graph, score)
    summary = Summary(
        fen=board.fen(),
        depth=settings.depth,
        symmetry=settings.symmetry,
        vertices=len(plies),
        edges=len(graph.edges),
        plain_vertices=len(plain.positions) if plain else None,
        plain_edges=len(plain.edges) if plain else None,
        reduction=1 - len(plies) / len(plain.positions) if plain else None,
        checkmates=int((plies == 0).sum()),
        proven=int((plies != UNPROVEN).sum()),
        plies_to_mate=None if plies[0] == UNPROVEN else int(plies[0]),
        evaluator=evaluator.name if evaluator else None,
        communities=int(community.max()) + 1,
        modularity=modularity,
        alignment={name: alignment(community, x, settings.seed) for name, x in traits.items()},
    )
    return Analysis(summary, graph, traits["king_distance"], community, plies, score)
