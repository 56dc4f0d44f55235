"""From a trained arm to a comparison, a champion and an exported net, on a real MLflow store."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import chessworth
from chessworth.board.position import from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import write_parquet
from chessworth.lab.exports import export_onnx
from chessworth.lab.record import TrainingRecord, may_have_trained_on
from chessworth.lab.references import registered_version
from chessworth.lab.registered import REGISTERED
from chessworth.lab.tracking import connect
from chessworth.learning.batch import Batch
from chessworth.learning.nets import encoded
from chessworth.learning.saved import SavedModel
from chessworth.learning.settings import Training
from chessworth.studies.endgames import task
from chessworth.studies.endgames.method.ensemble import Ensemble
from chessworth.studies.endgames.settings import Arm, Classify
from tests.conftest import ROOT

pytestmark = pytest.mark.xdist_group("deciding")

SHARED = {"max_epochs": 4, "learning_rate": 0.01, "batch_size": 128, "width": 16, "small": False}
ARMS = {"good": {"seeds": 2}, "poor": {"learning_rate": 30.0, "seeds": 1, "max_epochs": 1}}
GOOD, POOR = "models/endgames/good", "models/endgames/poor"


@pytest.fixture(scope="module")
def trained(classified, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deciding")
    params = {"hardware": {}, "classify": {}, "train_endgames": {"shared": SHARED, "arms": ARMS}}
    (folder / "params.yaml").write_text(json.dumps(params))
    write_parquet(folder / task.EndgameTask.dataset, classified)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("CHESSWORTH_WORKERS", "1")
        patch.setenv("MLFLOW_TRACKING_URI", "")  # MLflow sets it, and this undoes that
        for arm in ARMS:
            task.run(arm)
        yield folder


def errors(model, split="validation"):
    rows = chessworth.load_dataset("endgames", split)
    saved = SavedModel.load(Path(model))
    movers = Ensemble.restored(saved).predict(Batch.from_fens(rows["fen"]))
    return (movers - rows["mover_score"].to_numpy()) ** 2


def test_scores_and_runs_lead_with_the_saved_models_validation_mse(trained):
    record = TrainingRecord.load(Path(GOOD))
    assert errors(GOOD).mean() == pytest.approx(min(record.val_mse_by_seed))
    score = json.loads(Path("reports/scores/endgames-good.json").read_text())
    assert list(score) == ["val_mse", "low", "high", "accuracy"]
    assert score["val_mse"] == pytest.approx(np.mean(record.val_mse_by_seed), abs=1e-4)
    run = connect().get_run(registered_version("models:/endgames-good/latest").run_id)
    assert run.info.run_name == f"good, seed {record.seed}"
    assert run.data.metrics["val_mse"] == pytest.approx(errors(GOOD).mean())
    assert run.data.metrics["test_mse"] == pytest.approx(errors(GOOD, "test").mean())


def test_a_comparison_is_paired_and_says_what_changed(trained, tmp_path):
    found = chessworth.compare(POOR, "models:/endgames-good/1", out=tmp_path / "page.html")
    differences = errors(POOR) - errors(GOOD)
    assert (found.first, found.second) == pytest.approx((errors(POOR).mean(), errors(GOOD).mean()))
    assert found.difference == pytest.approx(differences.mean())
    assert (found.better, found.positions, found.left_out) == ("second", len(differences), 0)
    # Positions of a game are alike, so the interval is wider than one over rows.
    assert found.high - found.difference > 1.96 * differences.std() / len(differences) ** 0.5
    assert found.changed.params["learning_rate"] == [30.0, 0.01]
    assert (found.changed.code, found.changed.data) == ([], False)
    assert (found.seed_spread, found.within_seed_spread) == (None, None)
    assert sum(kind.positions for kind in found.by_category) == found.positions
    assert found.sentence.startswith("models:/endgames-good/1 is better than")
    assert found.examples[0].fen in (tmp_path / "page.html").read_text()

    same = chessworth.compare(GOOD, GOOD)
    assert (same.better, same.difference, same.within_seed_spread) == (None, 0, True)


def test_positions_that_a_model_trained_on_are_left_out(trained, classified, tmp_path, monkeypatch):
    training = classified.filter(split="train")
    assert may_have_trained_on(Path(GOOD), from_frame(training)).all()
    unseen = classified.filter(pl.col("split") != "train")
    assert may_have_trained_on(Path(GOOD), from_frame(unseen)).mean() < 0.03

    monkeypatch.setattr(task.EndgameTask, "dataset", tmp_path / "resplit.parquet")
    moved = training.filter(pl.col("group") % 3 == 0).with_columns(split=pl.lit("validation"))
    honest = classified.filter(split="validation")
    write_parquet(task.EndgameTask.dataset, pl.concat([honest, moved], how="vertical_relaxed"))
    found = chessworth.compare(GOOD, POOR)
    assert 0.95 * honest.height < found.positions <= honest.height
    assert found.left_out == honest.height + moved.height - found.positions
    assert "left out" in found.notes[-1]

    write_parquet(task.EndgameTask.dataset, moved)
    with pytest.raises(ChessworthError, match="trained on another split"):
        chessworth.compare(GOOD, POOR)


def test_what_cannot_be_compared_is_named(trained, tmp_path):
    other = shutil.copytree(GOOD, tmp_path / "other")
    header = other / "model.json"
    header.write_text(header.read_text().replace('"endgames"', '"squares"'))
    for model, message in [
        (other, "task endgames, and .* of squares"),
        ("models/endgames/god", "has models/endgames/good"),
        ("models:/endgames-god/1", "Choose from .*endgames-good"),
        ("models:/endgames-good/9", "The latest is models:/endgames-good/"),
    ]:
        with pytest.raises(ChessworthError, match=message):
            chessworth.compare(GOOD, model)


def test_only_a_winner_is_promoted_and_that_can_be_undone(trained):
    def champion():
        return registered_version("models:/endgames@champion")

    first = chessworth.promote(POOR)
    assert (first.promoted, first.version, first.comparison) == (True, 1, None)
    second = chessworth.promote(GOOD)
    assert (second.promoted, second.version, second.comparison.better) == (True, 2, "first")
    assert champion().tags["arm"] == "good"
    assert champion().tags["data"] == TrainingRecord.load(Path(GOOD)).data
    assert "It beat models:/endgames/1" in champion().description
    assert champion().run_id == registered_version("models:/endgames-good/latest").run_id

    assert [chessworth.promote(model).promoted for model in (POOR, GOOD)] == [False, False]
    assert chessworth.promote(POOR, force=True).version == 3
    assert [chessworth.promote("endgames", undo=True).version for _ in range(3)] == [2, 1, None]
    with pytest.raises(ChessworthError, match="nothing to undo"):
        chessworth.promote("endgames", undo=True)


def test_the_latest_version_follows_the_models_folder(trained, tmp_path, monkeypatch):
    def latest():
        return registered_version("models:/endgames-poor/latest")

    original, kept = latest(), shutil.copytree(POOR, tmp_path / "kept")
    assert not any(model.added for model in chessworth.register_models())
    monkeypatch.setattr(Training, "fingerprint", lambda self: "edited  plugins/net.py\n")

    copy = trained / ".dvc/tmp/exps/standalone/copy"  # as `dvc exp run --temp` makes it
    shutil.copytree("data", copy / "data")
    shutil.copy("params.yaml", copy)
    with monkeypatch.context() as patch:
        patch.chdir(copy)
        task.run("poor")
    assert latest().version == original.version

    task.run("poor")
    assert latest().run_id != original.run_id
    assert not REGISTERED.exists()
    shutil.copytree(kept, POOR, dirs_exist_ok=True)  # as DVC's run cache restores it
    assert [m.name for m in chessworth.register_models() if m.added] == ["endgames-poor"]
    assert latest().run_id == original.run_id


BRANCHES = """
from plugins.cnn import Cnn

