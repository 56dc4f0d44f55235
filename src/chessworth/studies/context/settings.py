"""The params of the context study's stages."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field

from chessworth.compute.settings import Settings
from chessworth.learning.settings import ArmName, NetChoice, TaskParams, inheriting
from chessworth.search.nnue import MAX_WIDTH


class ContextArm(NetChoice):
    """One net on the whole board."""

    BUILT_IN = ("table", "nnue")

    net: str = "nnue"
    """`table`, `nnue`, or a plug-in as plugins/FILE.py:CLASS."""
    width: int = Field(default=64, ge=1, le=MAX_WIDTH)
    """Units in each side's accumulator of `nnue`. Multiples of 16 play fastest."""
    learning_rate: float = Field(default=0.01, gt=0)
    """Adam's step size."""
    weight_decay: float = Field(default=0.3, ge=0)
    """Decoupled weight decay, as in AdamW."""
    batch_size: int = Field(default=1024, ge=1)
    """Rows in an optimiser step."""
    max_epochs: int = Field(default=6, ge=1)
    """The most passes over the training rows."""
    patience: int = Field(default=6, ge=1)
    """Epochs without a better validation MSE before training stops."""
    schedule: Literal["constant", "cosine"] = "cosine"
    """Keep the learning rate, or raise it during the first epoch and lower it to 0 by the last."""
    contrast: float = Field(default=0.7, ge=0, le=1)
    """The loss's share for differences between neighbouring rows, such as those of a family."""
    outlier: float = Field(default=0.3, gt=0)
    """The error in pawns beyond which the loss grows in a line, and not as a square."""

    @property
    def unused(self) -> set[str]:
        return {"depth"} if self.net == "nnue" else {"depth", "width"}


class TrainContext(TaskParams):
    """The params section `train_context`."""

    SECTION = "train_context"
    DEFAULT_ARM = "nnue"
    SWEEP_DEFAULTS: ClassVar = {"prune": False}

    shared: ContextArm = ContextArm()
    """Values for every arm that does not give its own."""
    arms: dict[ArmName, ContextArm] = Field(min_length=1)
    """By name. Each is a stage, and the others are compared with the one called `table`."""

    def by_arm(self) -> Mapping[str, ContextArm]:
        return inheriting(self.arms, self.shared)


class Context(Settings):
    """The params section `context`."""

    games: int = Field(default=1000, ge=2, multiple_of=2)
    """Games against PeSTO for each arm with a built-in net, apart from `table`."""
    table_games: int = Field(default=200, ge=2, multiple_of=2)
    """Games for the arm called `table`, whose rating only sets the scene."""
    depth: int = Field(default=3, ge=1, le=40)
    """Plies for each move of those games, before quiescence."""
    plugin_games: int = Field(default=200, ge=2, multiple_of=2)
    """Games for each arm with a plug-in net, which is slower to evaluate."""
    plugin_depth: int = Field(default=2, ge=1, le=40)
    """Plies for each move of those games."""
    lore_pairs: int = Field(default=200, ge=2)
    """The most pairs of test positions for each piece of lore."""
    lore_nodes: int = Field(default=1000, ge=1)
    """The engine's node limit on those pairs."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Chooses the openings, and breaks ties between moves."""
