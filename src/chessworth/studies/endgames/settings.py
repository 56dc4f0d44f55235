"""The params of the endgame study's three stages."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.learning.plugins import is_plugin
from chessworth.learning.settings import Training

SMALL = "_small"
SMALL_SHARE = 0.25
"""An arm's sibling, named with this suffix, trains on this share of the games."""
TUNED, CONTROL = "_tuned", "_control"
"""ARM_tuned is compared with single_tuned, and ARM with ARM_control."""

# The keys of `nets.NETS` and `routers.ROUTERS`. Checking the params must not import torch.
BUILT_IN = {
    "net": ("plain", "pieces", "graph", "features", "heads", "mixture"),
    "router": ("degree", "walk", "random", "material"),
}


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

    seeds: int = Field(default=3, ge=1)
    """Trainings of each arm, with the seeds 0, 1, 2 and so on."""
    small: bool = True
    """Also train the sibling ARM_small, on a quarter of the games."""


class Arm(Shared):
    """One model in the comparison."""

    net: str = "plain"
    """A built-in net, or a plug-in as plugins/FILE.py:CLASS."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments of the net's class."""
    router: str | None = None
    """What makes this arm an ensemble: a built-in router, or plugins/FILE.py:FUNCTION."""
    members: int = Field(default=4, ge=1, le=255)
    """Nets in the ensemble. Without a router there is one."""
    widen: int = Field(default=1, ge=1)
    """Widen each net until it has this many times the parameters."""
    curve: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = ()
    """Shares of the training games for the learning curve, besides all and the sibling's."""

    @field_validator("net", "router")
    @classmethod
    def _known(cls, name: str | None, info: ValidationInfo) -> str | None:
        names = BUILT_IN[str(info.field_name)]
        if name is None or name in names or is_plugin(name):
            return name
        raise ValueError(f"choose from {', '.join(names)}, or name a plug-in: plugins/FILE.py:NAME")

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
        """The plug-ins that the trained model needs."""
        return [name for name in (self.net, self.router) if name and is_plugin(name)]

    @property
    def plugins(self) -> list[str]:
        return self.model_plugins + super().plugins

    @property
    def unused(self) -> set[str]:
        sizes = {"width", "depth", "widen"} if is_plugin(self.net) else set()
        return sizes if self.router else {*sizes, "members"}


class TrainEndgames(Settings):
    """The `train_endgames` section."""

    shared: Shared = Shared()
    """Defaults for the arms."""
    arms: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Arm] = Field(min_length=1)
    """By name. Once validated, each holds the shared values that it does not override."""

    @field_validator("arms")
    @classmethod
    def _inherit(cls, arms: dict[str, Arm], info: ValidationInfo) -> dict[str, Arm]:
        shared = dict(info.data.get("shared", ()))
        return {
            name: arm.model_copy(
                update=shared | {key: getattr(arm, key) for key in arm.model_fields_set}
            )
            for name, arm in arms.items()
        }

    @model_validator(mode="after")
    def _no_sibling_names(self) -> Self:
        if taken := [name for name in self.arms if name.endswith(SMALL)]:
            raise ValueError(f"rename the arm '{taken[0]}': {SMALL} marks an arm's sibling")
        return self

    def arm(self, name: str) -> Arm:
        if name not in self.arms:
            raise ChessworthError(f"There is no arm '{name}'. Choose from {', '.join(self.arms)}.")
        return self.arms[name]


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
