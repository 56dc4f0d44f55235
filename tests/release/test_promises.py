"""Programs written against the release keep working, and the data that it wrote still opens."""

import json
import shutil
import subprocess

import polars as pl
import pytest

import chessworth
from chessworth.compute.frames import read_parquet
from tests.release import surface
from tests.release.conftest import ANSWERS, PROMISES


def test_functions_keep_their_arguments_and_results_their_fields():
    assert set(PROMISES["python"]) - surface.python_api() == set()


def test_commands_keep_their_flags():
    assert set(PROMISES["flags"]) - surface.flags() == set()


@pytest.mark.parametrize("name", surface.CALLS)
def test_commands_keep_their_json_keys_and_files(stockfish, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert set(PROMISES[name]) - surface.command_output(name) == set()


def test_datasets_open_whole(stored):
    paths = list(stored.folder.glob("data/**/*.parquet"))
    assert len(paths) == 8
    for path in paths:
        written = pl.read_parquet(path)
        assert read_parquet(path).select(written.columns).equals(written)


def test_saved_models_give_the_same_scores(stored):
    for model, scores in ANSWERS["models"].items():
        values = chessworth.evaluate(ANSWERS["fens"], evaluator=stored.folder / model)
        assert [value.score for value in values] == pytest.approx(scores, abs=1e-5), model


def test_stored_labels_need_no_new_search(stockfish, stored):
    if "Stockfish 15.1" not in subprocess.check_output([stockfish, "quit"], text=True):
        pytest.skip("needs Stockfish 15.1, which made the labels")
    labels = stored.folder / "data/labels/player.parquet"
    before = pl.read_parquet(labels)
    stage = stored.start(
        *["python", "-m", "chessworth.stage", "label_squares", "player"], stderr=-1
    )
    assert "; 0 needed a new search" in stage.communicate()[1]
    assert pl.read_parquet(labels).select(before.columns).equals(before)


@pytest.mark.slow
def test_the_mlflow_store_and_the_sweep_open_and_grow(stored, release):
    for code in stored.folder.glob(".chessworth/artifacts/**/code"):
        shutil.copytree(release / "src/chessworth", code / "chessworth")
    old = ANSWERS["sweep"]
    stored.run("chessworth", "setup")
    assert stored.sweep("endgames", "--arm=single", "--trials=3")["complete"] >= 2

    import optuna

    storage = f"sqlite:///{stored.folder}/.chessworth/optuna.db"
    study = optuna.load_study(study_name=old["study_name"], storage=storage)
    assert old["best_value"] in [trial.value for trial in study.trials]
    (run,) = stored.runs("endgames", "run_name = 'degree'")
    assert run.data.metrics.keys() >= {"test_mse", "val_mse"}
    program = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///.chessworth/mlflow.db")
model = mlflow.pyfunc.load_model("models:/endgames-degree/1")
print(model.predict({ANSWERS["fens"]})["score"].tolist())
"""
    scores = json.loads(stored.run("python", "-c", program))
    assert scores == pytest.approx(ANSWERS["models"]["models/endgames/degree"], abs=1e-5)
