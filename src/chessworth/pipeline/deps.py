"""Write into dvc.yaml the source files that each stage imports: python -m chessworth.pipeline.deps

A stage then goes stale when its own code changes, and only then.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from chessworth.compute.atomic import write_text

SOURCE = Path("src")
PACKAGE = SOURCE / "chessworth"

LOADED_BY_NAME = {
    "influence": ["chessworth.studies.squares.evaluator"],
    "sweep": ["chessworth.studies.endgames.objective"],
}
"""By stage, the modules that it imports with importlib, which no import statement shows."""

_STAGE = re.compile(
    r"(?P<head> +cmd: python src/stage\.py (?P<name>\w+).*\n"
    r"(?P<indent> +)deps:\n(?:(?P=indent)  - (?!src/).*\n)*)"
    r"(?:(?P=indent)  - src/.*\n)*"
)


def _file(module: str) -> Path:
    return SOURCE.joinpath(*module.split(".")).with_suffix(".py")


def _needs(path: Path) -> Iterator[Path]:
    """The modules that a module imports, and the figure assets that it names."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (_file(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield _file(node.module)
            yield from (_file(f"{node.module}.{alias.name}") for alias in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"[\w-]+\.(js|css)", str(node.value)):
            yield PACKAGE / "figures" / "assets" / str(node.value)


def stage_files(stage: str) -> set[Path]:
    """A stage's code, less the `__init__.py` files, which do no work."""
    found: set[Path] = set()
    waiting = [_file(f"chessworth.pipeline.stages.{stage}")]
    waiting += map(_file, LOADED_BY_NAME.get(stage, []))
    while waiting:
        path = waiting.pop()
        if path not in found and path.is_file():
            found.add(path)
            waiting += _needs(path) if path.suffix == ".py" else ()
    return found


def _shortened(files: set[Path]) -> list[Path]:
    """A folder stands for its files where the stage needs them all."""
    paths = set()
    for path in files:
        others = {p for p in path.parent.glob("[!.]*") if not p.name.startswith("__")}
        paths.add(path.parent if others <= files else path)
    return sorted(paths)


def with_deps(dvc_yaml: str) -> str:
    """The text with each stage's src/ deps, which come last in its list, brought up to date."""

    def rewrite(stage: re.Match[str]) -> str:
        paths = _shortened(stage_files(stage["name"]))
        return stage["head"] + "".join(f"{stage['indent']}  - {p.as_posix()}\n" for p in paths)

    return _STAGE.sub(rewrite, dvc_yaml)


if __name__ == "__main__":
    write_text(Path("dvc.yaml"), with_deps(Path("dvc.yaml").read_text(encoding="utf-8")))
