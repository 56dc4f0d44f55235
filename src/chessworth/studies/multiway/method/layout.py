"""Where to draw each vertex."""

import numpy as np
from numpy.typing import NDArray

from chessworth.studies.multiway.method.communities import seeded, undirected
from chessworth.studies.multiway.method.graph import Graph

PIVOTS = 30
SPRINGS_UP_TO = 3000
"""Vertices. Springs untangle a small graph, but their cost is quadratic."""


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
    points += rng.normal(0, 0.01, points.shape)  # siblings have the same distances to most pivots
    if count <= SPRINGS_UP_TO:
        with seeded(seed):
            start = (points * np.sqrt(count)).tolist()
            springs = network.layout_fruchterman_reingold(niter=200, seed=start, grid=False)
        points = np.array(springs.coords)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return 0.5 + points / (2 * np.abs(points).max())
