"""Multiway graphs as GraphML, for Gephi, Cytoscape, igraph and NetworkX."""

from pathlib import Path

import igraph
import numpy as np

from chessworth.board.notation import to_fens
from chessworth.compute.atomic import atomic_file
from chessworth.studies.multiway.colours import Colouring, colour_key
from chessworth.studies.multiway.method.analysis import Analysis, Grouping


def _positions(analysis: Analysis, colouring: Colouring) -> igraph.Graph:
    graph, key = analysis.graph, colour_key(analysis, colouring)
    attributes = {
        "fen": to_fens(graph.positions),
        "ply": graph.plies.tolist(),
        "king_distance": analysis.distance.tolist(),
        "community": analysis.community.tolist(),
        # igraph leaves out a NaN, so an unknown value is absent.
        "plies_to_mate": np.where(
            analysis.plies_to_mate < 0, np.nan, analysis.plies_to_mate
        ).tolist(),
        "score": analysis.score.tolist(),
        "color": np.array(key.colours)[key.classes].tolist(),
    }
    return igraph.Graph(len(graph.plies), graph.edges, directed=True, vertex_attrs=attributes)


def _groups(analysis: Analysis, by: Grouping) -> igraph.Graph:
    collapsed = analysis.collapsed(by)
    return igraph.Graph(
        len(collapsed.groups),
        np.argwhere(collapsed.links).tolist(),
        directed=True,
        vertex_attrs={
            "king_distance" if by == "distance" else by: collapsed.groups.tolist(),
            "positions": collapsed.sizes.tolist(),
            "checkmates": collapsed.mates.tolist(),
        },
        edge_attrs={"weight": collapsed.links[collapsed.links > 0].tolist()},
    )


def write_graphml(
    path: Path, analysis: Analysis, colouring: Colouring = "distance", by: Grouping | None = None
) -> None:
    """The graph of positions, or with `by` the graph of their groups."""
    network = _groups(analysis, by) if by else _positions(analysis, colouring)
    with atomic_file(path) as scratch, scratch.open("wb") as file:
        try:
            network.write_graphml(file)
        except igraph.InternalError as error:  # how igraph reports a full disk
            raise OSError(str(error)) from error
