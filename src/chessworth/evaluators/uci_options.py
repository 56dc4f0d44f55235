"""A UCI engine's options: those it declares, users' values, and a digest of them all."""

import difflib
import functools
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from chessworth.compute.errors import ChessworthError

_DECLARATION = re.compile(r"^[ \t]*option +name +(.+?) +type +(\w+)(.*)$", re.MULTILINE)
_OURS = {"threads": "1", "number of threads": "1", "ownbook": "false"}
_LOG = re.compile(r"(?:\b|_)(?:log|LOG)|Log(?![a-z])|Logfile")
_TAKES_A_PATH = re.compile(r"(?i)(?:(?<!pro)file|path|dir|directory|folder)s? ?(?:name)?$")
_PLAINLY_A_PATH = re.compile(r"\.{0,2}/|.*\.(?:nnue|nn|net|pb|gz|onnx|bin)$")
_MAX_SCRIPT = 100_000


@dataclass(frozen=True)
class UciOption:
    name: str
    kind: str
    default: str
    low: int | None = None
    high: int | None = None
    choices: tuple[str, ...] = ()

    def nearest(self, number: int) -> int:
        number = number if self.low is None else max(number, self.low)
        return number if self.high is None else min(number, self.high)

    def checked(self, value: str, engine: str) -> str:
        """The value as the engine spells it."""
        if self.kind == "spin":
            if re.fullmatch(r"[+-]?[0-9]{1,18}", value) and self.nearest(int(value)) == int(value):
                return str(int(value))
            limited = self.low is not None and self.high is not None
            allowed = "a whole number" + (f" from {self.low} to {self.high}" if limited else "")
        elif self.choices:
            if same := [choice for choice in self.choices if choice.lower() == value.lower()]:
                return same[0]
            allowed = " or ".join(self.choices)
        elif self.kind == "button" and value:
            allowed = "no value"
        else:
            return str(Path(value).expanduser()) if value.startswith("~/") else value
        raise ChessworthError(f"{engine}'s option {self.name} takes {allowed}, not {value!r}.")


def declared_options(greeting: str) -> dict[str, UciOption]:
    """From the answer to `uci`, by name in lower case: UCI ignores its case."""
    options = {}
    for name, kind, rest in _DECLARATION.findall(greeting):
        keywords = "default" if kind == "string" else "default|min|max|var"
        parts = re.split(rf"\s({keywords})(?=\s|$)", rest, maxsplit=kind == "string")
        pairs = [(key, text.strip()) for key, text in zip(parts[1::2], parts[2::2], strict=True)]
        numbers = {key: int(text) for key, text in pairs if re.fullmatch(r"-?[0-9]+", text)}
        variants = tuple(text for key, text in pairs if key == "var")
        options[name.lower()] = UciOption(
            name,
            kind,
            dict(pairs).get("default", ""),
            numbers.get("min"),
            numbers.get("max"),
            ("true", "false") if kind == "check" else variants,
        )
    return options


def chosen_values(
    declared: dict[str, UciOption], hash_mb: int, given: Iterable[tuple[str, str]], engine: str
) -> dict[str, str]:
    """What to set, in order: one thread, a small hash and no book, then the user's values."""
    values = {declared[name].name: value for name, value in _OURS.items() if name in declared}
    if "hash" in declared:
        values[declared["hash"].name] = str(declared["hash"].nearest(hash_mb))
    for name, value in given:
        if (option := declared.get(name.lower())) is None:
            close = [key for key in declared if name.lower() in key][:1]
            close = difflib.get_close_matches(name.lower(), declared, n=1) or close
            names = ", ".join(option.name for option in declared.values()) or "none"
            hint = f"Did you mean {declared[close[0]].name!r}?" if close else f"It has: {names}."
            raise ChessworthError(f"{engine} has no option {name!r}. {hint}")
        values[option.name] = option.checked(value, engine)
    if values.get("UCI_Chess960") == "true":
        raise ChessworthError("Chess960 is not supported. Leave out the option UCI_Chess960.")
    return values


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


def check_paths(
    declared: Mapping[str, UciOption], values: Mapping[str, str], program: Path
) -> None:
    """Refuse an option that names a missing file or folder: engines carry on without it."""
    for name, value in values.items():
        option = declared[name.lower()]
        is_input = option.kind == "string" and not _LOG.search(name)
        is_path = _TAKES_A_PATH.search(name) or _PLAINLY_A_PATH.match(value)
        is_unset = value == option.default or value.startswith("<")  # such as <empty>
        if not is_input or not is_path or is_unset or os.path.exists(value):  # noqa: PTH110
            continue
        for part in value.split(os.pathsep):
            if part.strip() and not named_paths(option, part, program):
                raise ChessworthError(
                    f"The engine's option {name} names {part}, which does not exist. Correct the "
                    "path, or leave the option out."
                )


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
