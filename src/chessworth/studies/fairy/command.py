from pathlib import Path
from typing import Annotated, Literal

import typer

from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json, print_table


def command(
    method: Annotated[
        Literal["calibrated", "played", "published"] | None,
        typer.Option(
            help="calibrated, the default, estimates from mobility in seconds. played plays games, "
            "in about a minute a piece. published is Neoliminal's count on one position, which "
            "--fen and --colour imply."
        ),
    ] = None,
    piece: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=BETZA",
            help="A piece in Betza notation, a built-in one such as commoner, or all; repeatable.",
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
    games: Annotated[
        int | None,
        typer.Option(metavar="N", help="Games for each piece: 2400, or 1200 if played in pairs."),
    ] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="PLIES", help="How deep those games are searched: 3.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Seeds the games: 0.")] = None,
    start: Annotated[
        float | None,
        typer.Option(metavar="PAWNS", help="The value that play starts from: the calibrated one."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the result as .html or .svg, or save it as .csv."),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Value fairy pieces in pawns.

    \b
    Examples:
      chessworth fairy --piece "short-rook=R4" --out fairy.html
      chessworth fairy --method played --piece "phoenix=WA" --games 100 --out phoenix.html
      chessworth fairy --method played    # the built-in pieces' shipped values
      chessworth fairy --method published
    """
    from chessworth.studies.fairy.api import fairy_values

    result = fairy_values(
        piece or (),
        method=method,
        fen=fen,
        colour=colour,
        out=out,
        force=force,
        games=games,
        depth=depth,
        seed=seed,
        start=start,
    )
    if as_json:
        print_json(result)
    else:
        print_table(*result.as_table(), left=2)
        print(f"Method: {result.method}.")
        if result.table:
            print(f"The calibration table is {result.table}.")
