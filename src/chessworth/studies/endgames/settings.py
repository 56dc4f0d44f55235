"""The params of the endgame study's three stages."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.learning.settings import Training

SMALL = "_small"
SMALL_SHARE = 0.25
"""Every arm has a sibling, named with this suffix, that trains on this share of the games."""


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


class Arm(Shared):
    """One model in the comparison."""

    net: Literal["plain", "pieces"] = "plain"
    """The paper's net, or the one that passes messages between pieces."""
    router: str | None = None
    """The function in studies/endgames/routers.py that makes this arm an ensemble."""
    members: int = Field(default=4, ge=1, le=255)
    """Nets in the ensemble. Without a router there is one."""
    widen: int = Field(default=1, ge=1)
    """Widen each net until it has this many times the parameters."""
    curve: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = ()
    """Shares of the training games for the learning curve, besides a quarter and all."""

    @field_validator("router")
    @classmethod
    def _known_router(cls, name: str | None) -> str | None:
        if name is not None:
            from chessworth.studies.endgames.method.routers import ROUTERS

            if name not in ROUTERS:
                raise ValueError(f"choose from {', '.join(ROUTERS)}, or add one to routers.py")
        return name

    @property
    def shares(self) -> list[float]:
        """Every share of the training games that this arm trains on, largest first."""
        return sorted({1.0, SMALL_SHARE, *self.curve}, reverse=True)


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
            name: arm.model_copy(update=shared | arm.model_dump(exclude_unset=True))
            for name, arm in arms.items()
        }

    @model_validator(mode="after")
    def _no_sibling_names(self) -> Self:
        if taken := [name for name in self.arms if name.endswith(SMALL)]:
            raise ValueError(
                f"rename the arm '{taken[0]}': every arm has a {SMALL} sibling already"
            )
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
