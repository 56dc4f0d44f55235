"""The params section `squares`."""

from typing import Any, Literal

from pydantic import Field, field_validator

from chessworth.learning.settings import NetChoice, TaskParams, Training


class PaperTraining(NetChoice):
    """The paper's net. Each hidden layer is half as wide as the one before."""

    BUILT_IN = ("paper",)

    net: str = "paper"
    """The built-in `paper`, or a plug-in as plugins/FILE.py:CLASS."""
    learning_rate: float = Field(default=0.03, gt=0)
    """Adam's step size."""
    batch_size: int = Field(default=16_384, ge=1)
    """Rows in an optimiser step. A row is one piece, so a position gives about twenty."""
    max_epochs: int = Field(default=10, ge=1)
    """The most passes over the training rows."""
    patience: int = Field(default=10, ge=1)
    """Epochs without a better validation MSE before training stops."""
    schedule: Literal["constant", "cosine"] = "cosine"
    """Keep the learning rate, or raise it during the first epoch and lower it to 0 by the last."""


class AdjustedTraining(Training):
    """The adjusted model. It has no hidden layer, so `width` and `depth` do not apply."""

    learning_rate: float = Field(default=0.05, gt=0)
    """Adam's step size."""
    batch_size: int = Field(default=2048, ge=1)
    """Positions in an optimiser step."""
    max_epochs: int = Field(default=20, ge=1)
    """The most passes over the training rows."""
    patience: int = Field(default=10, ge=1)
    """Epochs without a better validation MSE before training stops."""
    schedule: Literal["constant", "cosine"] = "cosine"
    """Keep the learning rate, or raise it during the first epoch and lower it to 0 by the last."""
    shrinkage: float = Field(default=100.0, gt=0)
    """A square seen in this many positions is pulled about halfway to its piece's mean."""

    @property
    def unused(self) -> set[str]:
        return {"width", "depth"}


class Squares(TaskParams):
    """The `squares` section."""

    SECTION = "squares"
    DEFAULT_ARM = "adjusted"

    player: tuple[str, ...] = ("Kasparov",)
    """The player's name, or several aliases; null for no player."""
    min_games: int = Field(default=10, ge=2)
    """A square seen in fewer games is greyed out, and takes no part in tests."""
    zone_games: int = Field(default=200, ge=0)
    """A corpus of fewer games has its squares pooled into zones before it is compared."""
    seed: int = Field(default=0, ge=0)
    """Seeds the nets and the folds of the cross-validation."""
    paper: PaperTraining = PaperTraining()
    """Training of the paper's net."""
    adjusted: AdjustedTraining = AdjustedTraining()
    """Training of the adjusted model."""

    def by_arm(self) -> dict[str, Training]:
        return {"paper": self.paper, "adjusted": self.adjusted}

    @field_validator("player", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return () if value is None else (value,) if isinstance(value, str) else value
