"""Options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
With = Annotated[
    str,
    typer.Option(
        "--with",
        metavar="EVALUATOR",
        help="stockfish, or the path of a UCI engine, Syzygy folder, label table or saved model.",
    ),
]
Nodes = Annotated[int, typer.Option(min=1, help="An engine's node limit for each position.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor keep engine labels.")]

# Which games to read
MinRating = Annotated[
    int | None, typer.Option(metavar="ELO", help="Both players rated at least this.")
]
MaxRating = Annotated[
    int | None, typer.Option(metavar="ELO", help="Both players rated at most this.")
]
Since = Annotated[
    str | None, typer.Option(metavar="DATE", help="From 2019, 2019-06 or 2019-06-30 on.")
]
Until = Annotated[
    str | None, typer.Option(metavar="DATE", help="Up to the end of this year, month or day.")
]
TimeControl = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SPEED", help="bullet, blitz, rapid, classical or correspondence; repeatable."
    ),
]
MaxGames = Annotated[int | None, typer.Option(metavar="N", help="Stop once N games are kept.")]
Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="PGN files, compressed or not; folders; patterns."),
]
