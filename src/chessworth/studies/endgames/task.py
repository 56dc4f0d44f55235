"""The endgame task, and the stage that trains an arm on each share of the games."""

import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import Positions, from_frame, material_names
from chessworth.compute.atomic import atomic_folder, write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.lab.params import section
from chessworth.lab.project import DATA, MODELS
from chessworth.lab.task import Network, Predictions, Task, board_network
from chessworth.lab.training import Trained, train_arm
from chessworth.learning.batch import Batch
from chessworth.learning.data import RowData
from chessworth.learning.module import Regressor
from chessworth.learning.rehearsal import example_batch, rehearse_on_boards
from chessworth.learning.saved import NOT_TRAINED, SavedModel
from chessworth.studies.endgames.method.baselines import called_rightly
from chessworth.studies.endgames.method.ensemble import Ensemble
from chessworth.studies.endgames.method.module import (
    NEEDED,
    EncodedSplit,
    EndgameData,
    EndgameModule,
    prepare,
)
from chessworth.studies.endgames.method.routing import assign, choose_cuts, router_values
from chessworth.studies.endgames.settings import (
    SMALL,
    SMALL_SHARE,
    Arm,
    Classify,
    TrainEndgames,
    arm_name,
)

_STEPS = ("training_step", "validation_step")


@dataclass(frozen=True)
class ArmRows:
    """All that an arm's trainings read. It holds no test label, and no Polars frame."""

    train: EncodedSplit
    validation: EncodedSplit
    held_out: Positions
    """The validation and test positions."""


def _module_of(ensemble: Ensemble) -> EndgameModule:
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


def _batch(rows: pl.DataFrame) -> Batch:
    return Batch(from_frame(rows), rows["walk_adjudicated"].to_numpy)


class _RoutedData(EndgameData):
    ensemble: Ensemble
    """The nets among which the rows are divided."""


class EndgameTask(Task[Arm, ArmRows]):
    """Predict the mover's expected score with best play.

    Each member of an ensemble learns from its own training rows, and keeps its best weights on its
    own validation rows. All stop when their pooled validation error no longer improves.
    """

    study = "endgames"
    target = "the mover's expected score"
    params_type = TrainEndgames
    dataset = DATA / "classified" / "endgames.parquet"
    stage_only = (*Task.stage_only, "curve", "small")

    def __init__(self, arm: str, params: Any = None) -> None:
        super().__init__(arm, params)
        self.share = 1.0
        """Of the training games."""

    @cached_property
    def walks(self) -> Classify:
        return section("classify", Classify)

    def variants(self) -> list[Self]:
        variants = [copy.copy(self) for _ in self.settings.shares]
        for variant, share in zip(variants, self.settings.shares, strict=True):
            variant.share = share
        return variants

    def other_params(self) -> dict[str, Any]:
        return {"share": self.share}

    @property
    def name(self) -> str:
        return arm_name(self.arm, self.share) or f"{self.arm}_{self.share:g}"

    @property
    def folder(self) -> Path | None:
        return super().folder if arm_name(self.arm, self.share) else None

    def load(self) -> ArmRows:
        return self.rows_of(read_parquet(self.dataset, NEEDED))

    def rows_of(self, frame: pl.DataFrame) -> ArmRows:
        net = Ensemble.untrained(self.settings, np.empty(0), seed=0).nets[0]
        return ArmRows(
            EncodedSplit.of(frame, "train", net, self.settings.router),
            EncodedSplit.of(frame, "validation", net, self.settings.router),
            from_frame(frame.filter(pl.col("split") != "train")),
        )

    def build(self, data: ArmRows, seed: int) -> tuple[Regressor, RowData]:
        train, validation = data.train, data.validation
        chosen = train.sample(self.share, seed)
        cuts = choose_cuts(train.values[chosen], validation.values, self.settings.members)
        ensemble = Ensemble.untrained(self.settings, cuts, seed)
        masks = train.by_member(cuts, chosen)
        prepare(list(ensemble.nets), train, masks, data.held_out)
        rows = _RoutedData.of(
            train=[train.rows.take(mask) for mask in masks],
            validation=[validation.rows.take(mask) for mask in validation.by_member(cuts)],
            batch_size=self.settings.batch_size,
            seed=seed,
        )
        rows.ensemble = ensemble
        return _module_of(ensemble), rows

    def saved(self, module: Regressor, rows: RowData) -> SavedModel:
        assert isinstance(rows, _RoutedData)
        return rows.ensemble.saved(self.walks, sum(map(len, rows.rows("train"))))

    def rehearse(self) -> None:
        arm = self.settings
        router_values(arm.router, example_batch())
        ensemble = Ensemble.untrained(arm, np.zeros(1 if arm.router else 0), seed=0)
        _module_of(ensemble)
        rehearse_on_boards(ensemble.nets[0], arm.net)

    def facts(self, model: SavedModel) -> dict[str, float]:
        return {
            "train_positions": model.config["train_positions"],
            "parameters": model.config["parameters"],
            "members": len(model.config["cuts"]) + 1,
        }

    @classmethod
    def predictions(cls, model: SavedModel, rows: pl.DataFrame) -> Predictions:
        predicted = Ensemble.restored(model).predict(_batch(rows))
        scores = rows["score"].to_numpy()
        correct = called_rightly(predicted, scores)
        return Predictions(np.arange(rows.height), predicted, scores, correct)

    @classmethod
    def categories(cls, positions: Positions) -> NDArray[np.str_]:
        return material_names(positions)

    @classmethod
    def network(cls, model: SavedModel) -> Network:
        ensemble = Ensemble.restored(model)
        if len(ensemble.nets) > 1:
            raise ChessworthError(
                f"It is an ensemble, whose router, {ensemble.arm.router}, is chess code and no "
                "net. Export an arm that has no router."
            )
        return board_network(ensemble.nets[0], "the mover's expected score, to clip to 0 to 1")


def _test_predictions(arm: str, models: list[Trained], test: pl.DataFrame) -> pl.DataFrame:
    """A row for each of an arm's models. Its lists follow the order of the test rows."""
    numbers = router_values(models[0].task.settings.router, _batch(test))
    rows = [
        {
            "arm": arm,
            "share": trained.task.other_params()["share"],
            "seed": trained.seed,
            "train_positions": trained.model.config["train_positions"],
            "parameters": trained.model.config["parameters"],
            "val_mse": trained.val_mse,
            "cuts": trained.model.config["cuts"],
            "member": assign(numbers, np.array(trained.model.config["cuts"])).tolist(),
            "prediction": trained.predictions["test"].predicted.tolist(),
        }
        for trained in models
    ]
    lists = {"cuts": pl.Float64, "member": pl.UInt8, "prediction": pl.Float32}
    return pl.DataFrame(rows, schema_overrides={k: pl.List(kind) for k, kind in lists.items()})


def run(arm: str) -> None:
    task = EndgameTask(arm)
    predictions = _test_predictions(arm, train_arm(task), task.held_out("test"))
    write_parquet(DATA / "predictions" / "endgames" / f"{arm}.parquet", predictions)
    if SMALL_SHARE not in task.settings.shares:
        reason = f"The arm {arm} has `small: false` in params.yaml. Set it to true for this model."
        with atomic_folder(MODELS / "endgames" / (arm + SMALL)) as empty:
            write_text(empty / NOT_TRAINED, reason + "\n")
