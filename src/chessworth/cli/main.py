"""The entry point."""

import pkgutil
from typing import Any

import typer
from typer.core import TyperGroup

from chessworth.compute.errors import plain_errors
from chessworth.lab.registry import declared

_NAMES = ("evaluate", "ingest", "init", "register", "setup", "summary", "sweep", "tables", "ui")
COMMANDS = {name: f"chessworth.cli.commands.{name}:command" for name in _NAMES}
COMMANDS["download"] = "chessworth.cli.commands.download:app"
AUDIENCES = {
    "For researchers": "init setup sweep ui summary register tables download ingest multiway",
    "For coaches and players": "coach review explain place influence evaluate squares",
    "For authors of engines and variants": "match export uci fairy",
}


class _ByAudience(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = dict(self.commands)
        for title, names in (AUDIENCES | {"Other": " ".join(left)}).items():
            commands = {name: left.pop(name) for name in names.split() if name in left}
            if commands:
                with formatter.section(title):
                    formatter.write_dl(
                        [(n, c.get_short_help_str(200)) for n, c in commands.items()]
                    )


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
    with plain_errors():
        build_app()(prog_name="chessworth")
