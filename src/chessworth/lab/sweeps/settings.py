"""The params section `sweep`."""

import functools
from typing import Annotated, Any, Self

from pydantic import Field, create_model

from chessworth.compute.settings import Settings
from chessworth.lab.params import read_params
from chessworth.lab.project import PARAMS
from chessworth.learning.settings import Space, TaskParams, Training


class SweepSettings(Settings):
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

    def space_of(self, arm: Training) -> Space:
        """The arm's own space, or else the part of this one that bears on the arm."""
        used = dict(arm).keys() - arm.unused
        shared = {name: values for name, values in self.space.items() if top_key(name) in used}
        return arm.space or shared


def top_key(name: str) -> str:
    """The param that a dotted name leads into."""
    return name.partition(".")[0]


class SweepStage(Settings):
    """The `sweep` section: the stage's short sweep, and each study's search."""

    arm: str = "degree"
    """The endgame arm that the `sweep` stage tunes."""
    trials: int = Field(default=8, ge=1)
    """Trials in that stage."""

    @classmethod
    def read(cls) -> Self:
        """From params.yaml, without the searches."""
        values = read_params().get("sweep") or {}
        own = {key: value for key, value in values.items() if key in cls.model_fields}
        return cls.checked(own, f"{PARAMS}: sweep")


@functools.cache
def sweep_settings(task: type[TaskParams]) -> type[SweepSettings]:
    """With that task's own defaults."""
    fields: dict[str, Any] = {}
    for name, default in task.SWEEP_DEFAULTS.items():
        field = SweepSettings.model_fields[name]
        checks = (field.annotation, Field(description=field.description), *field.metadata)
        fields[name] = Annotated[checks], default
    return create_model("SweepSettings", __base__=SweepSettings, **fields)
