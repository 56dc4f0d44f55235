"""What a sweep of the square study minimises."""

from typing import Unpack

import polars as pl

from chessworth.learning.settings import Hardware
from chessworth.learning.training import FitOptions
from chessworth.studies.squares.method.sample import Sample
from chessworth.studies.squares.method.training import train
from chessworth.studies.squares.settings import Squares


def validation_mse(
    frame: pl.DataFrame,
    arm: str,
    settings: Squares,
    hardware: Hardware,
    **options: Unpack[FitOptions],
) -> float:
    """Train the method `arm` on the training rows of `frame`, and score its validation rows."""
    training, validation = (Sample.of(frame.filter(split=part)) for part in ("train", "validation"))
    return train(arm, training, validation, settings, hardware, **options).fit.val_mse
