"""PGN in, Parquet out, a block at a time."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from numpy.typing import NDArray

from chessworth.compute.atomic import atomic_file
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import STAMP, write_csv
from chessworth.compute.progress import note, progress, warn
from chessworth.games.clocks import with_times
from chessworth.games.dataset import GAMES, POSITIONS, REJECTED
from chessworth.games.filters import TagFilter, rating
from chessworth.games.players import match_player
from chessworth.games.reader import GameBatch, read_batches
from chessworth.games.replay import Replay
from chessworth.games.settings import GameFilter

__all__ = ["GAMES", "POSITIONS", "REJECTED", "IngestCounts", "ingest"]

_REJECTED = pl.Schema({"source": pl.String(), "line": pl.Int64(), "reason": pl.String()})


@dataclass
class IngestCounts:
    """Every game that was read is counted once: kept, rejected, a duplicate or filtered out."""

    games: int = 0
    positions: int = 0
    rejected: int = 0
    duplicates: int = 0
    """Games dropped for repeating an earlier one; 0 when duplicates are kept."""
    filtered: int = 0

    def __str__(self) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in asdict(self).items())


class _Seen:
    """A set of hashes at 8 bytes each: sorted runs, merged whenever two grow alike in size."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Add `hashes`, and mark those that appear for the first time."""
        values, firsts = np.unique(hashes, return_index=True)
        for run in self._runs:
            new = run[np.minimum(np.searchsorted(run, values), len(run) - 1)] != values
            values, firsts = values[new], firsts[new]
        if len(values):
            while self._runs and len(self._runs[-1]) <= 2 * len(values):
                values = np.concatenate([self._runs.pop(), values])
                values.sort(kind="stable")
            self._runs.append(values)
        marks = np.zeros(len(hashes), np.bool_)
        marks[firsts] = True
        return marks


