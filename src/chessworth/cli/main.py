"""The entry point. Every module of `cli.commands` is a command of the same name."""

import importlib
import pkgutil

import typer

from chessworth.cli import commands
from chessworth.compute.errors import plain_errors


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Measure what chess pieces, squares and positions are worth.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=found.name)
        else:
            app.command(found.name)(module.command)
    return app


def main() -> None:
    with plain_errors():
        build_app()(prog_name="chessworth")
