"""Labelled positions on disk, split and in shards, and the stream of batches that nets train on.

A folder holds `positions.json` and NumPy files such as `train-00000.npy`, of the type `ROW`. Rows
are stored in a random order, so any run of them is a fair sample. Reading calls only NumPy,
and so is safe in a forked process.
"""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import Positions, from_frame
from chessworth.board.symmetry import mirror_keys
from chessworth.compute.errors import ChessworthError

FORMAT_VERSION = 1
MANIFEST = "positions.json"
SPLITS = ("train", "validation", "test")
SHARD_ROWS = 2**19
"""A shard is closed when it has this many rows, about 40 MB."""

ROW = np.dtype(
    [
        ("position", "<u8", 8),
        ("pawns", "<f4"),
        ("result", "<f4"),
        ("game", "<u4"),
        ("family", "<u4"),
    ]
)
Rows: TypeAlias = NDArray[np.void]
"""An array of `ROW`."""


@dataclass(frozen=True)
class ShardRows:
    """Some rows, as a contiguous array for each column."""

    positions: Positions
    pawns: NDArray[np.float32]
    """The target: White's advantage, with the result blended in if that was asked for."""
    result: NDArray[np.float32]
    """White's score in the game, or NaN where it is not known."""
    game: NDArray[np.uint32]
    """Rows with one number are not independent. Intervals resample these."""
    family: NDArray[np.uint32]
    """Neighbours with one number are variations of one position, if `Shards.has_families`."""

    @classmethod
    def of(cls, rows: Rows) -> Self:
        return cls(*(np.ascontiguousarray(rows[name]) for name in ROW.names or ()))

    def __len__(self) -> int:
        return len(self.pawns)


def write_shards(
    folder: Path,
    parts: Iterable[tuple[str, Rows]],
    has_families: bool = False,
    result_share: float = 0,
) -> dict[str, int]:
    """Write each (split, rows) as it comes, and count the rows of each split."""
    sizes: dict[str, list[int]] = {split: [] for split in SPLITS}
    waiting: dict[str, list[Rows]] = {split: [] for split in SPLITS}

    def close_shard(split: str) -> None:
        rows = np.concatenate(waiting[split])
        np.save(_shard_path(folder, split, len(sizes[split])), rows)
        sizes[split].append(len(rows))
        waiting[split].clear()

    for split, rows in parts:
        if len(rows):
            waiting[split].append(rows)
        if sum(map(len, waiting[split])) >= SHARD_ROWS:
            close_shard(split)
    for split in SPLITS:
        if waiting[split]:
            close_shard(split)
    manifest = {
        "format": FORMAT_VERSION,
        "has_families": has_families,
        "result_share": result_share,
        "shards": sizes,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest) + "\n")
    return {split: sum(sizes[split]) for split in SPLITS}


def write_families(folder: Path, labels: pl.DataFrame) -> dict[str, int]:
    """Write the arena's labels, which are split already, and count the rows of each split."""

    def parts() -> Iterator[tuple[str, Rows]]:
        for split in SPLITS:
            frame = labels.filter(split=split).sort("family", maintain_order=True)
            rows = np.empty(frame.height, ROW)
            rows["position"] = from_frame(frame)
            rows["pawns"] = frame["pawns"]
            rows["result"] = np.nan
            rows["game"] = frame["group"]
            rows["family"] = frame["family"]
            rows = rows[_shuffled_families(rows["family"], np.random.default_rng(0))]
            for start in range(0, len(rows), SHARD_ROWS):
                yield split, rows[start : start + SHARD_ROWS]

    return write_shards(folder, parts(), has_families=True)


def _shard_path(folder: Path, split: str, index: int) -> Path:
    return folder / f"{split}-{index:05}.npy"


