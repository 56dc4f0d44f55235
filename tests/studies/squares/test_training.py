import numpy as np
import polars as pl
import pytest
from pytorch_lightning.loggers import CSVLogger

from chessworth.board.position import from_frame
from chessworth.lab.models import load_evaluator
from chessworth.learning.inference import predict
from chessworth.learning.settings import Hardware
from chessworth.studies.squares.method.objective import validation_mse
from chessworth.studies.squares.method.sample import Sample
from chessworth.studies.squares.method.scores import mean_table
from chessworth.studies.squares.method.training import score_nets, train, training_rows
from chessworth.studies.squares.settings import Squares

SETTINGS = Squares.checked(
    {"paper": {"batch_size": 4096, "max_epochs": 2}, "adjusted": {"batch_size": 512}}
)


@pytest.fixture(scope="module")
def sample(games, truth, label):
    return label(games, truth, 0)


@pytest.fixture(scope="module")
def nets(sample):
    # Validating on the training rows keeps early stopping from holding a net back.
    return [train(method, sample, sample, SETTINGS, Hardware()) for method in ("paper", "adjusted")]


def test_the_papers_net_has_64_and_32_hidden_units(nets):
    weights = nets[0].saved().weights
    shapes = [array.shape for name, array in weights.items() if name.endswith("weight")]
    assert shapes == [(64, 72), (32, 64), (1, 32)]


def test_the_papers_net_approaches_each_states_mean(sample, nets):
    settings = Squares.checked({"paper": {"max_epochs": 80, "patience": 80}})
    longer = train("paper", sample, sample, settings, Hardware())
    means, counts = mean_table(sample)
    early, late = (
        np.average((net.saved().weights["table"][0] - means) ** 2, weights=counts)
        for net in (nets[0], longer)
    )
    assert late < 0.2 * min(early, np.cov(means, aweights=counts))


def test_the_adjusted_net_reaches_the_ridge_optimum(sample, nets):
    scores = score_nets(nets, sample, sample, SETTINGS)
    assert scores["adjusted"]["gap"] < 0.05
    assert scores["adjusted"]["mse"] < 0.8 * scores["material"]["mse"]


def test_saved_models_evaluate_as_their_nets_predict(frame, nets, tmp_path):
    rows = frame.gather_every(40)
    few, positions = Sample.of(rows), from_frame(rows)
    for trained in nets:
        trained.saved().save(tmp_path / trained.method)
    adjusted = load_evaluator(tmp_path / "adjusted").evaluate(positions).pawns
    expected = predict(nets[1].net, training_rows(few, "adjusted").inputs)
    assert adjusted[few.quiet] == pytest.approx(expected, abs=1e-4)

    first = few.where(np.arange(len(few)) == 0)
    (states,) = training_rows(first, "paper").inputs
    guesses = predict(nets[0].net, [states]) * np.where(states < 384, 1, -1)
    paper = load_evaluator(tmp_path / "paper").evaluate(positions[:1]).pawns
    assert paper[0] == pytest.approx(guesses.mean(), abs=1e-5)


def test_a_sweep_hears_of_every_epoch(frame, sample, tmp_path):
    split = pl.when(pl.col("game") < 50).then(pl.lit("validation")).otherwise(pl.lit("train"))
    rows = frame.with_columns(pawns=sample.pawns, split=split).head(4000)
    settings = Squares.checked({"adjusted": {"max_epochs": 3}})
    best = validation_mse(
        rows, "adjusted", settings, Hardware(), logger=CSVLogger(tmp_path, "", "")
    )
    heard = pl.read_csv(tmp_path / "metrics.csv").drop_nulls("val_mse")
    assert heard["step"].to_list() == [0, 1, 2]
    assert best == pytest.approx(heard["val_mse"].min())
