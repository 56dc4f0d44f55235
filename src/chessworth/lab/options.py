"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from chessworth.compute.errors import ChessworthError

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
Force = Annotated[
    bool, typer.Option("--force", help="Replace files even if chessworth did not write them.")
]

_UCI_FLAGS = {
    "option": Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="One of the engine's UCI options; repeatable."),
    ],
    "timeout": Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The engine's time for a position.")
    ],
    "engine_depth": Annotated[
        int | None, typer.Option(metavar="N", help="Limit the engine by depth, and not by nodes.")
    ],
}


def parse_options(texts: list[str] | None) -> dict[str, str]:
    """UCI options from NAME=VALUE."""
    for text in texts or ():
        if "=" not in text:
            raise ChessworthError(f'The option {text!r} has no value. Write "NAME=VALUE".')
    return dict(text.split("=", 1) for text in texts or ())


def engine_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Fill a command's `**uci: Unpack[Uci]` from --option, --timeout and --engine-depth."""

    @functools.wraps(command)
    def with_flags(*arguments: Any, option: list[str] | None = None, **named: Any) -> None:
        command(*arguments, options=parse_options(option), **named)

    *own, _ = inspect.signature(command).parameters.values()
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _UCI_FLAGS.items()
    ]
    with_flags.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
    return with_flags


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
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text that is not Unicode, such as cp1251.")
]
Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="PGN files, compressed or not; folders; patterns."),
]
