"""Settings of the Shapley study."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from chessworth.compute.settings import Settings

Square = Annotated[str, Field(pattern=r"^[a-h][1-8]$")]


class Sampling(Settings):
    budget: int = Field(default=2000, ge=1, le=2**20)
    """The most coalitions to evaluate for a position; n pieces are exact from 2^n."""
    seed: int = Field(default=0, ge=0)
    """Chooses the sample where the budget is too small to be exact."""


class PieceClaim(Settings):
    """A statement about a position, and the conditions that test it. All must hold."""

    text: str
    """The statement in words."""
    outweighs: tuple[tuple[Square, Square], ...] = ()
    """Pairs in which the first piece's value is the larger in size."""
    hinders: tuple[Square, ...] = ()
    """Pieces whose value favours the opponent."""
    alike: tuple[Square, ...] = ()
    """Pieces whose values are within `tolerance` of each other."""
    cancel: tuple[Square, ...] = ()
    """Pieces whose values sum to within `tolerance` of zero."""
    tolerance: float = Field(default=0.05, gt=0)
    """What counts as no difference, in expected score."""

    @property
    def squares(self) -> list[str]:
        pairs = (square for pair in self.outweighs for square in pair)
        return list(dict.fromkeys((*pairs, *self.hinders, *self.alike, *self.cancel)))

    @model_validator(mode="after")
    def _is_testable(self) -> Self:
        if not (self.outweighs or self.hinders or self.cancel or len(self.alike) > 1):
            raise ValueError("give a condition: outweighs, hinders, alike or cancel")
        return self


class Example(Settings):
    """One position to explain."""

    name: str = Field(pattern=r"\w", max_length=50)
    """Its title, which also names its figure."""
    fen: str
    """The position."""
    published: dict[Square, float] = Field(default_factory=dict)
    """The paper's values by square, to show beside ours."""
    claim: PieceClaim | None = None
    """What the paper says of it."""

    @property
    def slug(self) -> str:
        return "-".join(re.findall(r"\w+", self.name.lower()))


class SecondLimit(Settings):
    fen: str = "rk2K3/NPR5/8/8/8/8/8/4Q3 w - - 0 1"
    """The position on which two node limits are compared."""
    nodes: int = Field(default=10_000, ge=1)
    """The second node limit."""


class Shapley(Sampling):
    nodes: int = Field(default=1000, ge=1)
    """The engine's node limit for each coalition."""
    positions: tuple[Example, ...] = Field(min_length=1)
    """The positions to explain: a list, or the path of a YAML file that holds one."""
    compare: SecondLimit = SecondLimit()
    """The engine against itself at another node limit."""

    @field_validator("positions", mode="before")
    @classmethod
    def _from_file(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        try:
            positions = YAML(typ="safe", pure=True).load(Path(value).read_bytes())
        except (OSError, YAMLError) as error:
            raise ValueError(f"cannot read it ({' '.join(str(error).split())})") from None
        if not isinstance(positions, list):
            raise ValueError("the file must hold a list, as in `- {name: Mine, fen: ...}`")
        return positions

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [position.slug for position in self.positions]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two positions share the file name '{twice[0]}'; rename one")
        return self
