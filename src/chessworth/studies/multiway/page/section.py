"""Pictures of a multiway graph: the interactive one, the collapsed ones, and the report's part."""

import re
from pathlib import Path

import chess.svg
import numpy as np
from markupsafe import Markup

from chessworth.board.notation import to_fens
from chessworth.pages.boards import DARK, LIGHT
from chessworth.pages.html.page import Claim, Section, page, verdict_of
from chessworth.pages.html.strings import (
    bullets,
    data_block,
    heading,
    join,
    paragraph,
    script,
    side_by_side,
    table,
)
from chessworth.studies.multiway.colours import (
    COLOURINGS,
    DISTANCES,
    MATE,
    Colouring,
    colour_key,
    community_colour,
)
from chessworth.studies.multiway.method.analysis import GROUPINGS, Analysis, Grouping
from chessworth.studies.multiway.method.layout import layout
from chessworth.studies.multiway.page import findings as text

PAPER = "Cai (2025)"
NOTABLE_REDUCTION = 0.1
REPORT_VERTICES = 5000
"""The largest graph that the report embeds."""
DRAWN_GROUPS = 30

_NAMES = {"distance": "king distance", "community": "community", "value": "value"}
_EXPLORER = Markup("""<div class="multiway"><style>{style}</style>
<div class="controls"><label>Colour by<select>{options}</select></label>
<button data-zoom="1.6" aria-label="Zoom in">+</button>
<button data-zoom="0.625" aria-label="Zoom out">−</button><button data-zoom="0">Reset</button></div>
<div class="panes"><div><canvas tabindex="0" aria-label="The graph; arrow keys choose a vertex">
</canvas><p class="key note"></p></div>
<div><svg class="position" viewBox="0 0 360 360" role="img" aria-label="The chosen position"></svg>
<p><code class="fen"></code></p><p class="facts note" aria-live="polite"></p></div></div>
<p class="note">Point at a vertex or tap it to see its board. Drag to move, and zoom with the
buttons or Ctrl and the wheel. Arrow keys step through the vertices.</p>{data}{script}</div>""")


def explorer(analysis: Analysis, colouring: Colouring, seed: int) -> Markup:
    """The graph on a canvas, beside the board of the vertex under the pointer."""
    graph = analysis.graph
    x, y = np.rint(layout(graph, seed) * 10_000).astype(int).T.tolist()
    keys = {name: colour_key(analysis, name) for name in COLOURINGS}
    data = {
        "x": x,
        "y": y,
        "edges": graph.edges.ravel().tolist(),
        "fens": [fen.removesuffix(" 0 1") for fen in to_fens(graph.positions)],
        "parents": graph.parents.tolist(),
        "moves": graph.moves.tolist(),
        "mates": analysis.plies_to_mate.tolist(),
        "scores": analysis.score.round(3).tolist() if analysis.summary.evaluator else None,
        "keys": {
            name: key._asdict() | {"classes": key.classes.tolist()} for name, key in keys.items()
        },
        "squares": [LIGHT, DARK],
        "pieces": {
            symbol: re.sub(r' (id|class)="[^"]*"', "", drawing)
            for symbol, drawing in chess.svg.PIECES.items()
        },
    }
    option = Markup('<option value="{}"{}>{}</option>')
    return _EXPLORER.format(
        style=Markup((Path(__file__).with_name("explorer.css")).read_text(encoding="utf-8")),
        options=join(option.format(c, " selected" * (c == colouring), _NAMES[c]) for c in keys),
        data=data_block(data),
        script=script(Path(__file__).with_name("explorer.js")),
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
        (x1, y1), (x2, y2), width = centres[a], centres[b], 0.4 + 8 * links[a, b] / links.max()
        parts.append(
            f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#59636e" opacity=".45" '
            f'stroke-width="{width:.1f}"><title>{groups[a]} and {groups[b]}: '
            f"{links[a, b]:,} edges</title></path>"
        )
    for index, group in enumerate(groups):
        fill = DISTANCES[group - 2] if by == "distance" else community_colour(group)
        (x, y), size = centres[index], max(3, radius * np.sqrt(sizes[index] / sizes.max()))
        tx, ty = centres[index] + (size + 11) * spokes[index]
        ring = f' stroke="{MATE}" stroke-width="3"' if collapsed.mates[index] else ""
        parts.append(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{size:.1f}" fill="{fill}"{ring}><title>'
            f"{sizes[index]:,} positions, {collapsed.mates[index]:,} checkmates</title></circle>"
            f'<text x="{tx:.0f}" y="{ty + 4:.0f}" font-size="12">{group}</text>'
        )
    title = f"Collapsed by {_NAMES[by]}"
    if count < len(collapsed.groups):
        title += f": the largest {count} of {len(collapsed.groups):,}"
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" class="board" role="img" aria-label="{title}" '
        'viewBox="0 0 400 424" font-family="system-ui, sans-serif" text-anchor="middle">'
        '<rect width="400" height="424" fill="#fff"/>'
        f'<text x="200" y="16" font-size="14" font-weight="600">{title}</text>'
        f"{''.join(parts)}</svg>"
    )


