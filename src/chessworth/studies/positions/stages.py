"""Make the context study's shards, from the user's files or the run's own disturbed positions."""

import hashlib
import json
from pathlib import Path

from chessworth.compute.atomic import atomic_folder, write_json
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet
from chessworth.compute.progress import note
from chessworth.games.split import Split
from chessworth.lab.params import section
from chessworth.lab.project import DATA, REPORTS, state_folder
from chessworth.labelled.shards import write_families
from chessworth.labelled.split import (
    PositionCounts,
    Preparation,
    find_position_files,
    write_positions,
)

SHARDS = DATA / "positions"
OWN_LABELS = DATA / "arena" / "labels.parquet"
COUNTS = REPORTS / "counts" / "positions.json"


class PositionFiles(Preparation):
    files: Path | None = None
    """A file of labelled positions, or a folder of them. Null takes those of `label_arena`."""


def _digest(path: Path) -> str:
    """A file may take minutes to hash, so its digest is kept for as long as it looks unchanged."""
    status = path.stat()
    looks = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    kept = state_folder() / "digests" / f"{status.st_dev}-{status.st_ino}.json"
    if kept.exists() and (record := json.loads(kept.read_bytes()))["looks"] == looks:
        return record["sha256"]
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    write_json(kept, {"looks": looks, "sha256": digest})
    return digest


def check(settings: PositionFiles) -> dict[str, str]:
    """The stage depends on the files through this, as DVC cannot depend on a path of null."""
    paths = find_position_files([settings.files]) if settings.files else []
    return {"positions": "".join(f"{_digest(path)} {path.name!a}\n" for path in paths)}


def run() -> None:
    settings = section("positions", PositionFiles)
    with atomic_folder(SHARDS) as folder:
        if settings.files:
            paths = find_position_files([settings.files])
            counts = write_positions(paths, folder, settings, section("split", Split))
        else:
            counts = _own_positions(folder)
        if not (counts.train and counts.validation and counts.test):
            raise ChessworthError(
                f"There are too few games to fill every split. Give more.\n{counts}"
            )
    write_json(COUNTS, counts)
    note(str(counts))


def _own_positions(folder: Path) -> PositionCounts:
    labels = read_parquet(OWN_LABELS)
    sizes = write_families(folder, labels)
    return PositionCounts(
        positions=labels.height,
        games=labels["group"].n_unique(),
        train=sizes["train"],
        validation=sizes["validation"],
        test=sizes["test"],
    )
