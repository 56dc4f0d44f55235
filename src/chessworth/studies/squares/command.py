from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from chessworth.lab.options import Files, Force, Json, NoCache, Nodes, engine_flags, game_flags
from chessworth.lab.output import print_json


@engine_flags
@game_flags()
def command(
    files: Files,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for index.html and values.csv.")
    ],
    player: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Value this player's own pieces; repeat for aliases."),
    ] = None,
    labels: Annotated[
        Literal["engine", "eval", "result"],
        typer.Option(help="Ask the engine, read the files' [%eval] comments, or use the results."),
    ] = "engine",
    engine: Annotated[
        str, typer.Option("--with", metavar="ENGINE", help="stockfish, or a UCI engine's path.")
    ] = "stockfish",
    nodes: Nodes = 1000,
    ply_step: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="Label one ply in N. 5 is nearly as sure as 1."),
    ] = 1,
    no_cache: NoCache = False,
    force: Force = False,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Value every piece on every square in your games, and compare them with the masters'.

    \b
    Example:
      chessworth squares games.pgn --player Kasparov --ply-step 5 --out kasparov
    """
    from chessworth.studies.squares.api import square_values

    result = square_values(
        files,
        out,
        players=player or (),
        labels=labels,
        engine=engine,
        nodes=nodes,
        ply_step=ply_step,
        cache=not no_cache,
        force=force,
        **flags,
    )
    if as_json:
        about = {
            "games": result.games,
            "spellings": result.spellings,
            "findings": result.findings,
            "reference": result.reference,
        }
        if result.by_rating is not None:
            about["by_rating"] = result.by_rating.to_dicts()
        print_json(result.metrics | about)
    else:
        print(*result.findings, f"Open {out / 'index.html'} to explore the squares.", sep="\n\n")
