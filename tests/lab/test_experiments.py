"""The daily work with DVC and MLflow."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

import chessworth
from chessworth.lab.params import read_params, update_params
from tests.conftest import ROOT
from tests.lab.lab import Lab
from tests.waiting import free_port

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]

FEN = "8/8/8/4k3/8/8/3PK3/8 w - - 0 1"
DOCS = (ROOT / "docs/experiments.md").read_text()


@pytest.fixture
def fresh(stockfish, tmp_path):
    """A tiny project that has run nothing."""
    lab = Lab(chessworth.init(tmp_path / "lab"))
    lab.shrink()
    lab.run("git", "commit", "--all", "--message", "Shrink")
    return lab


def test_a_cold_rerun_gives_the_same_metrics_and_keeps_history(finished, lab):
    for store in lab.folder.glob(".chessworth/labels.sqlite*"):
        store.unlink()
    assert lab.repro("--force") == finished.stages
    assert lab.metrics() == finished.metrics()
    assert (lab.folder / "dvc.lock").read_text() == (finished.folder / "dvc.lock").read_text()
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
    shutil.copytree(ROOT / "src", source, ignore=shutil.ignore_patterns("__pycache__"))
    lab.run("git", "add", "--all")
    lab.run("git", "commit", "--message", "Own the source")
    stage = source / "chessworth/studies/multiway/stages.py"
    original = stage.read_text()
    stage.write_text(re.sub(r'tracked_run\(\s*"multiway"', 'tracked_run("queued"', original))
    assert '"queued"' in stage.read_text()
    changes = "-S", "multiway.depth=3", "-S", "label_squares.player.nodes=60"
    targets = "multiway", "label_squares@player"
    lab.run("dvc", "exp", "run", "--queue", "--name", "deeper", *changes, *targets)
    stage.write_text(original)

    lab.run("dvc", "exp", "run", "--run-all")
    runs = lab.runs("queued")
    assert {run.data.tags["dvc.experiment"] for run in runs} == {"deeper"}
    assert runs[0].data.tags["mlflow.source.git.dirty"] == "true"
    assert (60,) in lab.query("labels.sqlite", "SELECT nodes FROM searches")
    assert "deeper" in lab.run("dvc", "exp", "show", "--only-changed", "--md")


def test_a_temporary_experiment_logs_in_the_main_store(lab):
    lab.run("dvc", "exp", "run", "--temp", "--name", "far", "-S", "multiway.depth=3", "multiway")
    (run,) = lab.runs("multiway", "tags.dvc.experiment = 'far'")
    assert run.data.params["depth"] == "3"
    assert lab.mlflow().list_artifacts(run.info.run_id)


def test_an_experiment_sets_a_key_that_params_yaml_leaves_out(fresh):
    command = "dvc", "exp", "run", "ingest@player", "-S"
    assert "min_rating" in fresh.run(*command, "ingest.player.min_rating=9000", status=255)
    fresh.run(*command, "++ingest.player.min_rating=2500")
    assert read_params(fresh.folder / "params.yaml")["ingest"]["player"]["min_rating"] == 2500


@pytest.mark.parametrize("games", ["mine.pgn.zst", "data/lichess/mine.pgn.zst"])
def test_both_remedies_show_untracked_games_to_a_temporary_experiment(fresh, games):
    (fresh.folder / games).parent.mkdir(exist_ok=True)
    shutil.copy(ROOT / "data/starter/kasparov.pgn.zst", fresh.folder / games)
    command = "dvc", "exp", "run", "--temp", "ingest@player", "-S", f"ingest.player.games={games}"
    errors = fresh.start(*command, stderr=subprocess.PIPE).communicate()[1]
    add, copy = re.search(r"Run `(.+?)`, or give .* `(--copy-paths .+?)`", errors).groups()
    fresh.run(*command, "--name", "copied", *copy.split())
    fresh.run("sh", "-c", add)
    fresh.run(*command, "--name", "added")
    for name in ("copied", "added"):
        commit = re.search(rf"(\w+) \[{name}\]", fresh.run("dvc", "exp", "list"))[1]
        assert f"path: {games}" in fresh.run("git", "show", f"{commit}:dvc.lock")


def test_experiments_can_be_compared(lab):
    lab.run("dvc", "exp", "run", "-S", "train_endgames.shared.learning_rate=0.02", "endgames")
    assert re.search(r"scores/endgames-single\.json +val_mse ", lab.run("dvc", "metrics", "diff"))
    shown = lab.run("dvc", "metrics", "show").splitlines()
    assert any(line.startswith("reports/scores/endgames-degree.json") for line in shown)
    assert max(map(len, shown)) <= 120
    (command,) = re.findall(r"^dvc exp show.*", DOCS, re.MULTILINE)
    header = lab.run(*shlex.split(command), "--csv").splitlines()[0].split(",")
    assert "train_endgames.shared.learning_rate" in header
    assert "reports/scores/endgames-single.json:val_mse" in header
    assert len(header) <= 10
    lab.run("dvc", "plots", "diff")
    assert "workspace" in (lab.folder / "dvc_plots/index.html").read_text()
    assert "train_endgames@degree" in lab.run("dvc", "dag", "--mermaid")


def test_revisions_and_experiments_are_compared_and_leave_the_registry_true(lab):
    def latest():
        (version,) = lab.mlflow().search_model_versions(
            "name = 'endgames-single'", 1, ["version_number DESC"]
        )
        return version.run_id

    def compared(first, second):
        return json.loads(lab.run("chessworth", "compare", first, second, "--json"))

    original, model = latest(), "models/endgames/single"
    run = "dvc", "exp", "run", "train_endgames@single", "-S"
    lab.run(*run, "train_endgames.shared.learning_rate=30", "--temp", "--name", "wild")
    assert latest() == original
    found = compared(f"{model}@wild", f"{model}@HEAD")
    assert found["changed"] == {"params": {"learning_rate": [30, 0.001]}, "code": [], "data": False}
    assert found["difference"] > 0
    assert "git revision" in lab.run("chessworth", "compare", model, f"{model}@tame", status=2)

    lab.run(*run, "train_endgames.shared.width=4")
    assert latest() != original
    lab.run("git", "checkout", "--", ".")
    assert lab.repro() == ["register"]  # the rest comes from the run cache
    assert latest() == original


def test_a_second_clone_pulls_data_and_models_without_labelling(lab, tmp_path):
    lab.run("dvc", "remote", "add", "--default", "shelf", str(tmp_path / "remote"))
    lab.run("git", "commit", "--all", "--message", "Add a remote")
    lab.run("dvc", "push")
    lab.run("git", "clone", ".", str(tmp_path / "clone"))
    clone = Lab(tmp_path / "clone")
    clone.run("dvc", "pull")
    command = "chessworth", "evaluate", FEN, "--with", "models/endgames/degree", "--json"
    assert clone.run(*command) == lab.run(*command)

    def added(project):
        models = json.loads(project.run("chessworth", "register", "--json"))
        return {model["name"] for model in models if model["added"]}

    assert added(clone) >= {"endgames-degree", "squares-paper"}
    assert added(lab) == set()  # which has only moved
    assert clone.repro() == []
    assert not (clone.folder / ".chessworth/labels.sqlite").exists()
    (example,) = re.findall(r"```python\n(.*?)```", DOCS, re.DOTALL)
    example = example.replace("endgames-best", "endgames-degree")
    example += "import chessworth; print(chessworth.__file__, chessworth.init.__name__)"
    printed = clone.run("python", "-c", example)
    assert printed == lab.run("python", "-c", example)
    assert chessworth.__file__ in printed  # and not the model's copy


@pytest.mark.parametrize("model", ["endgames/degree", "squares/adjusted"])
def test_a_registered_model_predicts_in_another_process(finished, model, tmp_path):
    program = f"""
