"""The played values of the built-in pieces, which ship beside this module.

`chessworth fairy --method played --piece all --out played.csv` writes the file.
"""

from pathlib import Path

import polars as pl

from chessworth.learning.intervals import Interval

PLAYED = Path(__file__).with_name("played.csv")


def played_table() -> pl.DataFrame:
    """Columns: piece, betza, value, low, high, games, depth, start and format."""
    return pl.read_csv(PLAYED)


def intervals_of(table: pl.DataFrame) -> dict[str, Interval]:
    rows = table.select("piece", *Interval._fields).iter_rows()
    return {name: Interval(*ends) for name, *ends in rows}
