"""The params of the endgame study's three stages."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.sweeps.settings import SweepStage
from chessworth.learning.plugins import is_plugin
from chessworth.learning.settings import (
    ArmName,
    NetChoice,
    TaskParams,
    Training,
    built_in_or_plugin,
    inheriting,
)

SMALL = "_small"
SMALL_SHARE = 0.25
"""The model ARM_small trains on this share of the games."""
TUNED, CONTROL = "_tuned", "_control"
"""ARM_tuned is compared with single_tuned, and ARM with ARM_control."""

BUILT_IN_ROUTERS = ("degree", "walk", "random", "material")


def arm_name(arm: str, share: float) -> str | None:
    """What an arm is called when it trains on this share; None for a mere point of its curve."""
    return {1.0: arm, SMALL_SHARE: arm + SMALL}.get(share)


class Classify(Settings):
    """The `classify` section: the random walks."""

    walks: int = Field(default=64, ge=1)
    """Walks from each position."""
    max_plies: int = Field(default=100, ge=1)
    """A walk still going after this many plies is left out."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Seeds the walks."""


class Shared(Training):
    """How every arm is trained, unless it says otherwise."""

    max_epochs: int = Field(default=100, ge=1)
    """The most passes over the training rows."""
    patience: int = Field(default=5, ge=1)
    """Epochs without a better validation MSE before training stops."""
    seeds: int = Field(default=3, ge=1)
    """Trainings of each arm, with the seeds 0, 1, 2 and so on."""
    small: bool = True
    """Also train the model ARM_small, on a quarter of the games."""


class Arm(Shared, NetChoice):
    """One model in the comparison."""

    BUILT_IN = ("plain", "pieces", "graph", "features", "heads", "mixture")

    net: str = "plain"
    """plain, pieces, graph, features, heads, mixture, or a plug-in as plugins/FILE.py:CLASS."""
    router: str | None = None
    """What makes this arm an ensemble: degree, walk, random, material or plugins/FILE.py:NAME."""
    members: int = Field(default=4, ge=1, le=255)
    """Nets in the ensemble. Without a router there is one."""
    widen: int = Field(default=1, ge=1)
    """Widen each net until it has this many times the parameters."""
    curve: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = ()
    """Further shares of the training games, for the learning curve."""

    @field_validator("router")
    @classmethod
    def _known_router(cls, name: str | None) -> str | None:
        return name and built_in_or_plugin(name, BUILT_IN_ROUTERS)

    @model_validator(mode="after")
    def _size_by_options(self) -> Self:
        if is_plugin(self.net) and self.widen > 1:
            raise ValueError("`widen` is for built-in nets; size a plug-in by its `options`")
        return self

    @property
    def shares(self) -> list[float]:
        """Every share of the training games that this arm trains on, largest first."""
        return sorted({1.0, *self.curve, *([SMALL_SHARE] if self.small else [])}, reverse=True)

    @property
    def model_plugins(self) -> list[str]:
        return [name for name in (self.net, self.router) if name and is_plugin(name)]

    @property
    def unused(self) -> set[str]:
        sizes = {"width", "depth", "widen"} if is_plugin(self.net) else set()
        return sizes if self.router else {*sizes, "members"}

    def logged(self) -> dict[str, Any]:
        shown = super().logged().items()
        return {key: value for key, value in shown if key not in ("curve", "small")}


class TrainEndgames(TaskParams):
    """The `train_endgames` section."""

    SECTION = "train_endgames"
    DEFAULT_ARM = "single"
    SWEEP_DEFAULTS: ClassVar = {"warmup": 10}

    shared: Shared = Shared()
    """Defaults for the arms."""
    arms: dict[ArmName, Arm] = Field(min_length=1)
    """By name. Each takes the shared values that it does not override."""

    @field_validator("arms")
    @classmethod
    def _inherit(cls, arms: dict[str, Arm], info: ValidationInfo) -> dict[str, Arm]:
        return inheriting(arms, info.data.get("shared"))

    @model_validator(mode="after")
    def _no_reserved_names(self) -> Self:
        if taken := [name for name in self.arms if name.endswith(SMALL)]:
            raise ValueError(
                f"rename the arm '{taken[0]}': {SMALL} marks a model of a quarter of the games"
            )
        return self


class Endgames(Settings):
    """The `endgames` section: the comparison."""

    random_games: int = Field(default=1000, ge=2)
    """Games of random moves, whose endgames are set beside people's."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Seeds those games."""
    plies: int = Field(default=2, ge=0, le=4)
    """The best net is scored with every depth of look-ahead up to this one."""
    engine_nodes: int = Field(default=1000, ge=1)
    """The node limit of the engine, as a baseline."""


def check_swept_arm(settings: TrainEndgames) -> None:
    """The arm that the stage `sweep` tunes must exist."""
    arm = SweepStage.read().arm
    if arm not in settings.arms:
        raise ChessworthError(
            f"params.yaml: sweep.arm is '{arm}'. Choose from {', '.join(settings.arms)}."
        )
