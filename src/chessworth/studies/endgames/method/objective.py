"""What a sweep of the endgame study minimises."""

import polars as pl

from chessworth.learning.settings import Hardware
from chessworth.learning.training import OnEpoch
from chessworth.studies.endgames.method.arms import Part, train_once
from chessworth.studies.endgames.settings import TrainEndgames


def validation_mse(
    frame: pl.DataFrame,
    arm: str,
    settings: TrainEndgames,
    hardware: Hardware,
    on_epoch: OnEpoch | None,
) -> float:
    """Train the arm's first seed on classified endgames, as its stage would."""
    chosen = settings.arm(arm)
    train, validation = (Part.of(frame, split, chosen) for split in ("train", "validation"))
    return train_once(train, validation, chosen, hardware, on_epoch=on_epoch).fit.val_mse
