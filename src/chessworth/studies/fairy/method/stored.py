"""The names and form of the tables that let a one-off command give calibrated values."""

from dataclasses import asdict

import polars as pl

from chessworth.studies.fairy.method.calibration import Calibration

SAMPLE_TABLE = "fairy-positions.parquet"
CALIBRATION_TABLE = "fairy-calibration.parquet"


def to_frame(calibration: Calibration) -> pl.DataFrame:
    return pl.DataFrame([asdict(calibration)])


def from_frame(frame: pl.DataFrame) -> Calibration:
    return Calibration(**frame.row(0, named=True))
