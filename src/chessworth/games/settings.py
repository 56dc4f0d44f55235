"""Which games to read."""

import re
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from chessworth.compute.settings import Settings

Speed: TypeAlias = Literal["bullet", "blitz", "rapid", "classical", "correspondence"]


def _listed(value: Any) -> Any:
    return () if value is None else (value,) if isinstance(value, str) else value


class GameFilter(Settings):
    """Conditions that a game must all meet. A game that lacks the tag does not meet one."""

    max_pieces: int | None = Field(default=None, ge=2, le=32)
    """Keep only positions with at most this many pieces, and only the games that have one."""
    min_rating: int | None = Field(default=None, ge=0)
    """Both players are rated at least this."""
    max_rating: int | None = Field(default=None, ge=0)
    """Both players are rated at most this."""
    players: tuple[str, ...] = ()
    """Either player has one of these names, however it is spelled."""
    since: str | None = None
    """Played in or after this year, month or day: 2019, 2019-06 or 2019-06-30."""
    until: str | None = None
    """Played in or before this year, month or day."""
    time_controls: tuple[Speed, ...] = ()
    """Played at one of these speeds, by the TimeControl tag."""
    max_games: int | None = Field(default=None, ge=1)
    """Stop once this many games are kept."""
    encoding: str | None = None
    """The encoding of text that is not Unicode, such as cp1251; by default Windows-1252."""

    _one_or_many = field_validator("players", "time_controls", mode="before")(_listed)

    @field_validator("max_pieces", "min_rating", "max_rating", "max_games", mode="before")
    @classmethod
    def _no_booleans(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("write a number, or null for no limit")
        return value

    @field_validator("since", "until", mode="before")
    @classmethod
    def _iso_date(cls, value: Any) -> str | None:
        if value is None:
            return None
        # YAML reads 2019.10 as the number 2019.1, which would pass for January.
        if isinstance(value, float) or not re.fullmatch(r"\d{4}([-./]\d\d?){0,2}", str(value)):
            raise ValueError("write a date as 2019, 2019-06 or 2019-06-30")
        parts = [int(part) for part in re.split(r"[-./]", str(value))]
        return date(*[*parts, 1, 1][:3]).isoformat()[: 1 + 3 * len(parts)]

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        try:
            b"[".decode("utf-8" if name is None else name, "replace")
        except (LookupError, ValueError):
            raise ValueError("name a text encoding, such as cp1251, cp1250 or gbk") from None
        return name

    @field_validator("players")
    @classmethod
    def _named(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not all(any(letter.isalnum() for letter in name) for name in names):
            raise ValueError("a name needs a letter or a digit")
        return names

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.max_rating is not None and (self.min_rating or 0) > self.max_rating:
            raise ValueError("min_rating is above max_rating; swap them")
        if self.since and self.until and self.since[: len(self.until)] > self.until:
            raise ValueError("since is later than until; swap them")
        return self


class Corpus(GameFilter):
    """One study's games: an entry of the params section `ingest`."""

    games: Path
    """A PGN file, compressed or not, or a folder of them. DVC depends on this path."""
    glob: tuple[str, ...] = ()
    """One pattern or several that choose files inside that folder; by default, every PGN file."""
    keep_duplicates: bool = False
    """Keep games whose start and moves equal those of an earlier game."""

    _one_or_many_globs = field_validator("glob", mode="before")(_listed)

    @field_validator("games", mode="before")
    @classmethod
    def _one_path(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            raise ValueError("give one folder as `games`, and list its files under `glob`")
        if not isinstance(value, str):
            return value
        if not value.strip() or value.startswith("~"):
            raise ValueError("write the path in full, or from the project's folder")
        parts = Path(value).parts
        wild = [index for index, part in enumerate(parts) if re.search(r"[*?\[]", part)]
        if wild and not Path(value).exists():
            folder, pattern = Path(*parts[: wild[0]]), Path(*parts[wild[0] :])
            raise ValueError(
                f'DVC cannot depend on a pattern. Write `games: {folder}` and `glob: "{pattern}"`'
            )
        return value

    @field_validator("glob")
    @classmethod
    def _inside(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if any(Path(pattern).is_absolute() or ".." in Path(pattern).parts for pattern in patterns):
            raise ValueError("a pattern must stay inside the folder `games`")
        return patterns


Corpora = dict[str, Corpus]
"""The params section `ingest`."""
