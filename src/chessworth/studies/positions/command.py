"""The command `positions`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from chessworth.lab.options import Force, Json
from chessworth.lab.output import print_json, print_table


def command(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files of labelled positions, folders or patterns."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    view: Annotated[
        Literal["white", "mover"] | None,
        typer.Option(help="Whose side the scores are from, where the files leave it open."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(metavar="U", help="pawns, cp, or the number of units in a pawn."),
    ] = None,
    blend: Annotated[
        float, typer.Option(min=0, max=1, help="The game result's share of the target.")
    ] = 0,
    max_positions: Annotated[
        int | None, typer.Option("--max", min=1, metavar="N", help="Read only the first N rows.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Split labelled positions into shards to train on; list bad rows in rejected.csv.

    It reads CSV, Parquet, EPD, tuners' text, Lichess's evaluations, binpack and PGN with [%eval].

    \b
    Example:
      chessworth positions evals.csv --out positions --max 1000000
    """
    from chessworth.labelled.split import prepare_positions

    counts = prepare_positions(
        files, out, view=view, unit=unit, blend=blend, max_positions=max_positions, force=force
    )
    if as_json:
        print_json(counts)
        return
    rows = [
        [
            str(file.path),
            file.format,
            file.view or "",
            str(file.unit or "").removesuffix(".0"),
            f"{file.rows:,}",
        ]
        for file in counts.files
    ]
    print_table(["File", "Format", "View", "Unit", "Rows"], rows, left=4)
    print(f"\n{out}: {counts}")
