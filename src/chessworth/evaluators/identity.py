"""A digest of all that can change an engine's answers: its program, options and their files."""

import functools
import hashlib
import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from chessworth.evaluators.uci_options import UciOption

_MAX_SCRIPT = 100_000
_LOG = re.compile(r"(?:\b|_)(?:log|LOG)|Log(?![a-z])|Logfile")


@functools.lru_cache(maxsize=256)
def _contents(path: Path, stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(path: Path) -> str:
    """Of a file's contents, or of the names and sizes in a folder, such as one of tablebases."""
    if path.is_dir():
        sizes = sorted((p.name, p.stat().st_size) for p in path.iterdir() if p.is_file())
        return hashlib.sha256(json.dumps(sizes).encode()).hexdigest()
    status = path.stat()
    return _contents(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@functools.lru_cache(maxsize=256)
def _wrapped(program: Path, digest: str) -> list[Path]:
    """The programs and nets that a wrapper script names. They may change while it does not."""
    with program.open("rb") as file:
        text = file.read(_MAX_SCRIPT).decode(errors="replace")
    if not text.startswith("#!"):
        return []
    code = re.sub(r"(?m)^\s*#.*|\0", "", text)
    words = {*re.findall(r"[\w./~+-]+", code), *re.findall(r"""(?<=["'])[^"'\n]+(?=["'])""", code)}
    found = {
        Path(path)
        for word in re.findall(r"\bexec +([\w.+-]+)", code)
        if (path := shutil.which(word))
    }
    for word in words:
        for path in (Path(os.path.expanduser(word)), program.parent / word.lstrip("/")):  # noqa: PTH111
            if "/" in word and os.path.isfile(path):  # noqa: PTH113 (it allows overlong names)
                is_input = path.suffix in (".nnue", ".pb", ".gz", ".onnx", ".py", ".jar")
                found |= {path} if is_input or os.access(path, os.X_OK) else set()
    return sorted(found)


def named_paths(option: UciOption, value: str, program: Path) -> list[Path]:
    """The files and folders that an option names, from here or from the program's folder."""
    if option.kind != "string" or _LOG.search(option.name):
        return []
    parts = dict.fromkeys(part for part in (value, *value.split(os.pathsep)) if part.strip())
    paths = (folder / part for part in parts for folder in (Path.cwd(), program.resolve().parent))
    return [p for p in dict.fromkeys(paths) if os.path.isfile(p) or os.path.isdir(p)]  # noqa: PTH112, PTH113


def names_missing_file(option: UciOption, value: str, program: Path) -> bool:
    wants_file = option.kind == "string" and re.search(r"(?i)file$|path$", option.name)
    is_path = value not in ("", option.default) and not value.startswith("<")
    is_input = not _LOG.search(option.name)
    return bool(wants_file and is_path and is_input and not named_paths(option, value, program))


def identity(program: Path, declared: Mapping[str, UciOption], values: Mapping[str, str]) -> str:
    """Equal for two engines only if they are one program with the same settings and files."""
    own = _digest(program)
    programs = [own, *sorted(_digest(path) for path in _wrapped(program, own) if path.is_file())]
    options = {}
    for option in declared.values():
        value = values.get(option.name, option.default)
        paths = named_paths(option, value, program)
        if option.name not in values:  # a default such as "." says nothing of what is read
            paths = [path for path in paths if path.is_file()]
        options[option.name] = [_digest(path) for path in paths] or value
    return hashlib.sha256(json.dumps([programs, options], sort_keys=True).encode()).hexdigest()
