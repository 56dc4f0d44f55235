"""A multiway graph collapsed into its groups, as SVG."""

import numpy as np
from markupsafe import Markup

from chessworth.studies.multiway.colours import COLOURING_NAMES, DISTANCES, MATE, community_colour
from chessworth.studies.multiway.method.analysis import Analysis, Grouping

DRAWN_GROUPS = 30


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
