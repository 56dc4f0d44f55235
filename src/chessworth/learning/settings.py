"""How a net is shaped and trained, and on what hardware."""

import copy
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias, TypeVar

from pydantic import Field, JsonValue, field_validator, model_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.learning.plugins import is_plugin, plugin_fingerprint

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


def overlaid(params: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested params, with values set by their dotted names."""
    result = copy.deepcopy(dict(params))
    for name, value in values.items():
        *parents, last = name.split(".")
        node = result
        for key in parents:
            if not isinstance(node.get(key), dict):
                node[key] = {}
            node = node[key]
        node[last] = value
    return result


def check_space(space: Space, base: Settings, where: str) -> None:
    """Refuse a space with a value that the settings `base` could not take."""
    params = base.model_dump()
    for name, values in space.items():
        for value in values.choices or values.ends:
            base.checked(overlaid(params, {name: value}), where)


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
    seeds: int = Field(default=1, ge=1)
    """Trainings of the net, each with the next seed. The best on validation data is kept."""
    callbacks: tuple[CallbackSettings, ...] = ()
    """Lightning callbacks, besides early stopping and the checkpoint."""
    space: Space | None = Field(default=None, min_length=1)
    """What a sweep of this net searches, in place of its study's space."""

    @property
    def plugins(self) -> list[str]:
        """The plug-ins that these params name."""
        return [each.class_path for each in self.callbacks if is_plugin(each.class_path)]

    def fingerprint(self) -> str:
        """Digests of the plug-ins, files and folders that these params name."""
        return plugin_fingerprint(self.plugins, dict(self).get("options"))

    def logged(self) -> dict[str, Any]:
        """The params as a run records them."""
        values = self.model_dump(exclude={"callbacks", "space", *self.unused})
        names = ", ".join(callback.class_path for callback in self.callbacks)
        return values | ({"callbacks": names} if names else {})

    @property
    def unused(self) -> set[str]:
        """The params that have no effect on this net, which a sweep passes over."""
        return set()


class NetChoice(Training):
    """The params of an arm that may name a plug-in in place of a built-in net."""

    BUILT_IN: ClassVar[tuple[str, ...]] = ()
    """The names of the built-in nets, since checking the params must not import torch."""

    net: str
    """A built-in net, or a plug-in as plugins/FILE.py:CLASS."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments of the net's class."""

    @field_validator("net")
    @classmethod
    def _known_net(cls, name: str) -> str:
        return built_in_or_plugin(name, cls.BUILT_IN)

    @property
    def model_plugins(self) -> list[str]:
        """The plug-ins that the trained model needs."""
        return [self.net] if is_plugin(self.net) else []

    @property
    def plugins(self) -> list[str]:
        return self.model_plugins + super().plugins

    @property
    def unused(self) -> set[str]:
        return {"width", "depth"} if is_plugin(self.net) else set()


def built_in_or_plugin(name: str, built_in: tuple[str, ...]) -> str:
    if name in built_in or is_plugin(name):
        return name
    raise ValueError(f"choose from {', '.join(built_in)}, or name a plug-in: plugins/FILE.py:NAME")


ArmName: TypeAlias = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Arm = TypeVar("Arm", bound=Training)


def inheriting(arms: Mapping[str, Arm], shared: Training | None) -> dict[str, Arm]:
    """Each arm with the shared values that it does not override.

    Its `model_fields_set` stays the keys that the arm itself gives.
    """
    defaults = {key: getattr(shared, key) for key in shared.model_fields_set} if shared else {}
    return {name: with_defaults(arm, defaults) for name, arm in arms.items()}


def with_defaults(arm: Arm, defaults: Mapping[str, Any]) -> Arm:
    """A copy that has these values for the keys that the arm itself does not give."""
    given = arm.model_fields_set
    inherited = {key: value for key, value in defaults.items() if key not in given}
    return type(arm).model_construct(given, **(dict(arm) | inherited))


class TaskParams(Settings):
    """The section of params.yaml that holds a task's arms."""

    SECTION: ClassVar[str]
    DEFAULT_ARM: ClassVar[str]
    """What a sweep tunes when no arm is named."""
    SWEEP_DEFAULTS: ClassVar[Mapping[str, Any]] = {}
    """Where those of `sweep.STUDY` are not the usual ones."""

    def by_arm(self) -> Mapping[str, Training]:
        """By default, the section's field `arms`."""
        return dict(self)["arms"]

    def key(self, arm: str) -> str:
        """Where params.yaml holds an arm, dotted."""
        return f"{self.SECTION}.arms.{arm}" if "arms" in dict(self) else f"{self.SECTION}.{arm}"

    def arm(self, name: str) -> Any:
        arms = self.by_arm()
        if name not in arms:
            raise ChessworthError(f"There is no arm '{name}'. Choose from {', '.join(arms)}.")
        return arms[name]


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
