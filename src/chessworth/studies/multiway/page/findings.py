"""What was measured on a multiway graph, in sentences."""

from chessworth.pages.html.page import Card, Claim, verdict_of
from chessworth.studies.multiway.figures import collapsed_svg
from chessworth.studies.multiway.method.analysis import Analysis, Summary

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


def size(summary: Summary) -> str:
    counts = f"{summary.vertices:,} vertices and {summary.edges:,} edges to depth {summary.depth}"
    if not summary.symmetry:
        return f"The graph has {counts}, with no merging by symmetry."
    if summary.reduction is None:
        return f"The graph has {counts}. Without merging by symmetry it passes the vertex limit."
    return (
        f"The graph has {counts}: merging by symmetry removes {summary.reduction:.1%} of the plain "
        f"graph's {summary.plain_vertices:,} vertices ({summary.plain_edges:,} edges)."
    )


def mates(summary: Summary) -> str:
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


def communities(summary: Summary) -> str:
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
    return [size(summary), mates(summary), communities(summary)]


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
        Claim(PAPER, merging, size(summary), verdict_of(shrinks)),
        Claim(PAPER, "Mate needs the attacking king close by.", distances, verdict_of(closer)),
    ]


def card(analysis: Analysis) -> Card:
    summary = analysis.summary
    answer = (
        f"Within {summary.depth} half-moves of one ending lie {summary.vertices:,} different "
        f"positions{', mirror images aside' * summary.symmetry}, and {summary.checkmates:,} of "
        "them are checkmate."
    )
    known = {name: x for name, x in summary.alignment.items() if x is not None}
    if known and known[best := max(known, key=known.__getitem__)] >= CLEAR_MATCH:
        answer += f" They fall into {summary.communities} clusters, mostly by {TRAITS[best]}."
    elif known:
        answer += " Their clusters follow no simple feature of the board."
    return Card(
        "What does the web of moves from an ending look like?",
        answer,
        "The counts are exact. The clusters are those of this one position, and may differ in "
        "others. In the picture, each disc is one cluster.",
        collapsed_svg(analysis, "community"),
    )