class _Table:
    """A Parquet file that grows by a row group at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pq.ParquetWriter | None = None

    def append(self, frame: pl.DataFrame) -> None:
        table = frame.to_arrow()
        if self._writer is None:
            self._writer = pq.ParquetWriter(
                self._path,
                table.schema.with_metadata(STAMP),
                compression="zstd",
                compression_level=1,
                use_dictionary=False,
                write_statistics=["game"],
            )
        if frame.height:
            self._writer.write_table(table)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


@contextmanager
def _table(path: Path) -> Iterator[_Table]:
    with atomic_file(path) as scratch:
        table = _Table(scratch)
        try:
            yield table
        finally:
            with suppress(OSError):  # on success it is closed already; else keep the first error
                table.close()


def _game_rows(games: pl.DataFrame, source: str, first: int, read: int) -> pl.DataFrame:
    """`first` games were kept before these, of the `read` that came before their batch."""
    addresses = (pl.col(name) for name in ("link", "game_url", "site"))
    links = (pl.when(text.str.contains(r"^(?i)https?://\S+$")).then(text) for text in addresses)
    return (
        with_times(games)
        .with_row_index("game", first)
        .select(
            "game",
            pl.lit(source).alias("source"),
            "line",
            pl.col("white", "black").fill_null("?"),
            "result",
            "plies",
            "final_fen",
            rating("white_elo"),
            rating("black_elo"),
            pl.coalesce("date", "utc_date"),
            "event",
            "time_control",
            "start",
            "moves_hash",
            (pl.col("place") + read + 1).alias("number"),
            "site",
            pl.coalesce(links).alias("link"),
            "termination",
            "eco",
            "opening",
            "base_time",
            "increment",
        )
    )


def _batches(
    files: Sequence[Path],
    select: Callable[[pl.DataFrame], pl.DataFrame],
    encoding: str | None,
    task: str = "Reading games",
    report: Callable[[str], None] = warn,
) -> Generator[GameBatch, None, None]:
    with progress(f"{task} (kB)", sum(path.stat().st_size for path in files) // 1000) as show:
        done = 0

        def advance(size: int) -> None:
            nonlocal done
            show((done + size) // 1000 - done // 1000)
            done += size

        for path in files:
            yield from read_batches(path, select, advance, report, encoding)


def _spellings(files: Sequence[Path], filters: GameFilter) -> list[str]:
    """Find the players in a pass of their own: who "Polgar Z" is depends on who else appears."""
    if not all(path.is_file() for path in files):
        raise ChessworthError("Finding a player reads the games twice. Save the pipe to a file.")
    names: Counter[str] = Counter()

    def count(games: pl.DataFrame) -> pl.DataFrame:
        names.update(pl.concat([games["white"], games["black"]]).drop_nulls().to_list())
        return games.clear()

    for _ in _batches(files, count, filters.encoding, "Reading names", lambda message: None):
        pass
    spellings = match_player(filters.players, names)
    note("Matched " + ", ".join(f"{name!r} ({names[name]:,})" for name in spellings))
    return spellings


def ingest(
    files: Sequence[Path],
    out: Path,
    filters: GameFilter = GameFilter(),  # noqa: B008 (it is frozen)
    keep_duplicates: bool = False,
) -> IngestCounts:
    """Write games.parquet, positions.parquet and rejected.csv in the folder `out`.

    Memory grows by 8 bytes a game. Games with the same start and moves count once unless
    `keep_duplicates`. A damaged game is listed, never kept in part. A file with no games is a
    ChessworthError, and then `out` keeps what it had.
    """
    if not files:
        raise ChessworthError("There are no files to read. Give a PGN file.")
    if out.exists() and not out.is_dir():
        raise ChessworthError(f"{out} is a file. Give a folder for the output.")
    select = TagFilter(filters, _spellings(files, filters) if filters.players else ())
    counts, seen = IngestCounts(), _Seen()
    rejected, unended, read = [_REJECTED.to_frame()], 0, 0
    with ExitStack() as stack:
        games, positions = (stack.enter_context(_table(out / name)) for name in (GAMES, POSITIONS))
        for batch in stack.enter_context(closing(_batches(files, select, filters.encoding))):
            replay = Replay(batch.games)
            wanted = replay.fewest_pieces <= (filters.max_pieces or 32)
            keep = wanted.copy()
            if not keep_duplicates:
                keep[wanted] = seen.add(replay.hashes[wanted])
            rejections, end = batch.rejections, len(keep)
            full = filters.max_games is not None and counts.games + keep.sum() >= filters.max_games
            if full and filters.max_games:
                end = int(np.flatnonzero(keep)[filters.max_games - counts.games - 1]) + 1
                keep[end:] = False
                rejections = [r for r in rejections if r.line < batch.games["line"][end - 1]]

            kept = replay.games(keep)
            rows = replay.positions(keep, counts.games, filters.max_pieces)
            games.append(_game_rows(kept, batch.source, counts.games, read))
            read += batch.size
            positions.append(rows)
            listed = [(batch.source, r.line, r.reason) for r in rejections]
            rejected += [pl.DataFrame(listed, _REJECTED, orient="row")] if listed else []
            unended += int((~kept["ended"]).sum())
            counts.games += kept.height
            counts.positions += rows.height
            counts.rejected += len(listed)
            counts.duplicates += int((wanted & ~keep)[:end].sum())
            counts.filtered += batch.filtered + int((~wanted[:end]).sum())
            if full:
                break
        # All three are complete before the first one replaces an older file.
        games.close()
        positions.close()
        write_csv(out / REJECTED, pl.concat(rejected))
    if unended:
        warn(f"{unended:,} of the games have no result after their moves, so may be incomplete.")
    if counts.rejected:
        source, line, reason = rejected[1].row(0)
        warn(
            f"rejected {counts.rejected:,} of the games; see {out / REJECTED}. "
            f"The first: {source}, line {line}: {reason}."
        )
    return counts
