"""Read params.yaml. `pipeline.schema` lists its sections; a stage loads only its own."""

from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.pipeline.project import PARAMS

Section = TypeVar("Section", bound=Settings)


def read_params(path: Path = PARAMS) -> dict[str, Any]:
    """The file as plain values. It is YAML 1.2, as for DVC, so 1e-3 is a number."""
    if not path.is_file():
        raise ChessworthError(
            f"There is no {path} here. Go to a project, or make one with `chessworth init DIR`."
        )
    try:
        params = YAML(typ="safe", pure=True).load(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ChessworthError(f"{path} is not UTF-8, which DVC needs. Save it as UTF-8.") from None
    except MarkedYAMLError as error:
        raise ChessworthError(
            f"{path}, line {error.problem_mark.line + 1}: {error.problem}. Indent with spaces, "
            "give each key once, and quote text that holds a colon or starts with *."
        ) from None
    except (YAMLError, ValueError) as error:
        raise ChessworthError(f"{path} is not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(params, dict):
        raise ChessworthError(f"{path} holds no sections. Restore it from git.")
    return params


def section(name: str, model: type[Section], path: Path = PARAMS) -> Section:
    """One validated section; `name` may be dotted, as in "ingest.squares"."""
    values: Any = read_params(path)
    for key in name.split("."):
        if not isinstance(values, dict) or key not in values:
            raise ChessworthError(f"{path} has no section '{name}'. Add it, or restore the file.")
        values = values[key]
    return model.checked({} if values is None else values, f"{path}: {name}")
