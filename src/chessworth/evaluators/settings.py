"""How positions get their labels."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from chessworth.compute.settings import Settings


class EngineSettings(Settings):
    path: Path = Path("stockfish")
    """`stockfish`, which is sought on this machine, or the name or path of another UCI engine."""


class LabelSquares(Settings):
    source: Literal["engine", "eval", "result"] = "engine"
    """The engine, the [%eval] comments of the PGN file, or each game's result."""
    nodes: int = Field(default=1000, ge=1)
    """The engine's node limit for each position."""
    first_ply: int = Field(default=10, ge=0)
    """Leave out the positions before this many half-moves."""
    clip: float = Field(default=10.0, gt=0)
    """The largest label in pawns, either way. A mate counts as this much."""
