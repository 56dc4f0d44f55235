"""The params section `sweep`."""

from typing import Any, Self

from pydantic import Field, create_model, model_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.registry import declared, load
from chessworth.learning.settings import Space


class Search(Settings):
    """How one study is searched."""

    space: Space = Field(min_length=1)
    """By param. Those that an arm lacks, such as a single net's `members`, are passed over."""
    seed: int = Field(default=0, ge=0)
    """Seeds the sampler."""
    random_trials: int = Field(default=6, ge=1)
    """Trials before the sampler starts to learn from the results."""
    prune: bool = True
    """Stop a trial that falls behind the median of the complete ones."""
    warmup: int = Field(default=2, ge=0)
    """Epochs that a trial gets before that. Slow starters often end best."""


class SweepStage(Settings):
    arm: str = "single"
    """The arm that the `sweep` stage tunes."""
    trials: int = Field(default=10, ge=1)
    """Trials in that stage."""


class _Searches(SweepStage):
    @model_validator(mode="after")
    def _possible_values(self) -> Self:
        for study in declared("sweeps"):
            if search := getattr(self, study):
                try:
                    load("sweeps", study).check_space(search.space, f"{study}.space")
                except ChessworthError as error:
                    raise ValueError(str(error)) from None
        return self


_SEARCHES: dict[str, Any] = {
    study: (Search | None, Field(None, description=f"For `chessworth sweep {study}`."))
    for study in declared("sweeps")
}
Sweep = create_model("Sweep", __base__=_Searches, **_SEARCHES)
