"""The params section `sweep`."""

from typing import Self, TypeAlias

from pydantic import Field, model_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.studies.endgames.settings import Arm
from chessworth.studies.squares.settings import AdjustedTraining

Number: TypeAlias = int | float


class Range(Settings):
    """The values that a sweep tries for one param: a range, or a list."""

    low: Number | None = None
    """The least value."""
    high: Number | None = None
    """The greatest value."""
    log: bool = False
    """Spread the values evenly over orders of magnitude."""
    choices: tuple[Number, ...] = ()
    """The only values, in place of a range."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.choices and self.low is None and self.high is None:
            return self
        if self.choices or self.low is None or self.high is None or self.low >= self.high:
            raise ValueError("give either `choices`, or `low` and a greater `high`")
        if self.log and self.low <= 0:
            raise ValueError("with `log`, `low` must be above 0")
        return self

    @property
    def ends(self) -> tuple[Number, ...]:
        """The choices, or the two ends of the range."""
        return self.choices or (self.low or 0, self.high or 0)

    def __contains__(self, value: Number) -> bool:
        return value in self.choices if self.choices else self.ends[0] <= value <= self.ends[1]


class Search(Settings):
    """How one study is searched."""

    space: dict[str, Range] = Field(min_length=1)
    """By param. Those that an arm lacks, such as a single net's `members`, are passed over."""
    seed: int = Field(default=0, ge=0)
    """Seeds the sampler."""
    prune: bool = True
    """Stop a trial whose validation MSE falls behind the median of the finished ones."""
    warmup: int = Field(default=2, ge=0)
    """Epochs that a trial gets before that. Slow starters often end best."""


class Sweep(Settings):
    arm: str = "single"
    """The endgame arm that the `sweep` stage tunes."""
    trials: int = Field(default=6, ge=1)
    """Trials in that stage."""
    squares: Search
    """For `chessworth sweep squares`."""
    endgames: Search
    """For `chessworth sweep endgames`, and the stage."""

    @model_validator(mode="after")
    def _possible_values(self) -> Self:
        for study, model in (("squares", AdjustedTraining), ("endgames", Arm)):
            for name, values in getattr(self, study).space.items():
                try:
                    for value in values.ends:
                        model.checked({name: value}, f"{study}.space")
                except ChessworthError as error:
                    raise ValueError(str(error)) from None
        return self
