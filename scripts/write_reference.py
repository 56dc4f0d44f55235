"""Write the second half of docs/reference.md and docs/commands.md, from the settings and the help.

python scripts/write_reference.py
"""

import inspect
import json
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from chessworth.cli.main import build_app, by_audience
from chessworth.lab.params import read_params
from chessworth.lab.schema import params_model
from chessworth.lab.template import DEFAULT_PARAMS

DOCS = Path(__file__).parent.parent / "docs"
MARKER = "<!-- scripts/write_reference.py writes what follows; run `make docs`. -->"


def _cell(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", "\\|")


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _as_yaml(value: Any) -> str:
    text = json.dumps(to_jsonable_python(value), ensure_ascii=False).replace('"', "")
    return f"`{_cell(text)}`"


def _nested(annotation: Any, path: str) -> Iterator[tuple[str, type[BaseModel]]]:
    """The settings classes in a field's type, each with its dotted path in params.yaml."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield path, annotation
    step = {dict: ".NAME", tuple: "[N]", list: "[N]"}.get(typing.get_origin(annotation), "")
    for part in typing.get_args(annotation):
        yield from _nested(part, path + step)


def _meaning(field: FieldInfo) -> str:
    is_choice = typing.get_origin(field.annotation) is typing.Literal
    choices = ", ".join(map(_as_yaml, typing.get_args(field.annotation))) if is_choice else ""
    return _cell(field.description) + (f" One of {choices}." if choices else "")


def _default(field: FieldInfo, shipped: Any) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if isinstance(default, BaseModel) or (isinstance(default, dict) and default):
        return ""
    if isinstance(shipped, int | float) and shipped != default:
        return f"{_as_yaml(default)}; params.yaml sets {_as_yaml(shipped)}"
    return _as_yaml(default)


def _settings(path: str, model: type[BaseModel], shipped: Any, seen: dict[type, str]) -> str:
    """A table of the keys under `path`, and then those of the groups within it."""
    heading = f"### `{path}`"
    if model in seen:
        return f"{heading}\n\nThe keys of `{seen[model]}`."
    seen[model] = path
    shipped = shipped if isinstance(shipped, dict) else {}
    rows, groups = [], []
    for name, field in model.model_fields.items():
        meaning = _meaning(field)
        for inner, kind in _nested(field.annotation, f"{path}.{name}"):
            if kind in seen:
                meaning += f" Its keys are those of `{seen[kind]}`."
            else:
                values = shipped.get(name) if inner == f"{path}.{name}" else None
                groups.append(_settings(inner, kind, values, seen))
        rows.append([f"`{name}`", _default(field, shipped.get(name)), meaning.strip()])
    return "\n\n".join([heading, _table(["Key", "Default", "Meaning"], rows), *groups])


def params_text() -> str:
    shipped, fields = read_params(DEFAULT_PARAMS), params_model().model_fields
    seen: dict[type, str] = {}
    parts = ["## Params"]
    for name in dict.fromkeys([*shipped, *fields]):
        for path, model in _nested(fields[name].annotation, name):
            parts.append(_settings(path, model, shipped.get(path), seen))
    return "\n\n".join(parts)


def leaf_commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each command by the words that call it, such as "download syzygy"."""
    group = group or typer.main.get_command(build_app())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from leaf_commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def split_help(command: Any) -> tuple[str, list[str]]:
    """A command's description, and its examples."""
    text = inspect.cleandoc(command.help).replace("\b", "")
    description, examples = re.split(r"Examples?:", text)
    lines = re.sub(r"\\\n\s*", "", examples).strip().splitlines()
    return description.strip(), [line.strip() for line in lines]


def _command(name: str, command: Any) -> str:
    context = command.context_class(command, info_name=name)
    usage = " ".join(["chessworth", name, *command.collect_usage_pieces(context)])
    usage = usage.replace("{", "").replace("}", "")
    records = filter(None, (param.get_help_record(context) for param in command.params))
    rows = [[f"`{_cell(flag)}`", _cell(meaning)] for flag, meaning in records]
    description, examples = split_help(command)
    parts = [f"### {name}", f"`{usage}`", description]
    parts.append(_table(["Argument or option", "Meaning"], rows))
    parts.append("\n".join(["```console", *examples, "```"]))
    return "\n\n".join(parts)


def commands_text() -> str:
    leaves = dict(leaf_commands())
    parts = []
    for title, names in by_audience({words.split()[0]: None for words in leaves}).items():
        parts.append(f"## {title}")
        for name in names:
            own = [words for words in leaves if words.split()[0] == name]
            parts += [_command(words, leaves[words]) for words in own]
    return "\n\n".join(parts)


GENERATED = {"reference.md": params_text, "commands.md": commands_text}


def current_page(name: str) -> str:
    written, _ = (DOCS / name).read_text(encoding="utf-8").split(MARKER)
    return f"{written}{MARKER}\n\n{GENERATED[name]()}\n"


if __name__ == "__main__":
    for page in GENERATED:
        (DOCS / page).write_text(current_page(page), encoding="utf-8")
