"""A search space: the values that a sweep may try, by param."""

from typing import Self, TypeAlias

from pydantic import model_validator

from chessworth.compute.settings import Settings

Choice: TypeAlias = bool | int | float | str | None


class Range(Settings):
    """The values that a sweep tries for one param: a range, or a list."""

    low: int | float | None = None
    """The least value."""
    high: int | float | None = None
    """The greatest value."""
    log: bool = False
    """Spread the values evenly over orders of magnitude."""
    choices: tuple[Choice, ...] = ()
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
    def ends(self) -> tuple[int | float, int | float]:
        return self.low or 0, self.high or 0

    def __contains__(self, value: Choice) -> bool:
        if self.choices:
            return value in self.choices
        return isinstance(value, int | float) and self.ends[0] <= value <= self.ends[1]


Space: TypeAlias = dict[str, Range]
"""A dot leads into a nested param, as in `options.channels`."""
