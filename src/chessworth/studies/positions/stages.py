"""Make the context study's shards, from the user's files or the run's own disturbed positions."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat

from chessworth.compute.atomic import atomic_folder, write_json
from chessworth.compute.frames import read_parquet
from chessworth.compute.progress import note
from chessworth.compute.settings import Settings
from chessworth.lab.project import DATA, REPORTS
from chessworth.labelled.shards import write_families

SHARDS = DATA / "positions"
OWN_LABELS = DATA / "arena" / "labels.parquet"


class PositionFiles(Settings):
    files: Path | None = None
    """A file of labelled positions, or a folder of them. Null takes those of `label_arena`."""
    view: Literal["white", "mover"] | None = None
    """Whose side the scores are from, where the files leave it open."""
    unit: Literal["pawns", "cp"] | PositiveFloat | None = None
    """The scores' unit: `pawns`, `cp`, or the number of units in a pawn."""
    blend: float = Field(default=0, ge=0, le=1)
    """The game result's share of the target, where a row has both a score and a result."""
    max_positions: int | None = Field(default=None, ge=1)
    """Stop reading after this many rows."""


def check(settings: PositionFiles) -> dict[str, str]:
    """The stage depends on the files through this, as DVC cannot depend on a path of null."""
    return {"positions": ""}


def run() -> None:
    with atomic_folder(SHARDS) as folder:
        counts = write_families(folder, read_parquet(OWN_LABELS))
    write_json(REPORTS / "counts" / "positions.json", counts)
    note(
        "{train:,} training, {validation:,} validation and {test:,} test positions.".format(
            **counts
        )
    )
