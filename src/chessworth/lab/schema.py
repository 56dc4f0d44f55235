"""The whole of params.yaml: the sections that the core and the studies declare."""

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import create_model

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.params import read_params
from chessworth.lab.project import PARAMS, home
from chessworth.lab.registry import declared, load


@functools.cache
def params_model() -> type[Settings]:
    sections: dict[str, Any] = {name: load("settings", name) for name in declared("settings")}
    return create_model("Params", __base__=Settings, **sections)


def check_params(path: Path = PARAMS) -> Any:
    """Validate every section; a ChessworthError names each unknown key and bad value."""
    values, model = read_params(path), params_model()
    try:
        return model.checked({name: {} for name in model.model_fields} | values)
    except ChessworthError as error:
        raise ChessworthError(f"{path}: {error}") from None


def _paths(value: Any, key: str = "") -> Iterator[tuple[str, Path]]:
    if isinstance(value, Path):
        yield key, value
    elif isinstance(value, Settings | Mapping):
        for name, inner in dict(value).items():
            yield from _paths(inner, f"{key}.{name}".lstrip("."))


def check_paths(params: Settings) -> None:
    """Every file and folder that the params name must exist."""
    for key, path in _paths(params):
        if path.exists() or key == "engine.path":  # a program is also sought on PATH
            continue
        if ".." in path.parts and (real := home() / path).exists():
            raise ChessworthError(
                f"{PARAMS}: {key} is {path}, which a queued or --temp experiment cannot reach from "
                f"its copy of the project. Give the whole path, {real.resolve()}."
            )
        if (home() / path).exists():
            # Neither remedy works on a file whose folder is untracked too.
            top = next(part for part in [*reversed(path.parents), path] if not part.exists())
            raise ChessworthError(
                f"{PARAMS}: {key} is {path}, which this experiment cannot see: a queued or --temp "
                f"experiment gets only tracked files. Run `dvc add {top} && git add {top}.dvc`, "
                f"or give `dvc exp run` the option `--copy-paths {top}`."
            )
        raise ChessworthError(f"{PARAMS}: {key} is {path}, which does not exist. Correct the path.")
