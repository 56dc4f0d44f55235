"""The folder that `ingest` writes, and how to read it whichever version wrote it."""

from pathlib import Path

import polars as pl

from chessworth.compute.frames import read_parquet
from chessworth.compute.outputs import STAMPED

GAMES, POSITIONS, REJECTED = "games.parquet", "positions.parquet", "rejected.csv"

_LATER_COLUMNS: dict[str, dict[str, type[pl.DataType]]] = {
    GAMES: {
        "number": pl.Int64,
        **dict.fromkeys(("site", "link", "termination", "eco", "opening"), pl.String),
        **dict.fromkeys(("base_time", "increment"), pl.Float32),
    },
    POSITIONS: {"clock": pl.Float32},
}


def dataset_marks(prefix: str = "") -> dict[str, str]:
    """Its files as `output_folder` wants them, perhaps in a folder such as "ingested/"."""
    marks = {GAMES: STAMPED, POSITIONS: STAMPED, REJECTED: "source,line,reason\n"}
    return {prefix + name: mark for name, mark in marks.items()}


def read_dataset(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The games and the positions. Columns that an older dataset lacks are null."""

    def read(name: str) -> pl.DataFrame:
        frame = read_parquet(folder / name)
        lacking = {c: kind for c, kind in _LATER_COLUMNS[name].items() if c not in frame.columns}
        return frame.with_columns(pl.lit(None, kind).alias(c) for c, kind in lacking.items())

    return read(GAMES), read(POSITIONS)
