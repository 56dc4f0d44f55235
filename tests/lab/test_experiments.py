"""The daily work with DVC and MLflow."""

import json
import re
import shutil
import time

import pytest

from chessworth.lab.params import update_params
from tests.conftest import ROOT
from tests.lab.lab import Lab
from tests.waiting import free_port

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]

FEN = "8/8/8/4k3/8/8/3PK3/8 w - - 0 1"


def test_a_cold_rerun_gives_the_same_metrics_and_keeps_history(finished, lab):
    for store in lab.folder.glob(".chessworth/labels.sqlite*"):
        store.unlink()
    assert lab.repro("--force") == finished.stages
    assert lab.metrics() == finished.metrics()
    assert len(lab.runs("squares")) == 2 * len(finished.runs("squares"))


def test_an_upgraded_engine_makes_labelling_stale(lab, stockfish, tmp_path):
    engine = tmp_path / "engine"
    engine.write_text(f"#!/bin/sh\nexec '{stockfish}'\n")
    engine.chmod(0o755)
    update_params("engine", {"path": str(engine)}, lab.folder / "params.yaml")
    lab.repro("label_squares@player")
    assert lab.repro("label_squares@player") == []
    engine.write_text(engine.read_text() + "# version 2\n")
    assert lab.repro("label_squares@player") == ["label_squares@player"]


def test_a_queued_experiment_runs_the_code_as_it_was_queued(lab):
    source = lab.folder / "src"
    source.unlink()
    shutil.copytree(ROOT / "src", source, ignore=shutil.ignore_patterns("__pycache__"))
    lab.run("git", "add", "--all")
    lab.run("git", "commit", "--message", "Own the source")
    stage = source / "chessworth/pipeline/stages/shapley.py"
    original = stage.read_text()
    stage.write_text(re.sub(r'tracked_run\(\s*"shapley"', 'tracked_run("queued"', original))
    assert '"queued"' in stage.read_text()
    lab.run(
        "dvc", "exp", "run", "--queue", "--name", "deeper", "-S", "shapley.nodes=300", "shapley"
    )
    stage.write_text(original)

    lab.run("dvc", "exp", "run", "--run-all")
    runs = lab.runs("queued")
    assert {run.data.tags["dvc.experiment"] for run in runs} == {"deeper"}
    assert (300,) in lab.query("labels.sqlite", "SELECT nodes FROM searches")
    assert "deeper" in lab.run("dvc", "exp", "show", "--only-changed", "--md")


def test_a_temporary_experiment_logs_in_the_main_store(lab):
    lab.run("dvc", "exp", "run", "--temp", "--name", "far", "-S", "multiway.depth=3", "multiway")
    (run,) = lab.runs("multiway", "tags.dvc.experiment = 'far'")
    assert run.data.params["depth"] == "3"
    assert lab.mlflow().list_artifacts(run.info.run_id)


def test_experiments_can_be_compared(lab):
    lab.run("dvc", "exp", "run", "-S", "train_endgames.shared.learning_rate=0.02", "endgames")
    assert "arms.single.mse" in lab.run("dvc", "metrics", "diff")
    lab.run("dvc", "plots", "diff")
    assert "workspace" in (lab.folder / "dvc_plots/index.html").read_text()
    assert "train_endgames@degree" in lab.run("dvc", "dag", "--mermaid")


def test_a_second_clone_pulls_data_and_models_without_labelling(lab, tmp_path):
    lab.run("dvc", "remote", "add", "--default", "shelf", str(tmp_path / "remote"))
    lab.run("git", "commit", "--all", "--message", "Add a remote")
    lab.run("dvc", "push")
    lab.run("git", "clone", ".", str(tmp_path / "clone"))
    clone = Lab(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone.repro() == []
    assert not (clone.folder / ".chessworth/labels.sqlite").exists()
    command = "chessworth", "evaluate", FEN, "--with", "models/endgames/degree", "--json"
    assert clone.run(*command) == lab.run(*command)


@pytest.mark.parametrize("model", ["endgames/degree", "squares/adjusted"])
def test_a_registered_model_predicts_in_another_process(finished, model, tmp_path):
    program = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///{finished.folder}/.chessworth/mlflow.db")
model = mlflow.pyfunc.load_model("models:/{model.replace("/", "-")}/latest")
print(model.predict([{FEN!r}])["score"][0])
"""
    direct = finished.run("chessworth", "evaluate", FEN, "--with", f"models/{model}", "--json")
    score = float(Lab(tmp_path).run("python", "-c", program))
    assert score == pytest.approx(json.loads(direct)[0]["score"])


def test_runs_go_to_a_server_and_one_that_is_down_stops_training(lab, serve):
    lab.environment["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{free_port()}"
    started = time.time()
    errors = lab.run("python", "-m", "chessworth.stage", "train_endgames", "single", status=2)
    assert "does not answer" in errors
    assert (lab.folder / "models/endgames/single/model.json").stat().st_mtime < started

    from mlflow import MlflowClient

    (elsewhere := lab.folder.parent / "server").mkdir()
    options = "--workers=1", "--host=127.0.0.1", "--backend-store-uri=sqlite:///runs.db"
    server = Lab(elsewhere)
    server.environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    url = lab.environment["MLFLOW_TRACKING_URI"] = serve(server, "mlflow", "server", *options)
    before = len(lab.runs("endgames"))
    lab.run("python", "-m", "chessworth.stage", "train_endgames", "single")
    assert MlflowClient(url).get_registered_model("endgames-single").latest_versions
    assert len(lab.runs("endgames")) == before
