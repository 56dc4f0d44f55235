"""From files of labelled positions to shards, split honestly, in bounded memory.

The first pass numbers the games, and spills each row to a bucket chosen by its mirror key. So a
position's repeats and mirror images meet in one bucket, and each bucket is a random sample. The
second pass takes a bucket at a time, keeps each position once, and drops what is not quiet.
"""

import glob
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from chessworth.board.position import Positions
from chessworth.board.symmetry import mirror_keys
from chessworth.compute.errors import ChessworthError
from chessworth.compute.outputs import output_folder
from chessworth.compute.progress import progress, warn
from chessworth.games.split import Split
from chessworth.labelled.layouts import Layout, View
from chessworth.labelled.reader import LabelSettings, open_labelled, place
from chessworth.labelled.records import Records
from chessworth.labelled.scale import continues_game, is_quiet
from chessworth.labelled.shards import MANIFEST, ROW, SPLITS, Rows, write_shards

REJECTED = "rejected.csv"
DECIDED = 10
"""Pawns from which a score says nothing about squares."""
WIN = 4
"""Pawns that stand for a won game. Such targets average about the score, while that is small."""
LONGEST_GAME = 600
"""Rows. Look-alike positions are cut into games of this length."""
BLOCK_ROWS, FEWEST_BLOCKS, MOST_BLOCKS = 200, 20, 2000
"""Games go to a split in blocks of neighbours, in case a game was taken for several."""
BUCKET_BITS, BUCKET_ROWS = 6, 2**20
"""A bucket with more rows is spilled again, by the next bits of the keys."""

_SPILLED = np.dtype(
    [
        ("position", "<u8", 8),
        ("key", "<u8"),
        ("score", "<f4"),  # infinite for a mate, and NaN for none
        ("result", "<f4"),
        ("game", "<u4"),
        ("move", "<u2"),
        ("depth", "<u2"),
    ]
)


class Preparation(LabelSettings):
    blend: float = Field(default=0, ge=0, le=1)
    """The game result's share of the target, where a row has both a score and a result."""
    max_positions: int | None = Field(default=None, ge=1)
    """Stop reading after this many rows."""


@dataclass(frozen=True)
class FileSummary:
    path: Path
    format: str
    view: View | None
    """Of the scores, or of the results if it has no scores."""
    unit: str | float | None
    rows: int
    """That could be read."""


@dataclass
class PositionCounts:
    """Each row is counted once: among `positions`, or by the first reason to leave it out."""

    positions: int = 0
    rejected: int = 0
    unscored: int = 0
    """Rows with no score, in a file that has scores."""
    duplicates: int = 0
    """Repeats of a position, or of a mirror image of it."""
    decided: int = 0
    """Mates, and scores of ten pawns or more."""
    not_quiet: int = 0
    games: int = 0
    train: int = 0
    validation: int = 0
    test: int = 0
    files: list[FileSummary] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{self.positions:,} positions of {self.games:,} games: {self.train:,} for training, "
            f"{self.validation:,} for validation and {self.test:,} for the test.\n"
            f"Left out: {self.rejected:,} rejected, {self.unscored:,} with no score, "
            f"{self.duplicates:,} repeated, {self.decided:,} decided, {self.not_quiet:,} not quiet."
        )


class _Games:
    """Numbers the games of rows that come a part at a time."""

    def __init__(self) -> None:
        self.count = 0
        self._last: Positions = np.empty((0, 8), np.uint64)
        self._run = 0

    def numbers(self, positions: Positions) -> NDArray[np.uint32]:
        continues = continues_game(np.concatenate([self._last, positions]))[len(self._last) :]
        row = np.arange(len(positions))
        run = row - np.maximum.accumulate(np.where(continues, -self._run - 1, row))
        numbers = self.count - 1 + np.cumsum(run % LONGEST_GAME == 0)
        if len(positions):
            self.count, self._last, self._run = int(numbers[-1]) + 1, positions[-1:], int(run[-1])
        return numbers.astype(np.uint32)


