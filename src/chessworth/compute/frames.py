"""Data frames on disk: Parquet stamped with a format version, and CSV safe for spreadsheets."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from chessworth.compute.atomic import atomic_file
from chessworth.compute.errors import ChessworthError

FORMAT_VERSION = 1
STAMP = {"chessworth_format": str(FORMAT_VERSION)}
"""The key-value metadata of every Parquet file that the project writes."""


def write_parquet(path: Path, frame: pl.DataFrame) -> None:
    with atomic_file(path) as scratch:
        try:
            frame.write_parquet(scratch, metadata=STAMP)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(str(error)) from error


def read_parquet(
    path: Path, columns: Sequence[str] | None = None, *, where: pl.Expr | None = None
) -> pl.DataFrame:
    """Read one of the project's tables; a missing, damaged or newer one is a ChessworthError."""
    if not path.is_file():
        raise ChessworthError(f"{path} does not exist. Make it with `dvc repro` or `dvc pull`.")
    try:
        version = int(pl.read_parquet_metadata(path).get("chessworth_format", FORMAT_VERSION))
        if version > FORMAT_VERSION:
            raise ChessworthError(f"{path} has the newer format {version}. Upgrade chessworth.")
        rows = pl.scan_parquet(path, glob=False).filter(True if where is None else where)
        return rows.select(columns or pl.all()).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ChessworthError(
            f"{path} is damaged ({str(error).splitlines()[0]}). Delete it and make it again."
        ) from error


def write_csv(path: Path, frame: pl.DataFrame, decimals: int = 4) -> None:
    """Write CSV; text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    safe = text.with_columns(pl.col(pl.String).str.replace(r"^([\s]*[=+\-@]|[\t\r])", "'$1"))
    with atomic_file(path) as scratch:
        safe.write_csv(scratch, float_precision=decimals)
