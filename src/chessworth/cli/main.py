"""The entry point."""

import typer

from chessworth.compute.errors import plain_errors
from chessworth.lab.registry import declared, load


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Measure what chess pieces, squares and positions are worth.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name in sorted(declared("commands")):
        command = load("commands", name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    with plain_errors():
        build_app()(prog_name="chessworth")
