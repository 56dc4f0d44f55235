import textwrap
from pathlib import Path
from typing import Annotated, Literal, Unpack

import typer

from chessworth.evaluators.arguments import Uci
from chessworth.lab.options import Force, Json, NoCache, Nodes, engine_flags
from chessworth.lab.output import print_json, print_table


@engine_flags
def command(
    fen: Annotated[str, typer.Argument(help="The first position, in quotes.")],
    depth: Annotated[int, typer.Option(help="Plies from the first position.")],
    no_symmetry: Annotated[
        bool, typer.Option("--no-symmetry", help="Keep mirror images and rotations apart.")
    ] = False,
    max_vertices: Annotated[int, typer.Option(help="Refuse a larger graph.")] = 1_000_000,
    evaluator: Annotated[
        str | None,
        typer.Option(
            "--with",
            metavar="EVALUATOR",
            help="Take values from this evaluator, not from the mates proven inside the graph.",
        ),
    ] = None,
    nodes: Nodes = 1000,
    no_cache: NoCache = False,
    seed: Annotated[int, typer.Option(help="For the communities and the layout.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page (.html) or .graphml.")
    ] = None,
    colour: Annotated[
        Literal["distance", "community", "value"] | None,
        typer.Option(help="What colours show: king distance by default, or value after --with."),
    ] = None,
    collapse: Annotated[
        Literal["distance", "community"] | None,
        typer.Option(help="Give the GraphML a vertex for each group of positions."),
    ] = None,
    force: Force = False,
    as_json: Json = False,
    **uci: Unpack[Uci],
) -> None:
    """Graph every position within some plies, merged by symmetry.

    \b
    Example:
      chessworth multiway "8/6Q1/8/8/8/5K2/7k/8 w" --depth 4 --out queen.html
    """
    from chessworth.compute.progress import note
    from chessworth.studies.multiway.api import multiway
    from chessworth.studies.multiway.page.section import ALIGNMENT_HEADER, alignment_rows, findings

    summary = multiway(
        fen,
        depth,
        symmetry=not no_symmetry,
        max_vertices=max_vertices,
        evaluator=evaluator,
        nodes=nodes,
        cache=not no_cache,
        seed=seed,
        out=out,
        force=force,
        colour=colour,
        collapse=collapse,
        **uci,
    ).summary
    if as_json:
        print_json(summary)
    else:
        print(*(textwrap.fill(line, 80) for line in findings(summary)), "", sep="\n")
        print_table(ALIGNMENT_HEADER, alignment_rows(summary))
    if out:
        note(f"Wrote {out}")
