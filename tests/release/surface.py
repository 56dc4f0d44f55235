"""What users can rely on, as plain values. It runs on the release and on the present code alike."""

import dataclasses
import inspect
import json
import typing
from pathlib import Path

import polars as pl
import typer
from typer.testing import CliRunner

import chessworth
from chessworth.cli.main import build_app

PINS, ENDING = "k7/rqQ3K1/8/8/8/5B2/8/8 w", "8/8/8/4k3/8/8/3PK3/8 w"
STARTER = Path(chessworth.__file__).parents[2] / "data/starter"
GAMES = str(STARTER / "kasparov.pgn.zst")
CALLS = {
    "ingest": ["ingest", GAMES, "--max-games=3", "--out=games"],
    "evaluate": ["evaluate", ENDING, "--moves", "--nodes=100"],
    "squares": ["squares", GAMES, "--player=Kasparov", "--max-games=6", "--nodes=10", "--out=own"],
    "explain": ["explain", PINS, "--nodes=100"],
    "explain --move": ["explain", PINS, "--nodes=100", "--move=Kg6"],
    "explain --against": ["explain", PINS, "--nodes=100", "--against=stockfish"],
    "multiway": ["multiway", ENDING, "--depth=2"],
    "influence": ["influence", PINS],
    "influence --square": ["influence", PINS, "--square=f3"],
    "fairy": ["fairy", "--method=published"],
    "fairy calibrated": ["fairy", "--method=calibrated", "--piece=amazon=QN"],
    "coach": ["coach", GAMES, "--player=Kasparov", "--latest=1", "--nodes=100", "--out=lessons"],
    "review": ["review", GAMES, "--game=1", "--nodes=100"],
    "place": ["place", PINS, "--square=f3", "--nodes=100"],
    "match": ["match", "tuned", "pesto", "--games=2", "--depth=1", "--out=match"],
}


def keys(value, path=""):
    """The path of every key in a JSON value."""
    if isinstance(value, dict):
        return {p for k, v in value.items() for p in (f"{path}/{k}", *keys(v, f"{path}/{k}"))}
    return {p for item in value for p in keys(item, path)} if isinstance(value, list) else set()


def _own_names(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("chessworth")]
    return {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}


def _attributes(kind, path):
    for part in typing.get_args(kind):
        yield from _attributes(part, path)
    if isinstance(kind, type) and kind.__module__.startswith("chessworth"):
        fields = typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}
        for name in {*fields, *getattr(kind, "_fields", ()), *_own_names(kind)}:
            if not name.startswith("_"):
                yield f"{path}.{name}"
                yield from _attributes(fields.get(name), f"{path}.{name}")


def _uses(argument, place):
    """The ways to give an argument. A default or a place that it gains breaks none of them."""
    if argument.kind == argument.VAR_KEYWORD:
        return {f"**{argument.name}"}
    defaults = {"" if argument.default is argument.empty else f"={argument.default!r}", ""}
    places = {"" if argument.kind == argument.KEYWORD_ONLY else f" at {place}", ""}
    return {argument.name + default + where for default in defaults for where in places}


def python_api():
    """Each argument with its place and default, and each attribute of each result."""
    found = set()
    for name in chessworth.__all__:
        found.add(name)
        if inspect.isfunction(thing := getattr(chessworth, name)):
            for place, argument in enumerate(inspect.signature(thing).parameters.values()):
                found |= {f"{name}({use})" for use in _uses(argument, place)}
            thing = typing.get_type_hints(thing)["return"]
        found.update(_attributes(thing, name))
    return found


def flags(command=None, path="chessworth"):
    command = command or typer.main.get_command(build_app())
    found = {path, *(f"{path} {flag}" for param in command.params for flag in param.opts)}
    for name, inner in getattr(command, "commands", {}).items():
        found |= flags(inner, f"{path} {name}")
    return found


def files(folder, patterns=("**/*",)):
    """Each file, with its columns or keys."""
    found = set()
    for path in (p for pattern in patterns for p in folder.glob(pattern) if p.is_file()):
        found.add(name := path.relative_to(folder).as_posix())
        if path.suffix == ".parquet":
            found |= {f"{name} {column}" for column in pl.read_parquet_schema(path)}
        elif path.suffix == ".csv":
            found |= {f"{name} {c}" for c in path.read_text().partition("\n")[0].split(",")}
        elif path.suffix == ".json":
            found |= keys(json.loads(path.read_text()), name)
    return found


def command_output(name):
    """The JSON keys of one of CALLS, and what it writes in the current folder, which is empty."""
    result = CliRunner().invoke(build_app(), [*CALLS[name], "--json"], catch_exceptions=False)
    return keys(json.loads(result.stdout)) | files(Path.cwd())


def project_files(folder):
    kept = "reports", "data/games", "data/labels", "data/splits", "data/classified", "data/multiway"
    models = {path.relative_to(folder).as_posix() for path in folder.glob("models/**/*.*")}
    return files(folder, [f"{name}/**/*" for name in kept]) | models