import mlflow, pandas, polars
mlflow.set_tracking_uri("sqlite:///{finished.folder}/.chessworth/mlflow.db")
model = mlflow.pyfunc.load_model("models:/{model.replace("/", "-")}/latest")
fen = {FEN!r}
table = {{"game": ["first"], "fen": [fen]}}
frames = pandas.DataFrame(table), polars.DataFrame(table)
forms = fen, [fen], table, [{{"game": 1, "fen": fen}}], *frames
print([model.predict(form)["score"].item() for form in forms])
"""
    direct = finished.run("chessworth", "evaluate", FEN, "--with", f"models/{model}", "--json")
    scores = json.loads(Lab(tmp_path).run("python", "-c", program))
    assert scores == pytest.approx([json.loads(direct)[0]["score"]] * 6)


def test_each_kind_of_model_is_served_from_its_own_requirements(finished, serve, tmp_path):
    client = finished.mlflow()
    names = "endgames-degree", "squares-adjusted", "context-nnue", "arena-tuned", "influence"
    folders = {
        name: client.get_model_version_download_uri(name, "1").removeprefix("file://")
        for name in names
    }
    (requirements,) = {Path(folder, "requirements.txt").read_text() for folder in folders.values()}
    (tmp_path / "requirements.txt").write_text(requirements)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    bare = Lab(tmp_path, tmp_path / "venv/bin")
    bare.environment.pop("PYTHONPATH", None)
    bare.environment["NUMBA_CACHE_DIR"] = str(tmp_path / "numba")
    pins = ROOT / "constraints.txt"
    bare.run("python", "-m", "pip", "install", "--no-compile", "-r", "requirements.txt", "-c", pins)
    assert "No module named" in bare.run("python", "-c", "import chessworth", status=1)

    for name, folder in folders.items():
        options = "--env-manager=local", "--host=127.0.0.1", f"--model-uri={folder}"
        url = serve(bare, "mlflow", "models", "serve", *options, path="/ping")
        reply = requests.post(f"{url}/invocations", json={"inputs": [FEN]}, timeout=300)
        (served,) = reply.json()["predictions"]
        saved = finished.folder / "models" / name.replace("-", "/")
        assert served["score"] == pytest.approx(
            chessworth.evaluate([FEN], evaluator=saved)[0].score
        )


def test_a_logged_model_carries_the_final_metrics_of_the_run_that_trained_it(finished):
    client = finished.mlflow()
    source = client.get_model_version("endgames-degree", "1").source
    model = client.get_logged_model(source.removeprefix("models:/"))
    run = client.get_run(model.source_run_id).data.metrics
    metrics = {metric.key: metric.value for metric in model.metrics}
    assert metrics.keys() >= {"test_mse", "best_val_mse"}
    assert metrics.items() <= run.items()
    assert "val_mse" not in metrics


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
