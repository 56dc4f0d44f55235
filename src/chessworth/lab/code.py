"""The files of the package that a piece of code needs, and their digests.

The `check` stage writes a list for each stage, and the stage depends on that. So it goes stale
when its own code changes, and only then, whether chessworth is a checkout or is installed.
"""

import ast
import functools
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from chessworth.lab.registry import declared

PACKAGE = Path(__file__).parent.parent


def _file(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif not isinstance(node, ast.expr):
            yield from _imports(node)


@functools.cache
def _needs(path: Path) -> list[Path]:
    """The modules that a module imports, and the templates and tables that lie beside it."""
    names = _imports(ast.parse(path.read_bytes()))
    modules = [_file(name) for name in names if name.startswith("chessworth.")]
    data = [p for p in path.parent.glob("[!.]*") if p.suffix in _DATA]
    return [file for file in modules + data if file.is_file()]


_DATA = (".html", ".css", ".js", ".jinja", ".csv", ".json", ".parquet")


def code_files(modules: Iterable[str]) -> set[Path]:
    """All that these modules need, less the `__init__.py` files, which only declare."""
    found: set[Path] = set()
    waiting = [_file(module.partition(":")[0]) for module in modules]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _needs(path) if path.suffix == ".py" else ()
    return found


def stage_files(stage: str) -> set[Path]:
    sections = declared("sections").values() if stage == "report" else ()
    return code_files([declared("stages")[stage], *sections])


def digests(files: Iterable[Path]) -> str:
    """A line for each of the package's files, as `sha256sum` prints it."""
    return "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(PACKAGE)}\n"
        for path in sorted(files)
    )
