"""What was measured on a multiway graph, in sentences."""

from chessworth.studies.multiway.method.analysis import Summary

TRAITS = {
    "king_distance": "the distance between the kings",
    "material": "material",
    "value": "value",
    "white_king": "the white king's square",
    "black_king": "the black king's square",
    "other_pieces": "the other pieces' squares",
}
ALIGNMENT_HEADER = ["Communities against", "Adjusted mutual information"]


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
