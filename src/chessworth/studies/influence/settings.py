"""The params section `influence`."""

from typing import Annotated

from pydantic import Field

from chessworth.compute.settings import Settings


class Influence(Settings):
    penalties: tuple[Annotated[float, Field(gt=0)], ...] = Field(
        default=(1.0, 100.0, 1_000.0, 10_000.0, 100_000.0), min_length=1
    )
    """Ridge penalties to try. Each model, baselines too, takes its best on the validation games."""
