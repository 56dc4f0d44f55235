"""Train an arm: every seed, on every share of the training games, by one procedure."""

from dataclasses import dataclass
from typing import Self, Unpack

import numpy as np
import polars as pl
from pytorch_lightning.utilities.seed import isolate_rng

from chessworth.board.position import Positions, from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.learning.callbacks import seed_all
from chessworth.learning.settings import Hardware
from chessworth.learning.training import Fit, FitOptions, fit
from chessworth.studies.endgames.method.ensemble import Ensemble, parameter_count
from chessworth.studies.endgames.method.module import EndgameData, EndgameModule, Part, prepare
from chessworth.studies.endgames.method.routing import assign, choose_cuts
from chessworth.studies.endgames.settings import Arm

_STEPS = ("training_step", "validation_step")


@dataclass(frozen=True)
class ArmRows:
    """All that an arm's trainings read. It holds no test label, and no Polars frame."""

    train: Part
    validation: Part
    held_out: Positions
    """The validation and test positions."""

    @classmethod
    def of(cls, classified: pl.DataFrame, arm: Arm) -> Self:
        net = Ensemble.untrained(arm, np.empty(0), seed=0).nets[0]
        train, validation = (
            Part.of(classified, split, net, arm.router) for split in ("train", "validation")
        )
        return cls(train, validation, from_frame(classified.filter(pl.col("split") != "train")))


@dataclass(frozen=True)
class Trained:
    share: float
    seed: int
    train_positions: int
    ensemble: Ensemble
    fit: Fit


def module_of(ensemble: Ensemble) -> EndgameModule:
    """The LightningModule that trains these nets. If they are such modules, it has their hooks."""
    first, arm = ensemble.nets[0], ensemble.arm
    if not isinstance(first, EndgameModule):
        return EndgameModule(list(ensemble.nets))
    if len(ensemble.nets) == 1:
        return first
    if any(getattr(type(first), step) is not getattr(EndgameModule, step) for step in _STEPS):
        # Its own step would train the instance that only carries the members.
        raise ChessworthError(
            f"{arm.net} overrides {' or '.join(_STEPS)}, so it cannot have a router. Give it a "
            "`loss` method instead."
        )
    carrier = Ensemble.untrained(arm, np.empty(0), seed=0).nets[0]
    assert isinstance(carrier, EndgameModule)
    carrier.requires_grad_(False).nets = ensemble.nets
    return carrier


def train_once(
    rows: ArmRows,
    arm: Arm,
    hardware: Hardware,
    *,
    share: float = 1.0,
    seed: int = 0,
    **options: Unpack[FitOptions],
) -> Trained:
    """Each member learns from its own training rows, and keeps its best weights on its own
    validation rows. All stop when their pooled validation error no longer improves."""
    train, validation = rows.train, rows.validation
    chosen = train.sample(share, seed)
    cuts = choose_cuts(train.values[chosen], validation.values, arm.members)
    ensemble, masks = Ensemble.untrained(arm, cuts, seed), train.by_member(cuts, chosen)
    with isolate_rng(include_cuda=False):
        seed_all(seed)
        prepare(list(ensemble.nets), train, masks, rows.held_out)
    data = EndgameData.of(
        train=[train.rows.take(mask) for mask in masks],
        validation=[validation.rows.take(mask) for mask in validation.by_member(cuts)],
        batch_size=arm.batch_size,
        seed=seed,
    )
    result = fit(module_of(ensemble), data, arm, hardware, seed=seed, **options)
    return Trained(share, seed, int(chosen.sum()), ensemble, result)


def predict_test(test: Part, name: str, model: Trained) -> pl.DataFrame:
    """A row for one of an arm's models. Its lists follow the order of the test rows."""
    row = {
        "arm": name,
        "share": model.share,
        "seed": model.seed,
        "train_positions": model.train_positions,
        "parameters": parameter_count(model.ensemble.nets),
        "val_mse": model.fit.val_mse,
        "cuts": model.ensemble.cuts.tolist(),
        "member": assign(test.values, model.ensemble.cuts).tolist(),
        "prediction": model.ensemble.predict(test.rows.inputs, test.values).tolist(),
    }
    lists = {"cuts": pl.Float64, "member": pl.UInt8, "prediction": pl.Float32}
    return pl.DataFrame([row], schema_overrides={k: pl.List(kind) for k, kind in lists.items()})
