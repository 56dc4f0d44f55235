"""How a net is shaped and trained, and on what hardware."""

from typing import Any, Literal, Self, TypeAlias

from pydantic import Field, JsonValue, field_validator, model_validator

from chessworth.compute.settings import Settings
from chessworth.learning.plugins import is_plugin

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


class CallbackSettings(Settings):
    """A Lightning callback, written as LightningCLI writes one."""

    class_path: str
    """A class's dotted import path, or plugins/FILE.py:NAME."""
    init_args: dict[str, JsonValue] = Field(default_factory=dict)
    """Its keyword arguments."""

    @field_validator("class_path")
    @classmethod
    def _well_formed(cls, path: str) -> str:
        parts = path.split(".")
        if is_plugin(path) or (len(parts) > 1 and all(map(str.isidentifier, parts))):
            return path
        raise ValueError("give a path such as pytorch_lightning.callbacks.Timer or plugins/a.py:B")


class Training(Settings):
    """The params of one net. A sweep may search any of them."""

    learning_rate: float = Field(default=0.001, gt=0)
    """Adam's step size."""
    weight_decay: float = Field(default=0.0, ge=0)
    """Decoupled weight decay, as in AdamW."""
    batch_size: int = Field(default=512, ge=1)
    """Rows in an optimiser step."""
    width: int = Field(default=64, ge=2)
    """Units in the first hidden layer."""
    depth: int = Field(default=2, ge=1)
    """Hidden layers."""
    max_epochs: int = Field(default=30, ge=1)
    """The most passes over the training rows."""
    patience: int = Field(default=3, ge=1)
    """Epochs without a better validation MSE before training stops."""
    schedule: Literal["constant", "cosine"] = "constant"
    """Keep the learning rate, or raise it during the first epoch and lower it to 0 by the last."""
    callbacks: tuple[CallbackSettings, ...] = ()
    """Lightning callbacks, besides early stopping and the checkpoint."""
    space: Space | None = Field(default=None, min_length=1)
    """What a sweep of this net searches, in place of its study's space."""

    @property
    def plugins(self) -> list[str]:
        """The plug-ins that these params name."""
        return [each.class_path for each in self.callbacks if is_plugin(each.class_path)]

    def logged(self) -> dict[str, Any]:
        """The params as a run records them."""
        values = self.model_dump(exclude={"callbacks", "space"})
        names = ", ".join(callback.class_path for callback in self.callbacks)
        return values | ({"callbacks": names} if names else {})

    @property
    def unused(self) -> set[str]:
        """The params that have no effect on this net, which a sweep passes over."""
        return set()


class Hardware(Settings):
    """The `hardware` section, passed to Lightning's Trainer."""

    accelerator: Literal["cpu", "gpu", "cuda", "mps", "auto"] = "cpu"
    """The kind of device."""
    devices: int = Field(default=1, ge=1)
    """How many of them."""
    precision: Literal["32-true", "64-true", "bf16-mixed", "16-mixed"] = "32-true"
    """Lightning's name for the floating-point precision."""
    strategy: str = "auto"
    """Lightning's name for the way to spread training over devices."""
