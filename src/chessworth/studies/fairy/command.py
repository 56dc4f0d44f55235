from pathlib import Path
from typing import Annotated, Literal

import typer

from chessworth.lab.options import Json
from chessworth.lab.output import print_json, print_table


def command(
    method: Annotated[
        Literal["published", "calibrated"],
        typer.Option(help="The article's method on one position, or ours with mobility."),
    ] = "published",
    piece: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=BETZA",
            help="Add a piece in Betza notation, or a built-in one by name, such as nightrider.",
        ),
    ] = None,
    fen: Annotated[
        str | None,
        typer.Option("--fen", metavar="FEN", help="A position to use in place of the article's."),
    ] = None,
    colour: Annotated[
        Literal["white", "black"] | None,
        typer.Option(help="The colour of the piece that is placed; black as in the article."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the result, as .html or .svg.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Value fairy pieces in pawns.

    \b
    Examples:
      chessworth fairy --piece camel --out fairy.html
      chessworth fairy --method calibrated --piece "short-rook=R4"
    """
    from chessworth.studies.fairy.api import fairy_values

    result = fairy_values(piece or (), method=method, fen=fen, colour=colour, out=out)
    if as_json:
        print_json(result)
    else:
        print_table(*result.as_table(), left=2)
