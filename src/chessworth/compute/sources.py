"""What a piece of code depends on, and digests of it that change only when its behaviour may.

Stages, checkpoints, sweeps, saved plug-in models, compiled kernels and Dask workers all judge
"the same code" by these.
"""

import ast
import functools
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent.parent

_NOT_DATA = (".py", ".pyc", ".md", ".typed", ".orig", "~")
_TABLEBASES = (".rtbw", ".rtbz")
_NO_BEARING_ON_RESULTS = {
    "chessworth",
    "dask",
    "distributed",
    "mlflow",
    "platformdirs",
    "plugins",
    "psutil",
    "rich",
    "ruamel",
    "sqlalchemy",
    "typer",
    "urllib3",
}
"""Libraries that only report, record or carry the work, and the code that is digested itself."""


@dataclass(frozen=True)
class _Module:
    digest: str
    imports: tuple[ast.Import | ast.ImportFrom, ...]
    reads_data: bool
    """Whether it asks where it lies, as it must to read the files beside it."""


def _does_nothing(node: Any, parent: ast.AST) -> bool:
    if isinstance(node, ast.Expr):  # a docstring, or `...`
        return isinstance(node.value, ast.Constant)
    if isinstance(node, ast.Constant):  # some versions of Python pad f-strings with ""
        return node.value == "" and isinstance(parent, ast.JoinedStr)
    return isinstance(node, ast.Pass)


def _outline(node: Any) -> Any:
    """A syntax tree as plain values, less the empty fields, which differ between Pythons."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            if items := [_outline(item) for item in value if not _does_nothing(item, node)]:
                fields[name] = items
        elif value is not None and name != "ctx":
            fields[name] = _outline(value)
    return [type(node).__name__, fields]


def _import_statements(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """All that can run, also inside functions."""
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        children = node.orelse
    for child in children:
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _import_statements(child)


@functools.cache
def _parsed(source: bytes) -> _Module:
    tree = ast.parse(source)
    outline = json.dumps(_outline(tree), sort_keys=True)
    return _Module(
        digest=hashlib.sha256(outline.encode()).hexdigest(),
        imports=tuple(_import_statements(tree)),
        reads_data='"__file__"' in outline,
    )


def code_digest(source: bytes) -> str:
    """Comments, docstrings, layout and Python's version do not count. Raises SyntaxError."""
    return _parsed(source).digest


def _files_below(folder: Path) -> list[Path]:
    """Hidden files and Python's caches aside."""
    found = []
    for path in sorted(folder.glob("[!.]*")):
        if path.is_file():
            found.append(path)
        elif path.is_dir() and path.name != "__pycache__":
            found += _files_below(path)
    return found


def path_digest(path: Path) -> str:
    """Of what a Python file does, of another file's bytes, or of all that is in a folder."""
    if path.is_dir():
        return _combined(digests(_files_below(path), path))
    if path.suffix == ".py":
        return code_digest(path.read_bytes())
    if path.suffix in _TABLEBASES:  # they run to gigabytes, and a name has one right content
        return _combined(path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _combined(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def digests(files: Iterable[Path], base: Path = PACKAGE) -> dict[str, str]:
    """Each file's digest, by its path from `base`, in order."""
    return {path.relative_to(base).as_posix(): path_digest(path) for path in sorted(files)}


def module_file(name: str, package: Path = PACKAGE) -> Path | None:
    """The file of "package.module" or "package.module:attribute", if `package` has one."""
    top, *parts = name.partition(":")[0].split(".")
    if top != package.name:
        return None
    stem = package.joinpath(*parts)
    candidates = [stem / "__init__.py", *([stem.with_suffix(".py")] if parts else [])]
    return next((path for path in candidates if path.is_file()), None)


def _imported_files(path: Path, package: Path) -> Iterator[Path | None]:
    for statement in _parsed(path.read_bytes()).imports:
        if isinstance(statement, ast.Import):
            yield from (module_file(alias.name, package) for alias in statement.names)
            continue
        parents: tuple[str, ...] = ()
        if statement.level:
            parents = path.relative_to(package.parent).parts[: -statement.level]
        module = ".".join(filter(None, [*parents, statement.module]))
        for alias in statement.names:
            yield module_file(f"{module}.{alias.name}", package) or module_file(module, package)


@functools.cache
def _own_imports(path: Path) -> list[Path | None]:
    """A plug-in may be edited and loaded again while a process runs, but chessworth is not."""
    return list(_imported_files(path, PACKAGE))


def _data_beside(module: Path) -> list[Path]:
    """Templates, tables and nets in its folder, and in the folders there that hold no code."""
    files = []
    for path in module.parent.glob("[!._]*"):
        if not any(path.glob("*.py")):
            files += _files_below(path) if path.is_dir() else [path]
    return [path for path in files if not path.name.endswith(_NOT_DATA)]


def imported_files(files: Iterable[Path], package: Path = PACKAGE) -> set[Path]:
    """These Python files, and those in the folder `package` that they import, directly or not."""
    found: set[Path] = set()
    waiting = list(files)
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            imports = _own_imports(path) if package == PACKAGE else _imported_files(path, package)
            waiting += filter(None, imports)
    return found


def code_files(modules: Iterable[str]) -> set[Path]:
    """All of chessworth's files that these modules need: code, and the data that it reads."""
    starts = []
    for module in modules:
        if (path := module_file(module)) is None:
            raise ModuleNotFoundError(f"chessworth has no module {module}")
        starts.append(path)
    code = imported_files(starts)
    readers = [path for path in code if _parsed(path.read_bytes()).reads_data]
    return code.union(*map(_data_beside, readers))


@functools.cache
def _versions(library: str) -> dict[str, str]:
    """By name, of the installed distributions that give this top-level import."""
    try:
        found = [metadata.distribution(library)]
    except metadata.PackageNotFoundError:  # few have another name, and the search takes a second
        found = list(map(metadata.distribution, _distributions().get(library, ())))
    return {each.name: each.version.partition("+")[0] for each in found}


_distributions = functools.cache(metadata.packages_distributions)


def library_versions(files: Iterable[Path]) -> dict[str, str]:
    """The version of each installed library that these files import and that bears on results."""
    names = set()
    for path in (path for path in files if path.suffix == ".py"):
        for statement in _parsed(path.read_bytes()).imports:
            if isinstance(statement, ast.Import):
                names |= {alias.name for alias in statement.names}
            elif statement.module and not statement.level:
                names.add(statement.module)
    libraries = {name.partition(".")[0] for name in names}
    libraries -= _NO_BEARING_ON_RESULTS | sys.stdlib_module_names
    return dict(sorted(pair for library in libraries for pair in _versions(library).items()))


def fingerprint(files: Iterable[Path], base: Path = PACKAGE) -> str:
    """A line for each file and each library that they import, for a stage to depend on."""
    files = list(files)
    entries = digests(files, base) | library_versions(files)
    return "".join(f"{value}  {name}\n" for name, value in entries.items())


def named_inputs(options: Any) -> str:
    """A line with the digest of each file or folder that a text in these nested options names."""
    if isinstance(options, Mapping):
        return named_inputs(list(options.values()))
    if isinstance(options, list | tuple):
        return "".join(map(named_inputs, options))
    if not isinstance(options, str | Path) or not os.path.exists(options):  # noqa: PTH110
        return ""  # unlike Path.exists, that allows a text which is too long to be a name
    if Path.cwd().is_relative_to(Path(options).resolve()):  # "." or "/" is no input
        return ""
    return f"{path_digest(Path(options))}  {options}\n"
