"""A multiway graph in colour: as SVG, and as GraphML for Gephi, Cytoscape, igraph and NetworkX."""

import colorsys
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import igraph
import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from chessworth.board.notation import to_fens
from chessworth.compute.atomic import atomic_file
from chessworth.pages.boards import DIVERGING, Scale
from chessworth.studies.multiway.method.analysis import Analysis, Grouping

Colouring = Literal["distance", "community", "value"]
COLOURINGS: tuple[Colouring, ...] = get_args(Colouring)
COLOURING_NAMES = {"distance": "king distance", "community": "community", "value": "value"}

MATE, UNPROVEN = "#e4002b", "#c4c9cf"
DISTANCES = ("#f0b400", "#7ac143", "#1fa187", "#277f8e", "#3e4989", "#440154")
"""For distances 2 to 7: wavelengths fall, and so does lightness, for colour-blind readers."""
_SCORES = Scale(0, 1, "", (*DIVERGING[:2], UNPROVEN, *DIVERGING[-2:]))
DRAWN_GROUPS = 30


class ColourKey(NamedTuple):
    """Each vertex's class; and each class's name and colour. Later classes are drawn on top."""

    classes: NDArray[np.int64]
    names: list[str]
    colours: list[str]


def community_colour(number: int) -> str:
    """Hues a golden angle apart, so that any few in a row differ."""
    channels = colorsys.hls_to_rgb((0.58 + 0.382 * number) % 1, (0.42, 0.6, 0.3)[number % 3], 0.65)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def colour_key(analysis: Analysis, colouring: Colouring) -> ColourKey:
    if colouring == "distance":
        classes = np.where(analysis.plies_to_mate == 0, len(DISTANCES), analysis.distance - 2)
        return ColourKey(classes, [*map(str, range(2, 8)), "checkmate"], [*DISTANCES, MATE])
    if colouring == "community":
        numbers = range(analysis.summary.communities)
        return ColourKey(
            analysis.community, [*map(str, numbers)], [*map(community_colour, numbers)]
        )
    if analysis.summary.evaluator:
        scores = np.linspace(0, 1, 11)
        classes = np.rint(analysis.score * 10).astype(np.int64)
        return ColourKey(classes, [f"{x:.1f}" for x in scores], [_SCORES.colour(x) for x in scores])
    return ColourKey(
        np.nan_to_num(analysis.score + 1).astype(np.int64),
        ["no mate proven", "Black mates", "White mates"],
        [UNPROVEN, DIVERGING[0], DIVERGING[-1]],
    )


def collapsed_svg(analysis: Analysis, by: Grouping) -> Markup:
    """The largest groups on a circle: area shows positions, and a line's width the moves."""
    collapsed = analysis.collapsed(by)
    groups, sizes = collapsed.groups[:DRAWN_GROUPS], collapsed.sizes[:DRAWN_GROUPS]
    count = len(groups)
    links = np.triu((collapsed.links + collapsed.links.T)[:count, :count], 1)
    angles = 2 * np.pi * np.arange(count) / count
    spokes = np.column_stack([np.sin(angles), -np.cos(angles)])
    radius = min(34, 400 / count)
    centres = (200, 222) + (176 - radius) * spokes
    parts = []
    for a, b in np.argwhere(links):
        (x1, y1), (x2, y2) = centres[a], centres[b]
        width = 0.4 + 8 * links[a, b] / links.max()
        parts.append(
            f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#59636e" opacity=".45" '
            f'stroke-width="{width:.1f}"><title>{groups[a]} and {groups[b]}: '
            f"{links[a, b]:,} edges</title></path>"
        )
    for index, group in enumerate(groups):
        fill = DISTANCES[group - 2] if by == "distance" else community_colour(group)
        x, y = centres[index]
        size = max(3, radius * np.sqrt(sizes[index] / sizes.max()))
        tx, ty = centres[index] + (size + 11) * spokes[index]
        ring = f' stroke="{MATE}" stroke-width="3"' if collapsed.mates[index] else ""
        parts.append(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{size:.1f}" fill="{fill}"{ring}><title>'
            f"{sizes[index]:,} positions, {collapsed.mates[index]:,} checkmates</title></circle>"
            f'<text x="{tx:.0f}" y="{ty + 4:.0f}" font-size="12">{group}</text>'
        )
    title = f"Collapsed by {COLOURING_NAMES[by]}"
    if count < len(collapsed.groups):
        title += f": the largest {count} of {len(collapsed.groups):,}"
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" class="board" role="img" aria-label="{title}" '
        'viewBox="0 0 400 424" font-family="system-ui, sans-serif" text-anchor="middle">'
        '<rect width="400" height="424" fill="#fff"/>'
        f'<text x="200" y="16" font-size="14" font-weight="600">{title}</text>'
        f"{''.join(parts)}</svg>"
    )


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
