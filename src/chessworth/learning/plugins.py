"""Load the nets, routers and callbacks that a project keeps in its plugins/ folder.

A plug-in is named as `plugins/FILE.py:NAME`. No other file is ever run, so a saved model that
names one can reach only code that the user has put there.
"""

import hashlib
import importlib
import re
import sys
import traceback
import types
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from chessworth.compute.errors import ChessworthError
from chessworth.compute.sources import digests, fingerprint, imported_files, named_inputs

_FILE = re.compile(r"plugins/(\w[\w-]*/)*\w[\w-]*\.py")
_root: ContextVar[Path | None] = ContextVar("root", default=None)
_loaded: dict[tuple[Any, ...], types.ModuleType] = {}


def is_plugin(reference: str) -> bool:
    file, _, name = reference.partition(":")
    return bool(_FILE.fullmatch(file)) and name.isidentifier()


def project_root() -> Path:
    """The nearest folder with a params.yaml, from the current one upwards; else the current one."""
    here = Path.cwd()
    found = (folder for folder in (here, *here.parents) if (folder / "params.yaml").is_file())
    return _root.get() or next(found, here)


@contextmanager
def rooted_at(folder: Path) -> Iterator[None]:
    """Take plug-ins from `folder`/plugins, in place of the current project's."""
    token = _root.set(folder.resolve())
    try:
        yield
    finally:
        _root.reset(token)


@contextmanager
def blamed(reference: str, action: str) -> Iterator[None]:
    """Turn an error in a user's code into one that names the plug-in and the line."""
    try:
        yield
    except ChessworthError:
        raise
    except Exception as error:
        folder = project_root() / "plugins"
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise ChessworthError(f"{reference} cannot {action}{where}. {reason}") from error


def _source(file: str) -> bytes:
    path = project_root() / file
    if not path.is_file():
        others = sorted(other.name for other in path.parent.glob("*.py"))
        hint = f" That folder has {', '.join(others)}." if others else ""
        raise ChessworthError(f"There is no plug-in {file} in {project_root()}.{hint}")
    return path.read_bytes()


def _files(references: Iterable[str]) -> set[Path]:
    """These plug-ins' files, and those in plugins/ that they import."""
    root = project_root()
    found: set[Path] = set()
    for reference in references:
        file = reference.partition(":")[0]
        _source(file)
        with blamed(file, "be read"):
            found |= imported_files([root / file], root / "plugins")
    return found


def plugin_digests(references: Iterable[str]) -> dict[str, str]:
    """By path, a digest of what each of their files does. Comments and layout do not count."""
    return digests(_files(references), project_root())


def plugin_fingerprint(references: Iterable[str], options: Any = None) -> str:
    """Their files, the libraries that those import, and any file or folder that `options` name."""
    return fingerprint(_files(references), project_root()) + named_inputs(options)


def _stored_digests(file: str) -> set[str]:
    """What a model may hold for this file. Before 0.3.0 that was the SHA-256 of its text."""
    text = _source(file).replace(b"\r\n", b"\n")
    return {plugin_digests([file])[file], hashlib.sha256(text).hexdigest()}


def require_unchanged(references: Iterable[str], recorded: Mapping[str, str], model: str) -> None:
    """Refuse a saved model whose plug-ins do not do what they did when it was trained.

    `references` are those that the model names, and `recorded` is its `plugin_digests` of them.
    """
    if any(reference.partition(":")[0] not in recorded for reference in references):
        raise ValueError("a plug-in has no digest")
    for file in recorded:
        if not _FILE.fullmatch(file):
            raise ValueError(f"{file!r} is not in plugins/")
        if not (project_root() / file).is_file():
            raise ChessworthError(
                f"The model {model} needs the plug-in {file}, which is missing from "
                f"{project_root()}. A saved model holds no code: use it in the project that "
                "trained it, or copy that file here if you trust it."
            )
    changed = [file for file, digest in recorded.items() if digest not in _stored_digests(file)]
    if changed:
        raise ChessworthError(
            f"The plug-in {changed[0]} has changed since the model {model} was trained. Train it "
            "again with `dvc repro`, or restore the file."
        )


def _run(file: str) -> types.ModuleType:
    """Run a file as the module `plugins.FILE`, whatever of that name was imported before."""
    root = project_root()
    for name in [name for name in sys.modules if name.partition(".")[0] == "plugins"]:
        del sys.modules[name]
    package = sys.modules["plugins"] = types.ModuleType("plugins")
    package.__path__ = [str(root / "plugins")]
    if str(root) not in sys.path:
        sys.path.append(str(root))  # for the processes that Lightning spawns on several GPUs
    importlib.invalidate_caches()
    module = types.ModuleType(file.removesuffix(".py").replace("/", "."))
    module.__file__, module.__package__ = str(root / file), module.__name__.rpartition(".")[0]
    sys.modules[module.__name__] = module
    # Cached bytecode would miss an edit that keeps a file's size and its second.
    cached, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with blamed(file, "be imported"):
            exec(compile(_source(file), module.__file__, "exec"), module.__dict__)
    finally:
        sys.dont_write_bytecode = cached
    return module


def load_plugin(reference: str) -> Any:
    """The class or function that `plugins/FILE.py:NAME` names, from the file as it is now."""
    if not is_plugin(reference):
        raise ChessworthError(f"Name a plug-in as plugins/FILE.py:NAME, not as {reference!r}.")
    file, _, name = reference.partition(":")
    key = (project_root(), file, *plugin_digests([file]).items())
    if key not in _loaded:
        _loaded[key] = _run(file)
    module = sys.modules[_loaded[key].__name__] = _loaded[key]
    if not hasattr(module, name):
        own = [
            label
            for label, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__
        ]
        raise ChessworthError(f"{file} has no {name}. It defines {', '.join(own) or 'nothing'}.")
    return getattr(module, name)
