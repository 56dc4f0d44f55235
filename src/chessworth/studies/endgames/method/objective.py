"""What a sweep of the endgame study minimises."""

from typing import Unpack

import polars as pl

from chessworth.learning.settings import Hardware
from chessworth.learning.training import FitOptions
from chessworth.studies.endgames.method.arms import ArmRows, train_once
from chessworth.studies.endgames.settings import TrainEndgames


def validation_mse(
    frame: pl.DataFrame,
    arm: str,
    settings: TrainEndgames,
    hardware: Hardware,
    **options: Unpack[FitOptions],
) -> float:
    """Train the arm's first seed on classified endgames, as its stage would."""
    chosen = settings.arm(arm)
    return train_once(ArmRows.of(frame, chosen), chosen, hardware, **options).fit.val_mse
