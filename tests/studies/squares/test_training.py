import numpy as np
import polars as pl
import pytest
from pytorch_lightning.loggers import CSVLogger

from chessworth.board.position import from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.rules import final_scores
from chessworth.lab.arms import check_arm
from chessworth.lab.models import load_evaluator
from chessworth.learning.nets import predict
from chessworth.learning.settings import Hardware
from chessworth.studies.squares.method.evaluator import from_saved
from chessworth.studies.squares.method.module import training_rows
from chessworth.studies.squares.method.sample import Sample
from chessworth.studies.squares.method.scores import mean_table, score_nets
from chessworth.studies.squares.settings import Squares
from chessworth.studies.squares.task import SquareTask

PLUGIN = """
from torch import nn

class Net(nn.Module):
    def __init__(self, units):
        super().__init__()
        self.layers = nn.Sequential(nn.Embedding(768, units), nn.LazyLinear(1))
    def forward(self, states):
        return self.layers(states)[:, 0]

class Column(Net):
    def forward(self, states):
        return self.layers(states)
"""
SETTINGS = Squares.checked(
    {"paper": {"batch_size": 4096, "max_epochs": 2}, "adjusted": {"batch_size": 512}}
)


@pytest.fixture(scope="module")
def sample(games, truth, label):
    return label(games, truth, 0)


def train(method, sample, settings=SETTINGS, **options):
    """Validating on the training rows keeps early stopping from holding a net back."""
    task = SquareTask(method, settings)
    return task.train(task.rows_of(sample, sample), 0, Hardware(), **options)


@pytest.fixture(scope="module")
def models(sample):
    return {method: train(method, sample) for method in ("paper", "adjusted")}


def test_the_papers_net_has_64_and_32_hidden_units(models):
    weights = models["paper"][0].weights
    shapes = [array.shape for name, array in weights.items() if name.endswith("weight")]
    assert shapes == [(64, 72), (32, 64), (1, 32)]


def test_the_papers_net_approaches_each_states_mean(sample, models):
    longer = train("paper", sample, Squares.checked({"paper": {"max_epochs": 80, "patience": 80}}))
    means, counts = mean_table(sample)
    early, late = (
        np.average((model.weights["table"][0] - means) ** 2, weights=counts)
        for model, _ in (models["paper"], longer)
    )
    assert late < 0.2 * min(early, np.cov(means, aweights=counts))


def test_the_adjusted_net_reaches_the_ridge_optimum_and_tables_score_as_nets(sample, models):
    tables = [from_saved(model, name) for name, (model, _) in models.items()]
    scores = score_nets(tables, sample, sample, SETTINGS)
    assert scores["adjusted"]["gap"] < 0.05
    assert scores["adjusted"]["mse"] < 0.8 * scores["material"]["mse"]
    for method, (_, fit) in models.items():
        assert scores[method]["mse"] == pytest.approx(fit.val_mse, rel=1e-4)


def test_saved_models_evaluate_as_their_nets_predict(frame, models, tmp_path):
    rows = frame.filter(np.isnan(final_scores(from_frame(frame)))).gather_every(40)
    few, positions = Sample.of(rows), from_frame(rows)
    nets = {}
    for method, (model, _) in models.items():
        model.save(tmp_path / method)
        nets[method] = SquareTask.network(model).net
    adjusted = load_evaluator(tmp_path / "adjusted").evaluate(positions).pawns
    expected = predict(nets["adjusted"], training_rows(few, "adjusted").inputs)
    assert adjusted[few.quiet] == pytest.approx(expected, abs=1e-4)

    first = few.where(np.arange(len(few)) == 0)
    states = np.asarray(training_rows(first, "paper").inputs[0])
    guesses = predict(nets["paper"], [states]) * np.where(states < 384, 1, -1)
    paper = load_evaluator(tmp_path / "paper").evaluate(positions[:1]).pawns
    assert paper[0] == pytest.approx(guesses.mean(), abs=1e-5)


def test_a_plug_in_takes_the_place_of_the_papers_net(sample, models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/mine.py").write_text(PLUGIN)
    arm = {"net": "plugins/mine.py:Net", "options": {"units": 3}, "max_epochs": 3}
    settings = Squares.checked({"paper": arm | {"batch_size": 4096}})
    assert "plugins/mine.py" in check_arm("squares", settings, "paper")
    model, fit = train("paper", sample, settings)
    assert model.weights["net.layers.0.weight"].shape == (768, 3)
    scores = score_nets([from_saved(model, "mine")], sample, sample, settings)
    assert scores["paper"]["mse"] == pytest.approx(fit.val_mse, rel=1e-4)

    task = SquareTask("paper", settings)
    heatmaps, built_in = (dict(task.figures(each)) for each in (model, models["paper"][0]))
    assert heatmaps["white-knight.svg"] != built_in["white-knight.svg"]
    assert f"f5: {model.weights['table'][0, 64 + 37]:.2f}" in heatmaps["white-knight.svg"]
    assert f"f4: {model.weights['table'][0, 384 + 64 + 37]:.2f}" in heatmaps["black-knight.svg"]

    wrong = Squares.checked({"paper": arm | {"net": "plugins/mine.py:Column"}})
    with pytest.raises(ChessworthError, match=r"squares\.paper: .*gave shape \(7, 1\)"):
        check_arm("squares", wrong, "paper")


def test_a_sweep_hears_of_every_epoch(sample, tmp_path):
    settings = Squares.checked({"adjusted": {"max_epochs": 3}})
    few = sample.where(slice(4000))
    _, fit = train("adjusted", few, settings, logger=CSVLogger(tmp_path, "", ""))
    heard = pl.read_csv(tmp_path / "metrics.csv").drop_nulls("val_mse")
    assert heard["step"].to_list() == [0, 1, 2]
    assert fit.val_mse == pytest.approx(heard["val_mse"].min())
