from pathlib import Path
from typing import Annotated, Any

import typer

from chessworth.lab.options import Files, Force, Json, game_flags
from chessworth.lab.output import print_json


@game_flags()
def command(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="Keep games with the same start and moves.")
    ] = False,
    max_pieces: Annotated[
        int | None, typer.Option(metavar="N", help="Only positions with at most N pieces.")
    ] = None,
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this player's games; repeatable.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    **filters: Any,
) -> None:
    """Read PGN into games.parquet and positions.parquet; list damaged games in rejected.csv.

    \b
    Example:
      chessworth ingest club.pgn "games*.pgn" --out games --since 1990
    """
    from chessworth.games.api import ingest

    counts = ingest(
        files,
        out,
        keep_duplicates=keep_duplicates,
        max_pieces=max_pieces,
        players=player or (),
        force=force,
        **filters,
    )
    if as_json:
        print_json(counts)
    else:
        print(f"{out}: {counts}")
