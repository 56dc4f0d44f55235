"""Which engine to run, and how."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.evaluators.arguments import Uci

STOCKFISH = "CHESSWORTH_STOCKFISH"


class EngineSettings(Settings):
    path: Path = Path("stockfish")
    """`stockfish`, which is sought on this machine, or the name or path of another UCI engine."""
    options: dict[str, str] = Field(default_factory=dict)
    """UCI options by name, checked against those that the engine declares."""
    timeout: float | None = Field(default=None, gt=0, strict=True)
    """Seconds to wait for one position; by default 20, and one more for each 10,000 nodes."""
    depth: int | None = Field(default=None, ge=1, le=255, strict=True)
    """Search to this depth in place of every node limit, for an engine that ignores those."""

    @field_validator("options", mode="before")
    @classmethod
    def _as_text(cls, options: Any) -> dict[str, str]:
        if not isinstance(options or {}, Mapping):
            raise ValueError("give names with values, as in {Hash: 64}")
        texts = {}
        for name, value in (options or {}).items():
            if not isinstance(value, str | int | float | Path):
                raise ValueError(f"{name} needs one value: a text, a number, true or false")
            text = str(value).lower() if isinstance(value, bool) else str(value).strip()
            if not f"{name}{text}".isprintable():
                raise ValueError(f"{name!r} or its value holds a line break or a control code")
            texts[" ".join(str(name).split())] = text
        return texts

    @classmethod
    def of(cls, uci: Uci) -> Self:
        if unknown := uci.keys() - Uci.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        return cls.checked({key.removeprefix("engine_"): value for key, value in uci.items()})

    @property
    def uci(self) -> Uci:
        return {"options": self.options, "timeout": self.timeout, "engine_depth": self.depth}


def find_stockfish() -> Path:
    """CHESSWORTH_STOCKFISH if it is set, else `stockfish` on PATH or in /usr/games."""
    if setting := os.environ.get(STOCKFISH):
        if found := shutil.which(Path(setting).expanduser()):
            return Path(found).absolute()
        raise ChessworthError(f"{STOCKFISH} is {setting!r}, which is no program. Fix or unset it.")
    if found := shutil.which("stockfish") or shutil.which("stockfish", path="/usr/games"):
        return Path(found).absolute()
    raise ChessworthError(
        "Stockfish is not installed. Run `sudo apt-get install stockfish` or "
        f"`brew install stockfish`, or set {STOCKFISH} to its path."
    )
