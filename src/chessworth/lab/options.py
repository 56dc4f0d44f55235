"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, TypeAlias

import typer

from chessworth.compute.errors import ChessworthError

Command: TypeAlias = Callable[..., None]

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
With = Annotated[
    str,
    typer.Option(
        "--with",
        metavar="EVALUATOR",
        help="stockfish, nnue, a table, or a UCI engine, Syzygy folder, label table or model.",
    ),
]
Nodes = Annotated[int, typer.Option(min=1, help="An engine's node limit for each position.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor keep engine labels.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that are not as chessworth left them.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text that is not Unicode, such as cp1251.")
]
Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="PGN files, compressed or not; folders; patterns."),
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
_GAME_FLAGS = {
    "min_rating": Annotated[
        int | None, typer.Option(metavar="ELO", help="Both players rated at least this.")
    ],
    "max_rating": Annotated[
        int | None, typer.Option(metavar="ELO", help="Both players rated at most this.")
    ],
    "since": Annotated[
        str | None, typer.Option(metavar="DATE", help="From 2019, 2019-06 or 2019-06-30 on.")
    ],
    "until": Annotated[
        str | None, typer.Option(metavar="DATE", help="Up to the end of this year, month or day.")
    ],
    "time_control": Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEED", help="bullet, blitz, rapid, classical or correspondence; repeatable."
        ),
    ],
    "max_games": Annotated[
        int | None, typer.Option(metavar="N", help="Stop once N games are kept.")
    ],
    "encoding": Encoding,
}


def parse_options(texts: list[str] | None) -> dict[str, str]:
    """UCI options from NAME=VALUE."""
    for text in texts or ():
        if "=" not in text:
            raise ChessworthError(f'The option {text!r} has no value. Write "NAME=VALUE".')
    return dict(text.split("=", 1) for text in texts or ())


def _with_flags(command: Command, wrapper: Command, flags: Mapping[str, Any]) -> Command:
    """Make Typer see `wrapper` as `command`, with `flags` in the place of its `**keywords`."""
    parameters = inspect.signature(command).parameters.values()
    own = [each for each in parameters if each.kind != each.VAR_KEYWORD]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in flags.items()
    ]
    functools.update_wrapper(wrapper, command)
    wrapper.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return wrapper


def engine_flags(command: Command) -> Command:
    """Fill a command's `**uci: Unpack[Uci]` from --option, --timeout and --engine-depth."""

    def wrapper(*arguments: Any, option: list[str] | None = None, **named: Any) -> None:
        command(*arguments, options=parse_options(option), **named)

    return _with_flags(command, wrapper, _UCI_FLAGS)


def game_flags(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Fill a command's `**flags` from the game filters, under the names that `ingest` takes."""
    flags = {name: kind for name, kind in _GAME_FLAGS.items() if name not in without}

    def decorate(command: Command) -> Command:
        def wrapper(*arguments: Any, time_control: list[str] | None = None, **named: Any) -> None:
            command(*arguments, time_controls=time_control or (), **named)

        return _with_flags(command, wrapper, flags)

    return decorate
