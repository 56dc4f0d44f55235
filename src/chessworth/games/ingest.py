"""PGN in, Parquet out, a block at a time."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from chessworth.compute.atomic import final_name
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import STAMP, write_csv
from chessworth.compute.outputs import output_folder
from chessworth.compute.progress import warn
from chessworth.games.reading import IngestCounts, Reading
from chessworth.games.settings import GameFilter
from chessworth.games.text import TruncatedError

GAMES, POSITIONS, REJECTED = "games.parquet", "positions.parquet", "rejected.csv"
DATASET_FILES = (GAMES, POSITIONS, REJECTED)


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


def _write(reading: Reading, folder: Path) -> None:
    tables = _Table(folder / GAMES), _Table(folder / POSITIONS)
    with ExitStack() as stack:
        for table in tables:
            stack.callback(table.close)
        for frames in stack.enter_context(closing(reading.blocks())):
            for table, frame in zip(tables, frames, strict=True):
                table.append(frame)
    write_csv(folder / REJECTED, reading.rejected)


def _games_in(folder: Path) -> int:
    with suppress(OSError, ValueError), (folder / GAMES).open("rb") as file:
        return int(pq.read_metadata(file).num_rows)
    return 0


def ingest(
    files: Sequence[Path],
    out: Path,
    filters: GameFilter = GameFilter(),  # noqa: B008 (it is frozen)
    keep_duplicates: bool = False,
    force: bool = False,
    refuse_truncated: bool = False,
) -> IngestCounts:
    """Write a `Reading` as games.parquet, positions.parquet and rejected.csv in the folder `out`.

    It takes `force` to replace an edited file, or a dataset that has games with one that has
    none. A truncated archive gives its whole games, unless `refuse_truncated`. After a
    ChessworthError, `out` keeps what it had.
    """
    with output_folder(out, DATASET_FILES, force=force) as folder:
        reading = Reading(files, filters, keep_duplicates)
        _write(reading, folder)
        if refuse_truncated and reading.doubts.truncated:
            raise TruncatedError(reading.doubts.truncated[0])
        if not (reading.counts.games or force) and (held := _games_in(out)):
            reading.report()
            raise ChessworthError(
                f"No game is left ({reading.counts}), so {out} keeps its {held:,}. Check the "
                "filters and the files, or give --force to empty it."
            )
    reading.report(final_name(out / REJECTED))
    if not reading.counts.games:
        warn("no game is left. Check the filters and the files.")
    return reading.counts
