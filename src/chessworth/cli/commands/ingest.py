from pathlib import Path
from typing import Annotated

import typer

from chessworth.lab.options import (
    Encoding,
    Files,
    Force,
    Json,
    MaxGames,
    MaxRating,
    MinRating,
    Since,
    TimeControl,
    Until,
)
from chessworth.lab.output import print_json


def command(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="Keep games with the same start and moves.")
    ] = False,
    max_pieces: Annotated[
        int | None, typer.Option(metavar="N", help="Only positions with at most N pieces.")
    ] = None,
    min_rating: MinRating = None,
    max_rating: MaxRating = None,
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this player's games; repeatable.")
    ] = None,
    since: Since = None,
    until: Until = None,
    time_control: TimeControl = None,
    max_games: MaxGames = None,
    encoding: Encoding = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Read PGN into games.parquet and positions.parquet; list damaged games in rejected.csv.

    \b
    Example:
      chessworth ingest club.pgn "archive/*.pgn.gz" --out games --min-rating 1800
    """
    from chessworth.games.api import ingest

    counts = ingest(
        files,
        out,
        keep_duplicates=keep_duplicates,
        max_pieces=max_pieces,
        min_rating=min_rating,
        max_rating=max_rating,
        players=player or (),
        since=since,
        until=until,
        time_controls=time_control or (),
        max_games=max_games,
        encoding=encoding,
        force=force,
    )
    if as_json:
        print_json(counts)
    else:
        print(f"{out}: {counts}")
