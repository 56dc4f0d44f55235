"""Train an arm: every seed, on every share of the training games, by one procedure."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import COLUMNS, from_frame, piece_count
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import progress
from chessworth.learning.settings import Hardware
from chessworth.learning.training import Fit, OnEpoch, Rows, fit_members
from chessworth.learning.workers import map_trainings
from chessworth.studies.endgames.method.ensemble import Ensemble, parameter_count
from chessworth.studies.endgames.method.features import SLOTS
from chessworth.studies.endgames.method.nets import NETS
from chessworth.studies.endgames.method.routers import Batch
from chessworth.studies.endgames.method.routing import assign, choose_cuts, router_values
from chessworth.studies.endgames.settings import Arm

NEEDED = (*COLUMNS, "score", "group", "split", "walk_adjudicated")
"""The columns of a classified frame that training reads."""


@dataclass(frozen=True)
class Part:
    """One part of the split, as an arm needs it."""

    rows: Rows
    values: NDArray[np.float64]
    """The router's numbers."""
    groups: NDArray[np.uint32]

    @classmethod
    def of(cls, classified: pl.DataFrame, split: str, arm: Arm) -> Self:
        frame = classified.filter(pl.col("split") == split)
        positions = from_frame(frame)
        if frame.is_empty():
            raise ChessworthError(f"The {split} set has no endgames. Add games to ingest.endgames.")
        if piece_count(positions).max() > SLOTS:
            raise ChessworthError(f"The endgame nets take {SLOTS} pieces at most. Drop the rest.")
        rows = Rows(NETS[arm.net].encode(positions), frame["score"].to_numpy())
        batch = Batch(positions, frame["walk_adjudicated"].to_numpy)
        return cls(rows, router_values(arm.router, batch), frame["group"].to_numpy())

    def sample(self, share: float, seed: int) -> NDArray[np.bool_]:
        """The rows of a share of the games: the same for all arms, and within any larger share."""
        games = np.random.default_rng(seed).permutation(np.unique(self.groups))
        return np.isin(self.groups, games[: max(1, round(share * len(games)))])


@dataclass(frozen=True)
class Trained:
    share: float
    seed: int
    train_positions: int
    ensemble: Ensemble
    fit: Fit


def train_once(
    train: Part,
    validation: Part,
    arm: Arm,
    hardware: Hardware,
    *,
    share: float = 1.0,
    seed: int = 0,
    on_epoch: OnEpoch | None = None,
) -> Trained:
    """Each member learns from its own training rows, and stops on its own validation rows."""
    chosen = train.sample(share, seed)
    cuts = choose_cuts(train.values[chosen], validation.values, arm.members)
    ensemble = Ensemble.untrained(arm, cuts, seed)
    members = range(len(ensemble.nets))
    result = fit_members(
        list(ensemble.nets),
        [train.rows.take(chosen & (assign(train.values, cuts) == m)) for m in members],
        [validation.rows.take(assign(validation.values, cuts) == m) for m in members],
        arm,
        hardware,
        seed=seed,
        on_epoch=on_epoch,
    )
    return Trained(share, seed, int(chosen.sum()), ensemble, result)


def train_arm(classified: pl.DataFrame, arm: Arm, hardware: Hardware) -> list[Trained]:
    """A model for each of `arm.shares` and each seed. The test rows are not looked at."""
    train, validation = (Part.of(classified, split, arm) for split in ("train", "validation"))
    jobs = [(share, seed) for share in arm.shares for seed in range(arm.seeds)]

    def task(job: tuple[float, int]) -> Trained:
        return train_once(train, validation, arm, hardware, share=job[0], seed=job[1])

    models = []
    with progress("Training endgame nets", len(jobs)) as advance:
        for model in map_trainings(task, jobs, hardware):
            models.append(model)
            advance(1)
    return models


def predict_test(classified: pl.DataFrame, name: str, models: list[Trained]) -> pl.DataFrame:
    """A row for each of an arm's models. Its lists follow the order of the test rows."""
    test = Part.of(classified, "test", models[0].ensemble.arm)
    return pl.DataFrame(
        [
            {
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
            for model in models
        ],
        schema_overrides={
            "cuts": pl.List(pl.Float64),
            "member": pl.List(pl.UInt8),
            "prediction": pl.List(pl.Float32),
        },
    )
