"""Communities by modularity, how far they line up with other groupings, and collapsed graphs."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import igraph
import numpy as np
from numpy.typing import NDArray

from chessworth.studies.multiway.method.graph import Graph

SHUFFLES = 5


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """igraph has one generator for the whole process, which is `random` unless it is set."""
    igraph.set_random_number_generator(random.Random(seed))
    try:
        yield
    finally:
        igraph.set_random_number_generator(random)


def undirected(graph: Graph) -> igraph.Graph:
    return igraph.Graph(len(graph.positions), graph.edges)


def find_communities(graph: Graph, seed: int) -> tuple[NDArray[np.int64], float]:
    """Each vertex's Leiden community, numbered from the largest at 0, and their modularity."""
    if not len(graph.edges):
        return np.zeros(1, np.int64), 0.0
    with seeded(seed):
        found = undirected(graph).community_leiden("modularity")
    labels = np.array(found.membership)
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return ranks[labels], found.modularity


def _entropy(labels: NDArray[np.int64]) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-shares @ np.log(shares))


def alignment(communities: NDArray[np.int64], trait: NDArray[Any], seed: int) -> float | None:
    """Adjusted mutual information: 0 for what shuffled labels reach, 1 for the same grouping.

    None if either grouping has one group only, or a group for every vertex.
    """
    kinds, labels = np.unique(trait, return_inverse=True)
    if not all(1 < count < len(labels) for count in (len(kinds), len(np.unique(communities)))):
        return None
    apart = _entropy(communities) + _entropy(labels)

    def information(order: NDArray[np.int64]) -> float:
        return apart - _entropy(communities * len(kinds) + order)

    rng = np.random.default_rng(seed)
    chance = float(np.mean([information(rng.permutation(labels)) for _ in range(SHUFFLES)]))
    room = apart / 2 - chance
    return (information(labels) - chance) / room if room > 1e-9 else None


@dataclass(frozen=True)
class Collapsed:
    """A graph with one vertex for each group."""

    groups: NDArray[np.int64]
    """The groups' labels, in order."""
    sizes: NDArray[np.int64]
    mates: NDArray[np.int64]
    """Checkmates in each group."""
    links: NDArray[np.int64]
    """Shape (groups, groups): the edges from one to another, or within one on the diagonal."""


def collapse(graph: Graph, labels: NDArray[np.int64], mates: NDArray[np.bool_]) -> Collapsed:
    groups, index, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    count, (sources, targets) = len(groups), index[graph.edges.T]
    links = np.bincount(sources * count + targets, minlength=count**2).reshape(count, count)
    return Collapsed(groups, sizes, np.bincount(index[mates], minlength=count), links)
