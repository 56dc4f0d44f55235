"""The params section `fairy`."""

from pydantic import Field

from chessworth.compute.settings import Settings


class Fairy(Settings):
    positions: int = Field(default=5000, ge=10, le=200_000)
    """Middlegame positions to sample. Each is used in both colours."""
    first_ply: int = Field(default=20, ge=0)
    """A middlegame starts no earlier than this."""
    seed: int = Field(default=0, ge=0)
    """Seeds the sample."""
