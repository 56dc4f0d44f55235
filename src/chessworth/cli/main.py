"""The entry point."""

import os
import pkgutil
import threading
from collections.abc import Mapping
from typing import Any

import typer
from typer.core import TyperGroup

from chessworth.compute.errors import plain_errors
from chessworth.lab.registry import declared

_OF_A_PROJECT = ("init", "register", "setup", "summary", "sweep", "tables", "ui")
COMMANDS = {
    **{name: f"chessworth.cli.project:{name}" for name in _OF_A_PROJECT},
    "download": "chessworth.cli.download:app",
    "evaluate": "chessworth.cli.evaluate:command",
    "ingest": "chessworth.cli.ingest:command",
}
AUDIENCES = {
    "For researchers": (
        "init setup positions sweep compare promote ui summary register tables download ingest "
        "multiway"
    ),
    "For coaches and players": "coach review explain worth place influence evaluate squares",
    "For authors of engines and variants": "match export uci fairy",
}
INTERRUPTED = 130
GRACE = 1.0
"""Seconds after Ctrl-C in which threads may end by themselves."""


def by_audience(commands: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The commands by name, under the titles of those whom they serve."""
    left = dict(commands)
    groups = {
        title: {name: left.pop(name) for name in names.split() if name in left}
        for title, names in AUDIENCES.items()
    }
    return {title: group for title, group in (groups | {"Other": left}).items() if group}


class _ByAudience(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, commands in by_audience(self.commands).items():
            rows = [(name, command.get_short_help_str(200)) for name, command in commands.items()]
            with formatter.section(title):
                formatter.write_dl(rows)


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_ByAudience,
        help="Measure what chess pieces, squares and positions are worth.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name, target in sorted((COMMANDS | declared("commands")).items()):
        command = pkgutil.resolve_name(target)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    try:
        with plain_errors():
            build_app()(prog_name="chessworth")
    except SystemExit as end:
        if end.code == INTERRUPTED:
            # Python waits for threads at exit, and one that is compiling cannot be stopped.
            timer = threading.Timer(GRACE, os._exit, [INTERRUPTED])
            timer.daemon = True
            timer.start()
        raise
