"""Train either method in Lightning, and hold the result against the exact optimum."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import torch

from chessworth.compute.errors import ChessworthError
from chessworth.learning.inference import predict
from chessworth.learning.saved import SavedModel
from chessworth.learning.settings import Hardware
from chessworth.learning.training import Fit, FitOptions, fit
from chessworth.studies.squares.method.adjusted import material_model, square_model
from chessworth.studies.squares.method.module import SquareData, SquareModule, training_rows
from chessworth.studies.squares.method.nets import AdjustedNet, PaperNet
from chessworth.studies.squares.method.paper import state_rows
from chessworth.studies.squares.method.sample import Floats, Sample
from chessworth.studies.squares.method.scores import Metrics, mean_table, score
from chessworth.studies.squares.settings import Squares


@dataclass(frozen=True)
class TrainedRegressor:
    method: str
    net: PaperNet | AdjustedNet
    fit: Fit

    def saved(self) -> SavedModel:
        """The net's weights under `net.`, and the tables that they amount to."""
        table, move = self.net.tables()
        tensors = {f"net.{name}": tensor for name, tensor in self.net.state_dict().items()}
        tensors |= {"table": table, "move": move}
        weights = {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}
        return SavedModel("squares", {"method": self.method}, weights)


def _phases(sample: Sample) -> list[Sample]:
    return [sample.rows_of("adjusted", phase) for phase in ("middlegame", "endgame")]


def train(
    method: str,
    training: Sample,
    validation: Sample,
    settings: Squares,
    hardware: Hardware,
    **options: Unpack[FitOptions],
) -> TrainedRegressor:
    net: PaperNet | AdjustedNet
    if method == "paper":
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            net = PaperNet(settings.paper.width, settings.paper.depth)
    elif method == "adjusted":
        material = np.array([material_model(part).fit(part.pawns) for part in _phases(training)])
        net = AdjustedNet(settings.adjusted.shrinkage, material)
    else:
        raise ChessworthError(f"There is no method {method!r}. Choose paper or adjusted.")
    chosen = getattr(settings, method)
    data = SquareData.of(
        train=training_rows(training, method),
        validation=training_rows(validation, method),
        batch_size=chosen.batch_size,
        seed=settings.seed,
    )
    options.setdefault("name", f"The {method} model")
    result = fit(SquareModule(net), data, chosen, hardware, seed=settings.seed, **options)
    return TrainedRegressor(method, net, result)


def _exact_predictions(training: Sample, test: Sample, shrinkage: float) -> dict[str, Floats]:
    """For the quiet test rows: what material alone and the exact adjusted fit predict."""
    endgame = test.endgame[test.quiet]
    predictions = {name: np.zeros(len(endgame)) for name in ("material", "adjusted")}
    for fitted, new, at in zip(_phases(training), _phases(test), (~endgame, endgame), strict=True):
        material = material_model(fitted).fit(fitted.pawns)
        squares = square_model(fitted, shrinkage).fit(fitted.pawns)
        predictions["material"][at] = material_model(new).design @ material
        predictions["adjusted"][at] = square_model(new, shrinkage).design @ squares
    return predictions


def score_nets(
    nets: list[TrainedRegressor], training: Sample, test: Sample, settings: Squares
) -> Metrics:
    """Test scores of the nets and of material alone.

    `gap` is the root mean square distance, in pawns, between a net's predictions and those of its
    optimum on the training rows. `optimum_mse` is that optimum's own test score.
    """
    exact, metrics = _exact_predictions(training, test, settings.adjusted.shrinkage), {}
    exact["paper"] = mean_table(training)[0][state_rows(test)[0]]
    for trained in nets:
        rows, optimum = training_rows(test, trained.method), exact[trained.method]
        predicted = predict(trained.net, rows.inputs)
        metrics[trained.method] = score(predicted - rows.targets, rows.targets) | {
            "optimum_mse": score(optimum - rows.targets, rows.targets)["mse"],
            "gap": score(predicted - optimum, rows.targets)["mse"] ** 0.5,
        }
    labels = test.pawns[test.quiet]
    return metrics | {"material": score(exact["material"] - labels, labels)}
