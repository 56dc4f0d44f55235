from pathlib import Path
from typing import Annotated, Literal, Unpack

import typer

from chessworth.evaluators.arguments import Uci
from chessworth.lab.options import (
    Encoding,
    Files,
    Force,
    Json,
    MaxGames,
    MaxRating,
    MinRating,
    NoCache,
    Nodes,
    Since,
    TimeControl,
    Until,
    engine_flags,
)
from chessworth.lab.output import print_json


@engine_flags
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
    min_rating: MinRating = None,
    max_rating: MaxRating = None,
    since: Since = None,
    until: Until = None,
    time_control: TimeControl = None,
    max_games: MaxGames = None,
    encoding: Encoding = None,
    force: Force = False,
    as_json: Json = False,
    **uci: Unpack[Uci],
) -> None:
    """Value every piece on every square in your games, and compare them with the masters'.

    \b
    Example:
      chessworth squares my-games.pgn --player "Magnus Carlsen" --out carlsen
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
        min_rating=min_rating,
        max_rating=max_rating,
        since=since,
        until=until,
        time_controls=time_control or (),
        max_games=max_games,
        encoding=encoding,
        force=force,
        **uci,
    )
    if as_json:
        about = {"games": result.games, "spellings": result.spellings, "findings": result.findings}
        if result.by_rating is not None:
            about["by_rating"] = result.by_rating.to_dicts()
        print_json(result.metrics | about)
    else:
        print(*result.findings, f"Open {out / 'index.html'} to explore the squares.", sep="\n\n")