def _groups(analysis: Analysis) -> Markup:
    source = analysis.summary.evaluator or "the mates proven inside the graph"
    return join(
        [
            heading("Collapsed graphs"),
            paragraph(
                "A disc's area shows its positions, a line's width the moves between two groups, "
                "and a red ring a group with a checkmate."
            ),
            side_by_side(collapsed_svg(analysis, by) for by in GROUPINGS),
            heading("What the communities follow"),
            paragraph(f"0 is chance and 1 the same grouping. Values come from {source}."),
            table(text.ALIGNMENT_HEADER, text.alignment_rows(analysis.summary)),
        ]
    )


def multiway_page(analysis: Analysis, drawing: Markup) -> str:
    """The whole page around `drawing`, which is the analysis's `explorer`."""
    fen = Markup("<p><code>{}</code></p>").format(analysis.summary.fen)
    findings = bullets(text.findings(analysis.summary))
    return page("Multiway graph", join([fen, findings, drawing, _groups(analysis)]))


def _claims(analysis: Analysis) -> list[Claim]:
    summary, mates = analysis.summary, analysis.plies_to_mate == 0
    shrinks = None
    if summary.symmetry and summary.reduction is not None:
        shrinks = summary.reduction >= NOTABLE_REDUCTION
    closer, distances = None, "The graph has no checkmates to set against other positions."
    if mates.any() and not mates.all():
        near, far = analysis.distance[mates].mean(), analysis.distance[~mates].mean()
        closer = bool(near < far)
        distances = (
            f"The kings are {near:.2f} steps apart on average at the {summary.checkmates:,} "
            f"checkmates, and {far:.2f} elsewhere."
        )
    merging = f"Symmetry shrinks the graph notably (taken as {NOTABLE_REDUCTION:.0%} or more)."
    return [
        Claim(PAPER, merging, text.size(summary), verdict_of(shrinks)),
        Claim(PAPER, "Mate needs the attacking king close by.", distances, verdict_of(closer)),
    ]


def multiway_section(analysis: Analysis, seed: int, full_page: Path) -> Section:
    """The report's part. A large graph's `drawing` is left to the file named `full_page`."""
    summary, drawing = analysis.summary, explorer(analysis, "distance", seed)
    pages = {full_page: multiway_page(analysis, drawing)}
    if summary.vertices > REPORT_VERTICES:
        drawing = paragraph(f"The graph is too large for this report; open {full_page}.")
    start = Markup("<p>Every position within reach of <code>{}</code>.</p>").format(summary.fen)
    findings = [text.communities(summary), text.size(summary), text.mates(summary)]
    body = join([start, drawing, _groups(analysis)])
    return Section("Multiway graphs", findings, body, _claims(analysis), pages=pages)
