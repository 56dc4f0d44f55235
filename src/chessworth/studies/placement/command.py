import textwrap
from pathlib import Path
from typing import Annotated, Unpack

import typer

from chessworth.evaluators.arguments import Uci
from chessworth.lab.options import Force, Json, NoCache, Nodes, With, engine_flags
from chessworth.lab.output import print_json, print_table


@engine_flags
def command(
    fen: Annotated[str, typer.Argument(help="A position, in quotes.")],
    square: Annotated[
        str, typer.Option("--square", metavar="SQUARE", help="Where the piece stands now.")
    ],
    evaluator: With = "stockfish",
    nodes: Nodes = 20_000,
    no_cache: NoCache = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the board, as .html or .svg.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    **uci: Unpack[Uci],
) -> None:
    """Show where a piece would stand best, and the route there.

    \b
    Examples:
      chessworth place "r2q1rk1/pp2bppp/3p4/4p3/4P3/1N1Q4/PPP2PPP/R4RK1 w" --square b3
      chessworth place "4k3/pp6/3p4/4p3/4P3/1N6/PPP5/4K3 w" --square b3 --with nnue
    """
    from chessworth.compute.progress import note
    from chessworth.studies.placement import page
    from chessworth.studies.placement.api import place

    found = place(
        fen,
        square,
        evaluator=evaluator,
        nodes=nodes,
        cache=not no_cache,
        out=out,
        force=force,
        **uci,
    )
    if as_json:
        print_json(found)
    else:
        print(textwrap.fill(" ".join(page.summary(found)), 80, break_on_hyphens=False))
        print("", *page.text_board(found), textwrap.fill(page.LEGEND, 80), sep="\n")
        header, rows = page.table(found)
        if rows:
            print()
            print_table(header, rows, left=4)
            print(textwrap.fill(page.ROUTE_LEGEND, 80))
    if out:
        note(f"Wrote {out}")