class Branches(Cnn):
    def forward(self, planes):
        return super().forward(planes if planes.sum() > 9 else -planes)
"""


@pytest.fixture
def exported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "plugins", "plugins")
    Path("plugins/branches.py").write_text(BRANCHES)

    def export(cuts=(), **params):
        ensemble = Ensemble.untrained(Arm(width=8, **params), np.array(cuts), seed=1)
        ensemble.saved(Classify(), 0).save(tmp_path / "model")
        export_onnx(tmp_path / "model", tmp_path / "net.onnx")
        return ensemble

    return export


@pytest.mark.slow
@pytest.mark.parametrize(
    ("net", "inputs"),
    [
        ("plain", ["planes"]),
        ("plugins/cnn.py:Cnn", ["planes"]),
        ("graph", ["facts", "roles", "unused"]),
        ("features", ["indices", "numbers"]),
        ("heads", ["indices", "numbers"]),
        ("mixture", ["indices", "numbers"]),
    ],
)
def test_onnxruntime_gives_the_models_own_numbers(exported, classified, net, inputs):
    import onnxruntime

    ensemble = exported(net=net)
    session = onnxruntime.InferenceSession("net.onnx")
    assert [each.name for each in session.get_inputs()] == inputs
    metadata = session.get_modelmeta().custom_metadata_map
    assert all(f"input.{name}" in metadata for name in inputs)
    for count in (1, 50):
        batch = Batch(from_frame(classified.gather_every(30).head(count)))
        arrays = [batch.planes] if inputs == ["planes"] else encoded(ensemble.nets[0], batch)
        (output,) = session.run(None, dict(zip(inputs, arrays, strict=True)))
        assert output == pytest.approx(ensemble.predict(batch), abs=1e-5)


@pytest.mark.slow
def test_what_onnx_cannot_hold_is_refused_with_the_reason(exported):
    with pytest.raises(ChessworthError, match="an ensemble, whose router, degree"):
        exported(cuts=[9.0], router="degree")
    with pytest.raises(ChessworthError, match="cannot trace"):
        exported(net="plugins/branches.py:Branches")
    assert not Path("net.onnx").exists()
