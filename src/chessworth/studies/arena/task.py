"""The arena's task: fit a table to the disturbed positions, and maybe tune it by play."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from chessworth.compute.atomic import write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet
from chessworth.lab.project import MODELS
from chessworth.lab.task import Network, Objective, Predictions, Task
from chessworth.lab.tracking import Run
from chessworth.lab.training import train_arm
from chessworth.learning.data import RowData, Rows
from chessworth.learning.module import Regressor
from chessworth.learning.saved import SavedModel
from chessworth.learning.training import Fit
from chessworth.search.book.openings import openings
from chessworth.search.match import Contestant, play_match
from chessworth.search.nnue import Nnue
from chessworth.search.shipped.named import load_named
from chessworth.studies.arena.figures import table_maps
from chessworth.studies.arena.method.fit import TaperedNet, family_rows, table_of
from chessworth.studies.arena.method.saved import from_saved, to_saved
from chessworth.studies.arena.method.scores import scaled_predictions, squashed
from chessworth.studies.arena.method.self_play import tune_by_play
from chessworth.studies.arena.settings import LABELS, TUNED, FitArena, TableTraining


class ArenaTask(Task[TableTraining, tuple[Rows, Rows]]):
    """Predict the engine's squashed evaluation. A sweep judges the table by play."""

    study = "arena"
    params_type = FitArena
    params: FitArena
    dataset = LABELS
    objective = Objective("elo", "Elo", maximise=True, digits=0)

    def load(self) -> tuple[Rows, Rows]:
        labels = read_parquet(self.dataset, where=pl.col("split") != "test")
        return family_rows(labels, "train"), family_rows(labels, "validation")

    def build(self, data: tuple[Rows, Rows], seed: int) -> tuple[Regressor, RowData]:
        train, validation = data
        batch_size = self.settings.batch_size
        rows = RowData.of(train=train, validation=validation, batch_size=batch_size, seed=seed)
        return Regressor([TaperedNet(self.settings, len(train))]), rows

    def saved(self, module: Regressor, rows: RowData) -> SavedModel:
        net = module.nets[0]
        assert isinstance(net, TaperedNet)
        return to_saved(table_of(net))

    def finish(self, model: SavedModel) -> SavedModel:
        if not self.params.self_play:
            return model
        table = from_saved(model, self.arm)
        return to_saved(tune_by_play(table, self.params.self_play, self.params.seed))

    def other_params(self) -> dict[str, Any]:
        return self.params.model_dump(include={"self_play"})

    def trial_params(self) -> dict[str, Any]:
        opponent = load_named(self.params.trial.opponent)
        values = opponent.npz() if isinstance(opponent, Nnue) else opponent.csv().encode()
        digest = hashlib.sha256(values).hexdigest()
        return self.params.trial.model_dump() | {"opponent": digest}

    def trial_value(self, model: SavedModel, result: Fit, run: Run) -> float:
        match = self.params.trial
        table = from_saved(model, self.arm)
        one = Contestant(table, match.depth, match.nodes)
        other = Contestant(load_named(match.opponent), match.depth, match.nodes)
        lines = openings(match.games // 2, match.seed, tuning=True)
        played = play_match(one, other, lines, match.seed)[0]
        run.log_metrics({"low": played.low, "high": played.high, "best_val_mse": result.val_mse})
        run.log_text(table.csv(), "tuned.csv")
        return played.elo

    def figures(self, model: SavedModel) -> Iterator[tuple[str, str]]:
        table = from_saved(model, self.arm)
        yield from table_maps(table)
        yield "tuned.csv", table.csv()

    @classmethod
    def predictions(cls, model: SavedModel, rows: pl.DataFrame) -> Predictions:
        predicted = scaled_predictions(from_saved(model, "arena"), cls.held_out("validation"), rows)
        return Predictions(np.arange(rows.height), predicted, squashed(rows["pawns"].to_numpy()))

    @classmethod
    def network(cls, model: SavedModel) -> Network:
        raise ChessworthError("It is a table, and no net. Export it as csv, json or c.")


def run() -> None:
    train_arm(ArenaTask("tuned"))
    saved = SavedModel.load(MODELS / "arena" / "tuned")
    write_text(TUNED, from_saved(saved, "tuned").csv())