class Shards:
    """A folder of shards. No method but `read` holds more than a shard or two in memory."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        manifest = self._manifest()
        self.has_families: bool = manifest["has_families"]
        """Whether the rows are families of disturbed positions."""
        self.result_share: float = manifest["result_share"]
        """How much of the targets comes from game results: 0 for none, 1 for all."""
        self._sizes: dict[str, list[int]] = manifest["shards"]

    def _manifest(self) -> Any:
        path = self.folder / MANIFEST
        if not path.is_file():
            raise ChessworthError(f"{path} does not exist. Make it with `dvc repro` or `dvc pull`.")
        try:
            manifest = json.loads(path.read_bytes())
            version = manifest["format"]
        except (ValueError, KeyError, TypeError):
            raise self._damaged(path) from None
        if version > FORMAT_VERSION:
            raise ChessworthError(f"{path} has the newer format {version}. Upgrade chessworth.")
        return manifest

    def _damaged(self, path: Path) -> ChessworthError:
        return ChessworthError(
            f"{path} is missing or damaged. Delete {self.folder} and make it again."
        )

    def _load(self, split: str, index: int) -> Rows:
        path = _shard_path(self.folder, split, index)
        try:
            rows: Rows = np.load(path, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            raise self._damaged(path) from None
        if rows.dtype != ROW or len(rows) != self._sizes[split][index]:
            raise self._damaged(path)
        return rows

    def _in_order(self, split: str, limit: int | None = None) -> Iterator[Rows]:
        left = self.count(split, limit)
        for index in range(len(self._sizes[split])):
            if not left:
                return
            rows = self._load(split, index)[:left]
            left -= len(rows)
            yield rows

    def _shuffled(self, split: str, seed: int, epoch: int) -> Iterator[Rows]:
        random = np.random.default_rng([seed, epoch])
        for index in random.permutation(len(self._sizes[split])):
            rows = self._load(split, int(index))
            if self.has_families:
                yield rows.take(_shuffled_families(rows["family"], random))
            else:
                yield rows.take(random.permutation(len(rows)))

    def count(self, split: str, limit: int | None = None) -> int:
        """The rows of a split, or `limit` if that is less."""
        total = sum(self._sizes[split])
        return total if limit is None else min(total, limit)

    def batch_count(self, split: str, size: int, limit: int | None = None) -> int:
        return math.ceil(self.count(split, limit) / size)

    def read(self, split: str, limit: int | None = None) -> ShardRows:
        """A whole split, or a fair sample of `limit` rows that is the same each time."""
        return ShardRows.of(np.concatenate([np.empty(0, ROW), *self._in_order(split, limit)]))

    def batches(self, split: str, size: int, limit: int | None = None) -> Iterator[ShardRows]:
        """The rows that `read` gives, in that order and `size` at a time."""
        return map(ShardRows.of, _cut(self._in_order(split, limit), size))

    def epoch(
        self, size: int, seed: int, epoch: int, device: int = 0, devices: int = 1
    ) -> Iterator[ShardRows]:
        """Every training row once, in `batch_count("train", size)` batches.

        The order follows from `seed` and `epoch` alone, so a resumed training sees the same
        batches. A family's rows stay next to each other. Each of several devices gets its own
        part of every batch. A last batch is padded with repeats to two rows a device: an idle
        device would stall the others, and batch normalisation cannot train on one row.
        """
        for rows in _cut(self._shuffled("train", seed, epoch), size):
            least = min(2 * devices, max(size, devices))
            padded = np.resize(rows, least) if len(rows) < least else rows
            start, end = (len(padded) * part // devices for part in (device, device + 1))
            yield ShardRows.of(padded[start:end])

    def contains(self, split: str, positions: Positions) -> NDArray[np.bool_]:
        """Which of these positions the split holds, as they are or as a mirror image."""
        keys, inverse = np.unique(mirror_keys(positions), return_inverse=True)
        found = np.zeros(len(keys), np.bool_)
        for rows in self._in_order(split):
            found |= np.isin(keys, mirror_keys(np.ascontiguousarray(rows["position"])))
        return found[inverse]


def _shuffled_families(family: NDArray[Any], random: np.random.Generator) -> NDArray[np.intp]:
    """An order of the rows that shuffles the runs of equal numbers, and keeps each run whole."""
    starts = np.flatnonzero(np.append(True, family[1:] != family[:-1]))
    lengths = np.diff(starts, append=len(family))
    order = random.permutation(len(starts))
    starts, lengths = starts[order], lengths[order]
    new_starts = np.cumsum(lengths) - lengths
    return np.arange(len(family)) + np.repeat(starts - new_starts, lengths)


def _cut(shards: Iterable[Rows], size: int) -> Iterator[Rows]:
    """Runs of `size` rows, across the ends of shards. Only the last may be shorter."""
    rest: Rows = np.empty(0, ROW)
    for rows in shards:
        missing = size - len(rest)
        rest = np.concatenate([rest, rows[:missing]])
        if len(rest) < size:
            continue
        yield rest
        end = len(rows) - (len(rows) - missing) % size
        for start in range(missing, end, size):
            yield rows[start : start + size]
        rest = rows[end:].copy()
    if len(rest):
        yield rest
