"""The study's task, from which `lab` trains, sweeps, compares and exports every arm."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from chessworth.board.position import Positions, from_frame, to_frame
from chessworth.lab.task import Network, Predictions, Task, board_network
from chessworth.lab.training import train_arm
from chessworth.labelled.shards import SHARD_ROWS, Shards
from chessworth.learning.data import RowData
from chessworth.learning.module import Regressor
from chessworth.learning.nets import parameter_count, weights_of
from chessworth.learning.plugins import plugin_digests
from chessworth.learning.rehearsal import rehearse_on_boards
from chessworth.learning.saved import SavedModel
from chessworth.studies.context.dataset import POSITIONS, for_mover, held_out, squashed
from chessworth.studies.context.maps import MAP_POSITIONS, ValuesBySquare, value_maps
from chessworth.studies.context.module import ContextData, ContextModule
from chessworth.studies.context.nets import TorchEvaluator, context_net
from chessworth.studies.context.settings import ContextArm, TrainContext


class ContextTask(Task[ContextArm, Shards]):
    study = "context"
    params_type = TrainContext
    dataset = POSITIONS
    target = "the mover's advantage in pawns, squashed by 4 tanh(x / 4)"

    def _module(self) -> Regressor:
        arm = self.settings
        net = context_net(arm.net, arm.options, arm.width)
        module = net if isinstance(net, Regressor) else ContextModule(net)
        module.hparams.update(contrast=arm.contrast, outlier=arm.outlier)
        return module

    def rehearse(self) -> None:
        rehearse_on_boards(self._module(), self.settings.net)

    def load(self) -> Shards:
        return Shards(self.dataset)

    def build(self, data: Shards, seed: int) -> tuple[Regressor, RowData]:
        return self._module(), ContextData(self.settings.batch_size, seed=seed, folder=data.folder)

    def saved(self, module: Regressor, rows: RowData) -> SavedModel:
        config = self.settings.model_dump(mode="json", include={"net", "options", "width"})
        config["plugins"] = plugin_digests(self.settings.model_plugins)
        net = module.nets[0] if type(module) is ContextModule else module
        return SavedModel(self.study, config, weights_of(net))

    def facts(self, model: SavedModel) -> dict[str, float]:
        return {"parameters": parameter_count(TorchEvaluator(model, self.name).net)}

    def figures(self, model: SavedModel) -> Iterable[tuple[str, str]]:
        positions = Shards(self.dataset).read("validation", MAP_POSITIONS).positions
        values = ValuesBySquare.of(TorchEvaluator(model, self.name), positions)
        return [(f"heatmaps/{name}.svg", svg) for name, svg in value_maps(values).items()]

    @classmethod
    def held_out(cls, split: str) -> pl.DataFrame:
        rows = held_out(Shards(cls.dataset), split)
        return to_frame(rows.positions).with_columns(pawns=rows.pawns, group=rows.game)

    @classmethod
    def training_positions(cls) -> Iterable[Positions]:
        return (rows.positions for rows in Shards(cls.dataset).batches("train", SHARD_ROWS))

    @classmethod
    def predictions(cls, model: SavedModel, rows: pl.DataFrame) -> Predictions:
        positions = from_frame(rows)
        predicted = TorchEvaluator(model, cls.study).movers_pawns(positions)
        targets = for_mover(rows["pawns"].to_numpy(), positions)
        return Predictions(np.arange(rows.height), squashed(predicted), squashed(targets))

    @classmethod
    def network(cls, model: SavedModel) -> Network:
        net = TorchEvaluator(model, cls.study).net
        return board_network(net, "the mover's advantage in pawns")


def run(arm: str) -> None:
    train_arm(ContextTask(arm))
