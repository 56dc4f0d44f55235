"""What users stored with a release opens with the same values, and their projects upgrade."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

import chessworth
from chessworth.cli.main import build_app
from chessworth.compute.frames import read_parquet
from tests.lab.lab import Lab
from tests.release import stored
from tests.release.conftest import ANSWERS

LATEST = ANSWERS["40a2748"]
since_40a2748 = pytest.mark.parametrize("release", ["40a2748"])


def test_tables_open_whole(project):
    paths = list(Path().glob("data/**/*.parquet"))
    assert len(paths) == 8
    for path in paths:
        written = pl.read_parquet(path)
        assert read_parquet(path).select(written.columns).equals(written)


@since_40a2748
def test_datasets_hold_the_same_values(project):
    for name, columns in LATEST["datasets"].items():
        assert stored.dataset(project.folder, name).items() >= columns.items()


def test_saved_models_give_the_same_scores(project, release):
    for model, scores in ANSWERS[release]["models"].items():
        assert stored.model_scores(model) == pytest.approx(scores, abs=1e-5), model


@since_40a2748
def test_a_stored_plug_in_model_refuses_other_code(project):
    with Path("plugins/cnn.py").open("a") as plugin:
        plugin.write("Cnn = None\n")
    with pytest.raises(chessworth.ChessworthError, match="has changed"):
        stored.model_scores("models/endgames/cnn")


@since_40a2748
def test_results_hold_the_same_numbers(project):
    found = {name: stored.result_total(name) for name in LATEST["results"]}
    for name, (count, total) in LATEST["results"].items():
        assert found[name] == [count, pytest.approx(total)], name
    summary = CliRunner().invoke(build_app(), ["summary", "--json"]).stdout
    assert json.loads(summary) == LATEST["summary"]


@since_40a2748
def test_exported_tables_give_the_same_values(project):
    for table, pawns in LATEST["tables"].items():
        assert stored.table_pawns(table) == pytest.approx(pawns), table


@since_40a2748
def test_a_stored_match_is_read_and_not_overwritten(project):
    result = json.loads(Path("match/match.json").read_text())
    assert chessworth.ingest(["match/games.pgn"], "games").games == result["games"]
    with pytest.raises(chessworth.ChessworthError, match="--force"):
        chessworth.match("tuned", "pesto", games=2, depth=1, out="match")
    assert json.loads(Path("match/match.json").read_text()) == result


def test_stored_labels_need_no_new_search(stockfish, project):
    if "Stockfish 15.1" not in subprocess.check_output([stockfish, "quit"], text=True):
        pytest.skip("needs Stockfish 15.1, which made the labels")
    labels = Path("data/labels/player.parquet")
    before = pl.read_parquet(labels).drop("source")  # words, which may be put otherwise
    stage = "python", "-m", "chessworth.stage", "label_squares", "player"
    assert "; 0 needed a new search" in project.start(*stage, stderr=-1).communicate()[1]
    assert pl.read_parquet(labels).select(before.columns).equals(before)


@pytest.mark.slow
def test_the_mlflow_store_and_the_sweep_open_and_grow(project, release, source):
    import optuna

    for code in Path().glob(".chessworth/artifacts/**/code"):
        shutil.copytree(source / "src/chessworth", code / "chessworth")
    project.run("chessworth", "setup")
    assert project.sweep("endgames", "--arm=single", "--trials=2")["complete"] >= 1

    old = ANSWERS[release]["sweep"]
    storage = f"sqlite:///{project.folder}/.chessworth/optuna.db"
    best = optuna.load_study(study_name=old["study_name"], storage=storage).best_trial
    assert (best.value, best.params) == (old["best_value"], old["best_params"])
    (run,) = project.runs("endgames", "run_name = 'degree'")
    assert run.data.metrics.keys() >= {"test_mse", "val_mse"}
    program = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///.chessworth/mlflow.db")
model = mlflow.pyfunc.load_model("models:/endgames-degree/1")
print(model.predict({stored.FENS})["score"].tolist())
"""
    scores = json.loads(project.run("python", "-c", program))
    assert scores == pytest.approx(ANSWERS[release]["models"]["models/endgames/degree"], abs=1e-5)


@pytest.mark.slow
def test_a_project_from_an_old_init_upgrades_and_runs(stockfish, source, project, tmp_path):
    maker = Lab(tmp_path)
    maker.environment["PYTHONPATH"] = str(source / "src")
    maker.run(sys.executable, "-m", "chessworth", "init", "old")
    lab = Lab(tmp_path / "old")
    shutil.copy(project.folder / "params.yaml", lab.folder)  # the release's, made tiny
    assert "setup --upgrade" in lab.run("chessworth", "setup", status=2)

    lab.run("chessworth", "setup", "--upgrade")
    assert not (lab.folder / "src/chessworth/__main__.py").exists()
    assert "chessworth" in (lab.folder / "requirements.txt").read_text()
    targets = {"train_endgames@single", "shapley"}
    assert targets <= set(lab.repro(*targets))
    assert (lab.folder / "models/endgames/single/model.json").is_file()
