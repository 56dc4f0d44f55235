"""Settings of the fairy study."""

from pydantic import Field

from chessworth.compute.settings import Settings


class Fairy(Settings):
    positions: int = Field(5000, ge=10, le=200_000)
    """Middlegame positions to sample. Each is used in both colours."""
    first_ply: int = Field(20, ge=0)
    """A middlegame starts no earlier than this."""
    min_officers: int = Field(7, ge=0, le=14)
    """A middlegame has at least this many knights, bishops, rooks and queens in all."""
    seed: int = Field(0, ge=0)
    """Seeds the sample."""
