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
