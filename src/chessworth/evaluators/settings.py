"""How positions get their labels."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from chessworth.compute.settings import Settings


class EngineSettings(Settings):
    path: Path
    """A UCI engine. `make setup` and `chessworth init` fill in the Stockfish that they find."""


class LabelSquares(Settings):
    source: Literal["engine", "eval"] = "engine"
    """The engine, or the [%eval] comments of the PGN file."""
    nodes: int = Field(default=1000, ge=1)
    """The engine's node limit for each position."""
    first_ply: int = Field(default=10, ge=0)
    """Leave out the positions before this many half-moves."""
    clip: float = Field(default=10.0, gt=0)
    """The largest label in pawns, either way. A mate counts as this much."""


class LabelEndgames(Settings):
    tables: Path = Path("data/starter/endgame-wdl.csv.zst")
    """A label table, or a folder of Syzygy tables, of label tables (*.csv*), or of both."""
    cursed_as_draw: bool = True
    """Count a win that the fifty-move rule spoils as a draw."""
    max_missing: float = Field(default=0.01, ge=0, le=1)
    """Stop if more than this share of the positions has no value."""
    use_engine: bool = False
    """Let the engine label the positions that no table has. Those labels are not exact."""
    engine_nodes: int = Field(default=10_000, ge=1)
    """The engine's node limit for that."""
    engine_win: float = Field(default=1.5, gt=0)
    """The advantage in pawns from which the engine's label is a win."""
    engine_checks: int = Field(default=1000, ge=0)
    """Positions with an exact value on which the engine's agreement is measured."""
