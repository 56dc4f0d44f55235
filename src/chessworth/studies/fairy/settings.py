"""The params section `fairy`, and the options of the played method."""

from pydantic import Field

from chessworth.compute.settings import Settings


class Fairy(Settings):
    positions: int = Field(default=5000, ge=10, le=200_000)
    """Middlegame positions to sample. Each is used in both colours."""
    first_ply: int = Field(default=20, ge=0)
    """A middlegame starts no earlier than this."""
    seed: int = Field(default=0, ge=0)
    """Seeds the sample."""


class PlayOptions(Settings):
    games: int | None = Field(default=None, ge=16, le=1_000_000)
    """The games that a value rests on. By default, enough for about ±0.25 pawns."""
    depth: int = Field(default=3, ge=1, le=8)
    """Plies of search before the quiescence search."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    start: float | None = Field(default=None, ge=0, le=30)
    """Pawns that the search first assumes, in place of the calibrated value."""
