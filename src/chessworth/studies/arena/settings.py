"""The params of the arena's stages, and the files that they hand on."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.project import DATA, REPORTS
from chessworth.learning.settings import TaskParams, Training

GAMES = DATA / "splits" / "squares.parquet"
LABELS = DATA / "arena" / "labels.parquet"
OUT = REPORTS / "arena"
TUNED = OUT / "tuned.csv"


MOST_PLIES = 40


class Disturbance(Settings):
    """The params section `label_arena`."""

    labels: int = Field(default=400_000, ge=100)
    """The most positions to label."""
    nodes: int = Field(default=1, ge=1)
    """The engine's node limit. Stockfish finishes a search of one ply whatever the limit."""
    family: int = Field(default=5, ge=2)
    """Variations of each position of a game."""
    plies: int = Field(default=4, ge=0)
    """Random safe moves in each variation."""
    thinned: float = Field(default=0.4, ge=0, le=1)
    """The share of the variations that also lose one to three pieces."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """For those choices."""


class TableTraining(Training):
    learning_rate: float = Field(default=0.02, gt=0)
    """Adam's step size."""
    batch_size: int = Field(default=2048, ge=1)
    """Rows in an optimiser step."""
    max_epochs: int = Field(default=8, ge=1)
    """The most passes over the training rows."""
    patience: int = Field(default=8, ge=1)
    """Epochs without a better validation MSE before training stops."""
    schedule: Literal["constant", "cosine"] = "cosine"
    """Keep the learning rate, or raise it during the first epoch and lower it to 0 by the last."""
    contrast: float = Field(default=0.7, ge=0, le=1)
    """The weight of differences within a family, against that of the labels themselves."""
    outlier: float = Field(default=0.3, gt=0)
    """The error in pawns beyond which the loss grows in a line, and not as a square."""
    smoothing: float = Field(default=15.0, ge=0)
    """The penalty on differences between neighbouring squares."""
    symmetry: float = Field(default=1.0, ge=0)
    """The penalty on differences between the queenside and the kingside."""

    @property
    def unused(self) -> set[str]:
        return {"width", "depth"}


class MatchSettings(Settings):
    games: int = Field(default=200, ge=2)
    """Two for each opening."""
    depth: int | None = Field(default=3, ge=1, le=MOST_PLIES)
    """Plies for each move, before quiescence."""
    nodes: int | None = Field(default=None, ge=1, le=10**12)
    """The most nodes for each move."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Chooses the openings, and breaks ties between moves."""

    @field_validator("games")
    @classmethod
    def _paired(cls, games: int) -> int:
        if games % 2:
            raise ValueError("give an even number, as each opening is played with both colours")
        return games

    @model_validator(mode="after")
    def _limited(self) -> Self:
        if self.depth is None and self.nodes is None:
            raise ValueError("give a depth or a number of nodes")
        return self


class SelfPlay(Settings):
    games: int = Field(ge=1)
    """Games of the table against itself."""
    depth: int = Field(default=3, ge=1, le=MOST_PLIES)
    """Plies for each move."""


class TrialMatch(MatchSettings):
    games: int = Field(default=1000, ge=2)
    """Two for each opening."""
    opponent: str = "tuned"
    """What each trial plays: a table's name or path, or nnue. `tuned` is the package's table."""


class FitArena(TaskParams):
    """The `fit_arena` section."""

    SECTION = "fit_arena"
    DEFAULT_ARM = "tuned"

    tuned: TableTraining = TableTraining()
    """The fit to the labels, which gives the table that the report calls `fitted`."""
    self_play: SelfPlay | None = None
    """Tuning by play, after that fit; null for none."""
    trial: TrialMatch = TrialMatch()
    """The match that rates a trial of `chessworth sweep arena`."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """For the order of the rows, and the choices in self-play."""

    def by_arm(self) -> dict[str, Training]:
        return {"tuned": self.tuned}


class TermMatches(Settings):
    games: int = Field(ge=2, multiple_of=2)
    """In each of the term's two matches."""
    depth: int = Field(default=2, ge=1, le=MOST_PLIES)
    """Both sides' depth in the first."""
    nodes: int = Field(default=3000, ge=1)
    """The bare table's nodes for each move in the second."""
    cost: float = Field(ge=1)
    """How many times slower a node is with the term, which gets so many times fewer."""


class Arena(Settings):
    """The `arena` section."""

    ranking: MatchSettings = MatchSettings()
    """Each table's match against PeSTO."""
    mobility: TermMatches | None = None
    """The run's table with a term for mobility, against that table alone; null for none."""
    influence: TermMatches | None = None
    """Likewise for the influence diagrams."""


def check_matches(settings: Arena) -> None:
    """The book must have openings enough."""
    from chessworth.search.book.openings import openings

    for name, match in settings:
        try:
            openings(match.games // 2 if match else 0, 0)
        except ChessworthError as error:
            raise ChessworthError(f"arena.{name}.games: {error}") from None
