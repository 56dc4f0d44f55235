"""Build, measure and draw the graph of all positions within some plies."""

from pathlib import Path
from typing import Unpack

from chessworth.board.notation import parse_fen
from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_file
from chessworth.evaluators.arguments import Uci
from chessworth.evaluators.protocol import Evaluator
from chessworth.lab.evaluators import open_evaluator
from chessworth.studies.multiway.figures import COLOURINGS, Colouring, write_graphml
from chessworth.studies.multiway.method.analysis import GROUPINGS, Analysis, Grouping, analyse
from chessworth.studies.multiway.page.explorer import explorer
from chessworth.studies.multiway.page.section import multiway_page
from chessworth.studies.multiway.settings import MAX_VERTICES, Multiway


def _check_options(out: str | Path | None, colour: str | None, collapse: str | None) -> None:
    if colour not in (None, *COLOURINGS):
        raise ChessworthError(f"Cannot colour by {colour!r}. Choose {', '.join(COLOURINGS)}.")
    if collapse not in (None, *GROUPINGS):
        raise ChessworthError(f"Cannot collapse by {collapse!r}. Choose {' or '.join(GROUPINGS)}.")
    if collapse and Path(out or "").suffix.lower() != ".graphml":
        raise ChessworthError("Collapsing needs a .graphml output. A page shows both groupings.")


def multiway(
    fen: str,
    depth: int,
    *,
    symmetry: bool = True,
    max_vertices: int = MAX_VERTICES,
    evaluator: str | Path | Evaluator | None = None,
    nodes: int = 1000,
    cache: bool = True,
    seed: int = 0,
    out: str | Path | None = None,
    force: bool = False,
    colour: Colouring | None = None,
    collapse: Grouping | None = None,
    **uci: Unpack[Uci],
) -> Analysis:
    """The graph of every position within `depth` plies; its `summary` holds the counts.

    Values are the evaluator's, or with none the mates proven inside the graph. `out` is an .html
    page or a .graphml file, coloured by `colour`: by default by value if there is an evaluator,
    else by king distance. With `collapse`, the GraphML has a vertex for each group. `force`
    replaces a file that is not chessworth's.

    Raises ChessworthError for an impossible FEN, or as soon as the graph passes `max_vertices`.
    """
    board = parse_fen(fen)
    settings = Multiway.checked(
        {"depth": depth, "symmetry": symmetry, "max_vertices": max_vertices, "seed": seed}
    )
    _check_options(out, colour, collapse)
    with output_file(out, (".html", ".graphml"), force=force) as path:
        judge = None
        if evaluator is not None:
            judge = open_evaluator(evaluator, nodes=nodes, cache=cache, **uci)
        analysis = analyse(board, settings, judge)
        colour = colour or ("value" if judge else "distance")
        if path and path.suffix.lower() == ".html":
            write_text(path, multiway_page(analysis, explorer(analysis, colour, seed)))
        elif path:
            write_graphml(path, analysis, colour, collapse)
    return analysis
