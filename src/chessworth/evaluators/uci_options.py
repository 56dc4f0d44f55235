"""The options that a UCI engine declares, and users' values checked against them."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from chessworth.compute.errors import ChessworthError

_DECLARATION = re.compile(r"^[ \t]*option +name +(.+?) +type +(\w+)(.*)$", re.MULTILINE)
_OURS = {"threads": "1", "number of threads": "1", "ownbook": "false"}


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
