"""The squares task: each method is an arm, and `paper` may name a plug-in net."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from chessworth.board.position import PIECE_NAMES
from chessworth.compute.frames import read_parquet
from chessworth.lab.project import DATA
from chessworth.lab.task import Network, Predictions, Task
from chessworth.lab.training import train_arm
from chessworth.learning.data import RowData, Rows
from chessworth.learning.module import Regressor
from chessworth.learning.nets import load_weights, make_net, predict, weights_of
from chessworth.learning.rehearsal import EXAMPLE_TARGETS, rehearse
from chessworth.learning.saved import SavedModel
from chessworth.learning.settings import Training
from chessworth.pages.boards import Scale, heatmap_svg
from chessworth.studies.squares.method.adjusted import material_model
from chessworth.studies.squares.method.estimate import win_probability
from chessworth.studies.squares.method.evaluator import from_saved, model_predictions
from chessworth.studies.squares.method.module import (
    EMPTY_SLOT,
    AdjustedNet,
    PaperNet,
    SquareData,
    SquareModule,
    training_rows,
)
from chessworth.studies.squares.method.sample import COLOURS, PLACEMENTS, POSSIBLE, Floats, Sample
from chessworth.studies.squares.settings import Squares

ALL_STATES = np.arange(2 * PLACEMENTS)
_EXAMPLE_STATES = np.linspace(8, 760, len(EXAMPLE_TARGETS)).astype(np.int64)
_STATE = "384 * colour + 64 * piece + the square as its owner sees it"


@dataclass(frozen=True)
class MethodRows:
    train: Rows
    validation: Rows
    material: Floats | None
    """For the adjusted method: the fit of material alone in each phase, from which it starts."""


class _TableLookup(nn.Module):
    """What any net of the paper's method amounts to, as it has only 768 different inputs."""

    def __init__(self, table: Floats) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.tensor(table))

    def forward(self, states: Tensor) -> Tensor:
        return self.table[states]


class SquareTask(Task[Training, MethodRows]):
    """Predict the engine's evaluation: from each piece alone, or from all the pieces' sum."""

    study = "squares"
    target = "White's advantage in pawns in a quiet position"
    params_type = Squares
    dataset = DATA / "splits" / "squares.parquet"

    @property
    def experiment(self) -> str:
        return f"squares-{self.arm}"

    def _paper_net(self) -> nn.Module:
        arm = dict(self.settings)
        return make_net(
            arm["net"],
            arm["options"],
            {"paper": PaperNet},
            example=[_EXAMPLE_STATES],
            width=arm["width"],
            depth=arm["depth"],
        )

    def load(self) -> MethodRows:
        train = Sample.of(read_parquet(self.dataset, where=pl.col("split") == "train"))
        return self.rows_of(train, Sample.of(self.held_out("validation")))

    def rows_of(self, train: Sample, validation: Sample) -> MethodRows:
        material = None
        if self.arm == "adjusted":
            phases = (train.rows_of("adjusted", phase) for phase in ("middlegame", "endgame"))
            material = np.array([material_model(part).fit(part.pawns) for part in phases])
        return MethodRows(
            training_rows(train, self.arm), training_rows(validation, self.arm), material
        )

    def build(self, data: MethodRows, seed: int) -> tuple[Regressor, RowData]:
        net: nn.Module
        if self.arm == "paper":
            torch.manual_seed(seed)
            net = self._paper_net()
        else:
            net = AdjustedNet(dict(self.settings)["shrinkage"], data.material)
        rows = SquareData.of(
            train=data.train,
            validation=data.validation,
            batch_size=self.settings.batch_size,
            seed=seed,
        )
        return net if isinstance(net, Regressor) else SquareModule(net), rows

    def saved(self, module: Regressor, rows: RowData) -> SavedModel:
        """The net's weights under `net.`, and the tables that they amount to.

        The tables alone make the evaluator, so that needs neither torch nor the plug-in.
        """
        net = module.nets[0] if module.nets else module
        if isinstance(net, AdjustedNet):
            table, move = (tensor.detach().contiguous().numpy() for tensor in net.tables())
        else:
            table = np.tile(predict(module, [ALL_STATES]).astype(np.float32), (2, 1))
            move = np.zeros(2, np.float32)
        weights = {f"net.{name}": array for name, array in weights_of(net).items()}
        return SavedModel("squares", {"method": self.arm}, weights | {"table": table, "move": move})

    def rehearse(self) -> None:
        if self.arm == "paper":
            rows = Rows((_EXAMPLE_STATES,), EXAMPLE_TARGETS)
            rehearse(self._paper_net(), dict(self.settings)["net"], rows)

    def figures(self, model: SavedModel) -> Iterator[tuple[str, str]]:
        """Each piece's values as the net has them; under the adjusted method, the middlegame's."""
        values = np.where(np.tile(POSSIBLE, 2), model.weights["table"][0], np.nan)
        for (side, kind), pawns in zip(np.ndindex(2, 6), values.reshape(12, 64), strict=True):
            colour, piece = COLOURS[side], PIECE_NAMES[kind]
            on_the_board = pawns[np.arange(64) ^ (56 * side)]
            middle = float(np.nanmedian(pawns))
            base = middle if self.arm == "adjusted" else 0.0
            reach = max(float(np.nanquantile(np.abs(pawns - middle), 0.95)), 0.1)
            ends = np.array([middle - reach, middle + reach])
            title = f"{colour.capitalize()} {piece}, the {self.arm} net"

            scale = Scale(ends[0], ends[1], "pawns")
            yield f"{colour}-{piece}.svg", heatmap_svg(on_the_board, title, scale)
            low, high = 100 * win_probability(ends - base)
            chances = 100 * win_probability(on_the_board - base)
            scale = Scale(low, high, "% win probability")
            heatmap = heatmap_svg(chances, title, scale, number_format=".1f")
            yield f"{colour}-{piece}.win-probability.svg", heatmap

    @classmethod
    def predictions(cls, model: SavedModel, rows: pl.DataFrame) -> Predictions:
        return cls.comparable_predictions(model, model, rows)

    @classmethod
    def comparable_predictions(
        cls, model: SavedModel, rival: SavedModel, rows: pl.DataFrame
    ) -> Predictions:
        """Models of different methods meet on what both can do: evaluate a quiet position."""
        table, sample = from_saved(model, "squares"), Sample.of(rows)
        if table.method == rival.config["method"] == "paper":
            meaning = "the evaluation in pawns from one piece alone, for its owner"
            return Predictions(*model_predictions(table, sample, "paper"), meaning=meaning)
        return Predictions(*model_predictions(table, sample, "adjusted"))

    @classmethod
    def network(cls, model: SavedModel) -> Network:
        if model.config["method"] == "paper":
            return Network(
                _TableLookup(model.weights["table"][0]),
                {"states": _EXAMPLE_STATES},
                "the evaluation in pawns for the piece's owner",
                {"states": _STATE},
            )
        net = AdjustedNet(shrinkage=1)
        load_weights(net, {name: model.weights[f"net.{name}"] for name in net.state_dict()})
        inputs = {
            "states": np.full((3, 32), EMPTY_SLOT),
            "endgame": np.zeros(3, bool),
            "turn": np.ones(3, np.float32),
        }
        notes = {
            "states": f"for each piece, {_STATE}; padded with {EMPTY_SLOT}",
            "endgame": "whether the position is an endgame",
            "turn": "1 where White is to move, else -1",
        }
        return Network(net, inputs, "White's advantage in pawns", notes)


def run(method: str) -> None:
    train_arm(SquareTask(method))