class _Blocks:
    """Gives each game its split."""

    def __init__(self, games: int, rows: int, settings: Split) -> None:
        self._games = games
        count = min(games, MOST_BLOCKS, max(rows // BLOCK_ROWS, FEWEST_BLOCKS))
        validation, test = (
            max(round(share * count), 1) for share in (settings.validation, settings.test)
        )
        train = max(count - validation - test, 1)
        splits = np.repeat(np.arange(3), [train, validation, test])[:count]
        self._splits = np.random.default_rng(settings.seed).permutation(splits)

    def splits(self, rows: Rows) -> NDArray[np.int64]:
        """Indices into `SPLITS`."""
        return self._splits[rows["game"].astype(np.int64) * len(self._splits) // self._games]


def _spill(parts: Iterable[Rows], folder: Path, shift: int) -> list[Path]:
    """Append each row to the file for `BUCKET_BITS` bits of its key, above the bit `shift`."""
    folder.mkdir()
    paths = set()
    for rows in parts:
        buckets = (rows["key"] >> np.uint64(shift)).astype(np.uint8) % 2**BUCKET_BITS
        ordered = rows.take(np.argsort(buckets, kind="stable"))
        ends = np.cumsum(np.bincount(buckets))
        for bucket, run in enumerate(np.split(ordered, ends[:-1])):
            if len(run):
                paths.add(path := folder / f"{bucket:02}")
                with path.open("ab") as file:
                    file.write(run.data)
    return sorted(paths)


def _spilled_parts(path: Path) -> Iterator[Rows]:
    with path.open("rb") as file:
        while len(rows := np.fromfile(file, _SPILLED, BUCKET_ROWS)):
            yield rows
    path.unlink()


def _distinct(rows: Rows, blocks: _Blocks) -> Rows:
    """Each position once, in the order of the keys, with the first of its deepest labels.

    It joins a game of the earliest split that has it, so that the test set has no opening that
    training passes through.
    """
    keys, splits = np.ascontiguousarray(rows["key"]), blocks.splits(rows)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.append(True, np.diff(keys[order]) != 0))

    def first_with_least(values: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.minimum.reduceat(values[order] << 32 | order, starts) & 0xFFFFFFFF

    kept = rows.take(first_with_least(-rows["depth"].astype(np.int64)))
    kept["game"] = rows["game"][first_with_least(splits)]
    return kept


def _buckets(paths: list[Path], blocks: _Blocks, shift: int) -> Iterator[Rows]:
    """The distinct rows of each bucket. The files are deleted as they are read."""
    for path in paths:
        is_large = path.stat().st_size > BUCKET_ROWS * _SPILLED.itemsize
        parts = (_distinct(rows, blocks) for rows in _spilled_parts(path))
        if not is_large:
            yield from parts
        elif shift < BUCKET_BITS:  # only a few keys are left
            yield _distinct(np.concatenate(list(parts)), blocks)
        else:
            folder, finer = path.with_suffix(".parts"), shift - BUCKET_BITS
            yield from _buckets(_spill(parts, folder, finer), blocks, finer)
            folder.rmdir()


class _Passes:
    """The two passes over some files, and what they count."""

    def __init__(self, settings: Preparation, rejected: IO[bytes]) -> None:
        self.counts = PositionCounts()
        self.games = _Games()
        self.spilled = 0
        self.result_share = 0.0
        self.first_rejection = ""
        self._settings = settings
        self._rejected = rejected
        self._left = settings.max_positions or 2**63

    def read(self, path: Path) -> Iterator[Rows]:
        if not self._left:
            return
        with open_labelled(path, self._settings) as file:
            scale, count = file.scale, 0
            for whole in file.parts:
                part = whole.head(self._left)
                self._list_rejected(part.rejected, path, file.layout)
                yield self._to_spill(part, has_scores=scale.view is not None)
                count += len(part)
                self._left -= len(part)
                if not self._left:
                    break
        view = scale.view or scale.result_view
        self.counts.files.append(
            FileSummary(path, file.layout.format, view, scale.unit_name, count)
        )

    def _list_rejected(self, rejected: pl.DataFrame, path: Path, layout: Layout) -> None:
        for line, reason in rejected[:1].iter_rows():
            self.first_rejection = self.first_rejection or f"{place(path, layout, line)}: {reason}"
        self.counts.rejected += rejected.height
        name = str(path).encode(errors="replace").decode()
        source = f"./{name}" if name[0] in "=+-@ \t\r" else name  # never a spreadsheet's formula
        listed = rejected.with_columns(source=pl.lit(source)).select("source", "line", "reason")
        self._rejected.write(listed.write_csv(include_header=False).encode())

    def _to_spill(self, part: Records, has_scores: bool) -> Rows:
        labels = part.labels
        rows = np.empty(len(part), _SPILLED)
        rows["position"] = part.positions
        rows["key"] = mirror_keys(part.positions)
        rows["score"] = np.where(labels["mate"].is_null(), labels["score"].clip(-1e6, 1e6), np.inf)
        rows["game"] = self.games.numbers(part.positions)
        for name in ("result", "move", "depth"):
            rows[name] = labels[name].to_numpy()
        if has_scores and self._settings.blend < 1:
            rows = rows[~np.isnan(rows["score"])]
        self.counts.unscored += len(part) - len(rows)
        self.spilled += len(rows)
        if not np.isnan(rows["result"]).all():
            self.result_share = max(self.result_share, self._settings.blend if has_scores else 1)
        return rows

    def kept(self, buckets: Iterable[Rows], blocks: _Blocks) -> Iterator[tuple[str, Rows]]:
        """Each split's part of each bucket, as shards hold it."""
        self.counts.duplicates = self.spilled
        for spilled in buckets:
            is_open = ~(np.abs(spilled["score"]) >= DECIDED)
            positions = np.ascontiguousarray(spilled["position"])
            keep = is_open & is_quiet(positions, np.ascontiguousarray(spilled["move"]))
            self.counts.duplicates -= len(spilled)
            self.counts.decided += int(np.sum(~is_open))
            self.counts.not_quiet += int(np.sum(is_open & ~keep))
            splits = blocks.splits(spilled)
            for index, split in enumerate(SPLITS):
                yield split, self._targets(spilled.compress(keep & (splits == index)))

    def _targets(self, spilled: Rows) -> Rows:
        rows = np.zeros(len(spilled), ROW)
        for name in ("position", "result", "game"):
            rows[name] = spilled[name]
        score, outcome = spilled["score"], WIN * (2 * spilled["result"] - 1)
        blended = score + self._settings.blend * np.nan_to_num(outcome - score)
        rows["pawns"] = np.where(np.isnan(score), outcome, blended)
        return rows


def write_positions(
    paths: Sequence[Path], folder: Path, settings: Preparation, split: Split
) -> PositionCounts:
    """Write the shards of some files into an empty folder, with the list of their bad rows."""
    shift = 64 - BUCKET_BITS
    with (folder / REJECTED).open("wb") as rejected:
        rejected.write(b"source,line,reason\n")
        passes = _Passes(settings, rejected)
        rows = itertools.chain.from_iterable(map(passes.read, paths))
        spilled = _spill(rows, folder / "spilled", shift)
    counts = passes.counts
    counts.games = passes.games.count
    blocks = _Blocks(counts.games, passes.spilled, split)
    with progress("Splitting positions", len(spilled)) as advance:

        def buckets() -> Iterator[Rows]:
            for path in spilled:
                yield from _buckets([path], blocks, shift)
                advance(1)

        sizes = write_shards(folder, passes.kept(buckets(), blocks), False, passes.result_share)
    (folder / "spilled").rmdir()
    counts.train, counts.validation, counts.test = (sizes[name] for name in SPLITS)
    counts.positions = sum(sizes.values())
    if not counts.positions:
        raise ChessworthError(f"No position is left to train on. {str(counts).splitlines()[1]}")
    if counts.rejected:
        warn(
            f"rejected {counts.rejected:,} of the rows, which {REJECTED} lists. The first: "
            f"{passes.first_rejection}"
        )
    return counts


def find_position_files(sources: Iterable[str | Path]) -> list[Path]:
    """The files that paths or patterns name, each once. A folder's notes are passed over."""
    files: dict[Path, Path] = {}
    for source in sources:
        path = Path(source).expanduser()
        if path.is_dir():
            found = [each for each in sorted(path.rglob("*")) if _is_data(each, path)]
        elif path.exists():
            found = [path]
        else:
            found = [Path(name) for name in sorted(glob.glob(str(path)))]  # noqa: PTH207
        if not found:
            problem = "holds no files" if path.is_dir() else "does not exist"
            raise ChessworthError(f"{path} {problem}. Give a file of labelled positions.")
        for each in found:
            files.setdefault(each.resolve(), each)
    return list(files.values())


def _is_data(path: Path, folder: Path) -> bool:
    is_hidden = any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    is_note = path.suffix in (".md", ".dvc") or path.stem.upper() in ("README", "LICENSE")
    return path.is_file() and not is_hidden and not is_note


def prepare_positions(
    files: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    view: View | None = None,
    unit: str | float | None = None,
    blend: float = 0,
    max_positions: int | None = None,
    force: bool = False,
) -> PositionCounts:
    """Read files, folders or patterns, as `read_positions` does, into shards in the folder `out`.

    Each quiet position is kept once, and whole games go to training, validation or the test.
    rejected.csv lists the bad rows. `blend` is the game result's share of the target, and
    `max_positions` stops the reading after so many rows.

    Raises ChessworthError where `read_positions` does, if no position is left, and, unless `force`,
    before replacing a file that is not as chessworth left it. `out` is then unchanged.
    """
    settings = Preparation.checked(
        {"view": view, "unit": unit, "blend": blend, "max_positions": max_positions}
    )
    paths = find_position_files([files] if isinstance(files, str | Path) else files)
    shards = (f"{split}-[0-9]*.npy" for split in SPLITS)
    with output_folder(out, [MANIFEST, REJECTED, *shards], force=force) as folder:
        counts = write_positions(paths, folder, settings, Split())
    if not (counts.train and counts.validation and counts.test):
        warn("there are too few games to fill every split. Give more positions to train on.")
    return counts
