import textwrap
from pathlib import Path
from typing import Annotated

import typer

from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json, print_table


def command(
    fen: Annotated[str, typer.Argument(help="A position, in quotes.")],
    model: Annotated[
        str,
        typer.Option(
            "--with", metavar="MODEL", help="nnue, the net in the package, or a context model."
        ),
    ] = "nnue",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the board, as .html or .svg.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Show what each piece is worth in a position, beside its table value. Needs no engine.

    \b
    Example:
      chessworth worth "r2q1rk1/pp2bppp/3p4/3Np3/4P3/3Q4/PPP2PPP/R4RK1 w"
    """
    from chessworth.compute.progress import note
    from chessworth.studies.context import api

    found = api.worth(fen, model=model, out=out, force=force)
    if as_json:
        print_json(found)
    else:
        print(textwrap.fill(" ".join(api.summary(found)), 80), end="\n\n")
        print_table(*api.value_table(found))
        print(textwrap.fill(api.legend(found), 80))
    if out:
        note(f"Wrote {out}")
