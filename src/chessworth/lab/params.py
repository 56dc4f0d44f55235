"""Read and edit params.yaml. `pipeline.schema` lists its sections; a stage loads only its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from chessworth.compute.atomic import atomic_file
from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.project import PARAMS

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


def update_params(name: str, values: Mapping[str, Any], path: Path = PARAMS) -> None:
    """Set keys of the dotted section `name`, keeping the file's comments and layout."""
    if not values:
        return
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    params = node = yaml.load(path.read_text(encoding="utf-8-sig"))
    for key in filter(None, name.split(".")):
        if node.get(key) is None:
            node[key] = {}
        node = node[key]
    for key, value in values.items():
        # At the top, since the comment above the next section hangs on this one's last key.
        if key in node or not name or not hasattr(node, "insert"):
            node[key] = value
        else:
            node.insert(0, key, value)
    with atomic_file(path) as scratch:
        yaml.dump(params, scratch)
