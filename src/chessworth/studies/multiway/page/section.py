"""What was measured on a multiway graph, as the report's section and as a page of its own."""

from pathlib import Path

import chess
import numpy as np
from markupsafe import Markup

from chessworth.pages.boards import Cell, board_svg
from chessworth.pages.html.page import Card, Claim, Section, page, renderer, verdict_of
from chessworth.studies.multiway.figures import collapsed_svg, community_colour
from chessworth.studies.multiway.method.analysis import GROUPINGS, Analysis, Summary
from chessworth.studies.multiway.method.graph import king_squares
from chessworth.studies.multiway.page.explorer import explorer

PAPER = "Cai (2025), on graphs"
NOTABLE_REDUCTION = 0.1
CLEAR_MATCH = 0.3
"""The least adjusted mutual information at which a card says that communities follow a trait."""
TRAITS = {
    "king_distance": "the distance between the kings",
    "material": "material",
    "value": "value",
    "white_king": "the white king's square",
    "black_king": "the black king's square",
    "other_pieces": "the other pieces' squares",
}
ALIGNMENT_HEADER = ["Communities against", "Match"]
REPORT_VERTICES = 5000
"""The largest graph that the report embeds."""

render = renderer(__file__)


def _size(summary: Summary) -> str:
    counts = f"{summary.vertices:,} vertices and {summary.edges:,} edges to depth {summary.depth}"
    if not summary.symmetry:
        return f"The graph has {counts}, with no merging by symmetry."
    if summary.reduction is None:
        return f"The graph has {counts}. Without merging by symmetry it passes the vertex limit."
    return (
        f"The graph has {counts}: merging by symmetry removes {summary.reduction:.1%} of the plain "
        f"graph's {summary.plain_vertices:,} vertices ({summary.plain_edges:,} edges)."
    )


def _mates(summary: Summary) -> str:
    if (plies := summary.plies_to_mate) is None:
        start = "none is proven from the first position"
    elif plies == 0:
        start = "the first position is checkmate"
    else:
        verb = "mates" if plies % 2 else "is mated"
        start = f"in the first position the side to move {verb} in {(plies + 1) // 2}"
    return (
        f"Checkmates: {summary.checkmates:,}. Vertices with a forced mate inside the graph: "
        f"{summary.proven:,}; {start}."
    )


def _communities(summary: Summary) -> str:
    known = {name: x for name, x in summary.alignment.items() if x is not None}
    if not known:
        return "The graph is too small or too uniform to compare communities with anything."
    best = max(known, key=known.__getitem__)
    others = ", ".join(
        f"{known[name]:z.2f} with {TRAITS[name]}"
        for name in ("king_distance", "material", "value")
        if name in known and name != best
    )
    return (
        f"The multiway graph's {summary.communities:,} communities (modularity "
        f"{summary.modularity:.2f}) line up best with {TRAITS[best]}: {known[best]:z.2f}, where 0 "
        f"is chance and 1 the same grouping{', against ' + others if others else ''}."
    )


def findings(summary: Summary) -> list[str]:
    return [_size(summary), _mates(summary), _communities(summary)]


def alignment_rows(summary: Summary) -> list[list[str]]:
    return [
        [TRAITS[name], "undefined" if value is None else f"{value:z.2f}"]
        for name, value in summary.alignment.items()
    ]


def claims(analysis: Analysis) -> list[Claim]:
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
        Claim(PAPER, merging, _size(summary), verdict_of(shrinks)),
        Claim(PAPER, "Mate needs the attacking king close by.", distances, verdict_of(closer)),
    ]


def _clear_trait(summary: Summary) -> str | None:
    """The trait that the communities follow, if they clearly follow one."""
    matches = {name: match or 0 for name, match in summary.alignment.items()}
    best = max(matches, key=matches.__getitem__)
    return best if matches[best] >= CLEAR_MATCH else None


def _cluster_cells(analysis: Analysis, white: bool) -> dict[int, Cell]:
    """Each square of one king, in the colour of the community that it most often belongs to."""
    squares = king_squares(analysis.graph.positions)[0 if white else 1]
    cells = {}
    for square in np.unique(squares).tolist():
        community = int(np.bincount(analysis.community[squares == square]).argmax())
        cells[square] = Cell(community_colour(community), hover=f"cluster {community}")
    return cells


def card(analysis: Analysis) -> Card:
    summary = analysis.summary
    board = chess.Board(summary.fen)
    sentences = [
        f"Within {summary.depth} half-moves of the ending on this board lie {summary.vertices:,} "
        f"different positions{', mirror images aside' * summary.symmetry}, and "
        f"{summary.checkmates:,} of them are checkmate."
    ]
    trait = _clear_trait(summary)
    if trait:
        sentences.append(f"They form {summary.communities} clusters, mostly by {TRAITS[trait]}.")
    elif any(summary.alignment.values()):
        sentences.append("Their clusters follow no simple feature of the board.")
    cells = {}
    if trait in ("white_king", "black_king"):
        cells = _cluster_cells(analysis, white=trait == "white_king")
        sentences.append("Each square that this king reaches has the colour of its main cluster.")
    return Card(
        "What does the web of moves from an ending look like?",
        " ".join(sentences),
        "The counts are exact. The clusters are those of this one position, and may differ in "
        "others.",
        board_svg(cells, f"{chess.COLOR_NAMES[board.turn].title()} to move", board=board),
    )


def _section(analysis: Analysis, drawing: Markup, pages: dict[Path, str]) -> Section:
    summary = analysis.summary
    body = render(
        "graph.html",
        drawing=drawing,
        summary=summary,
        collapsed=[collapsed_svg(analysis, by) for by in GROUPINGS],
        header=ALIGNMENT_HEADER,
        rows=alignment_rows(summary),
    )
    intro = render("intro.html", summary=summary)
    return Section(
        "Multiway graphs", findings(summary), body, claims(analysis), card(analysis), intro, pages
    )


def multiway_page(analysis: Analysis, drawing: Markup) -> str:
    """The whole page around `drawing`, which is the analysis's `explorer`."""
    return page("Multiway graph", _section(analysis, drawing, {}).body)


def multiway_section(analysis: Analysis, seed: int, full_page: Path) -> Section:
    """A large graph's drawing is left to the file `full_page`."""
    drawing = explorer(analysis, "distance", seed)
    pages = {full_page: multiway_page(analysis, drawing)}
    if analysis.summary.vertices > REPORT_VERTICES:
        drawing = render("too_large.html", path=full_page)
    return _section(analysis, drawing, pages)
