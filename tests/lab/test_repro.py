"""`dvc repro` on a tiny corpus."""

import json

import polars as pl
import pytest

from chessworth.lab.provenance import file_hash

pytestmark = pytest.mark.xdist_group("repro")


def test_the_check_comes_first_and_the_report_last(finished):
    assert finished.stages[-1] == "report"
    assert finished.stages.index("register") > finished.stages.index("train_endgames@single")
    summary = finished.run("chessworth", "summary")
    assert str(finished.folder / "reports/index.html") in summary
    assert "chessworth ui" in summary


def test_a_second_run_does_nothing(finished):
    assert finished.repro() == []


def test_files_keep_to_the_interface(finished):
    metrics = {name: json.loads(text) for name, text in finished.metrics().items()}
    for method in ("paper", "adjusted", "material"):
        assert metrics["squares.json"][method].keys() >= {"mse", "r2"}
    assert "r2_gain" in metrics["squares.json"]["adjusted"]
    arm = metrics["endgames.json"]["arms"]["single"]
    assert arm["mse_low"] < arm["mse"] < arm["mse_high"]
    assert arm.keys() >= {"accuracy", "train_positions", "parameters"}
    values = pl.read_csv(finished.folder / "reports/squares/values.csv")
    assert "masters" in values["corpus"]
    assert set(values.columns) >= {"method", "phase", "colour", "piece", "square", "value", "games"}


def test_mlflow_holds_every_study_with_provenance(finished):
    commit = finished.run("git", "rev-parse", "HEAD~").strip()
    for study in (
        "squares",
        "squares-paper",
        "endgames",
        "context",
        "multiway",
        "shapley",
        "influence",
        "fairy",
    ):
        runs = finished.runs(study)
        assert {run.info.status for run in runs} == {"FINISHED"}
        assert {run.data.tags["mlflow.source.git.commit"] for run in runs} == {commit}
    (run,) = finished.runs("squares-adjusted")
    assert run.data.metrics.keys() >= {"train_mse", "val_mse", "test_mse"}
    digests = {source.dataset.digest for source in run.inputs.dataset_inputs}
    assert file_hash(finished.folder / "data/splits/squares.parquet") in digests
    files = {file.path for file in finished.mlflow().list_artifacts(run.info.run_id)}
    assert files >= {"white-knight.svg", "black-king.win-probability.svg"}


def test_a_new_learning_rate_retrains_one_arm_and_labels_nothing(lab):
    lab.change({"train_endgames": {"arms": {"single": {"learning_rate": 0.02}}}})
    assert lab.repro() == ["train_endgames@single", "endgames", "register", "report"]


def test_scores_hold_no_test_figure(finished):
    for path in finished.folder.glob("reports/scores/*.json"):
        first, *others = json.loads(path.read_text()) or ["ami"]
        assert first in ("val_mse", "mae", "elo", "ami"), path
        assert set(others) <= {"low", "high", "accuracy"}, path


def test_a_bad_param_stops_the_run_before_any_work(lab):
    lab.change({"ingest": {"squares": {"max_games": 61}}, "fairy": {"sead": 1}})
    errors = lab.run("dvc", "repro", status=255)
    assert "fairy: unknown key 'sead' (did you mean 'seed'?)" in errors
    assert pl.read_parquet(lab.folder / "data/games/squares/games.parquet").height == 60
