"""Real `chessworth sweep` commands, on SQLite and on PostgreSQL."""

import json
import os
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import optuna
import polars as pl
import pytest

from chessworth.lab.params import read_params
from tests.waiting import free_port, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("sweeps")]

CHILDREN = "tags.optuna.study = '{}' and run_name like '% trial %'"


def trials(lab, name):
    url = lab.environment.get(
        "CHESSWORTH_SWEEP_STORAGE", f"sqlite:///{lab.folder}/.chessworth/optuna.db"
    )
    storage = url.replace("postgresql:", "postgresql+psycopg:")
    return optuna.load_study(study_name=name, storage=storage).trials


@pytest.fixture
def postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        pytest.skip("needs the PostgreSQL server")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        run("initdb", "--auth=trust", "--username=lab", "--no-sync")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        yield f"postgresql://lab@127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "--mode=immediate")


def test_a_sweep_prunes_logs_applies_and_then_retrains_only_its_arm(lab, serve):
    lab.change({"train_endgames": {"shared": {"max_epochs": 8, "patience": 8}}})
    lab.repro()
    comments = [line for line in (lab.folder / "params.yaml").open() if line.startswith("#")]
    result = lab.sweep("endgames", "--trials", "12", "--apply")
    name = result["study_name"]
    first, *others = trials(lab, name)
    assert first.user_attrs["values"]["width"] == 8  # the current value, outside the space
    assert result["complete"] + result["pruned"] == 12
    assert any(t.state.name == "PRUNED" and len(t.intermediate_values) < 8 for t in others)

    (parent,) = lab.runs("endgames", f"tags.optuna.parent_of = '{name}'")
    children = lab.runs("endgames", CHILDREN.format(name))
    assert [run.data.tags["mlflow.parentRunId"] for run in children] == [parent.info.run_id] * 12
    plots = Path(parent.info.artifact_uri.removeprefix("file://"), "sweep.html").read_text()
    assert plots.count('class="plotly-graph-div"') == 3

    arm = read_params(lab.folder / "params.yaml")["train_endgames"]["arms"]["single"]
    assert arm["learning_rate"] == result["best_params"]["learning_rate"]
    assert comments == [
        line for line in (lab.folder / "params.yaml").open() if line.startswith("#")
    ]
    assert lab.repro() == ["train_endgames@single", "endgames", "register", "report"]
    retrained = lab.runs("endgames", "params.arm = 'single' and metrics.test_mse > 0")[0]
    assert retrained.data.metrics["best_val_mse"] == pytest.approx(result["best_value"], 1e-5)
    assert lab.sweep("endgames", "--trials", "12") == result

    dashboard = serve(
        lab, "optuna-dashboard", "sqlite:///.chessworth/optuna.db", "--host=127.0.0.1"
    )
    with urllib.request.urlopen(f"{dashboard}/api/studies") as reply:
        assert name in reply.read().decode()


def test_a_killed_sweep_resumes_and_leaves_nothing_running(lab):
    lab.change({"train_endgames": {"shared": {"max_epochs": 40, "patience": 40}}})
    lab.change({"sweep": {"endgames": {"prune": False}}})
    running = "SELECT name FROM runs WHERE status = 'RUNNING'"
    process = lab.start("chessworth", "sweep", "endgames", "--trials", "5")
    wait_for(lambda: ("single trial 2",) in lab.query("mlflow.db", running))
    process.kill()
    process.wait()
    done = "SELECT trial_id, datetime_complete FROM trials WHERE state = 'COMPLETE'"
    before = lab.query("optuna.db", done)

    result = lab.sweep("endgames", "--trials", "5")
    states = sorted(trial.state.name for trial in trials(lab, result["study_name"]))
    assert states == ["COMPLETE"] * 5 + ["FAIL"]
    assert set(before) < set(lab.query("optuna.db", done))
    assert lab.query("mlflow.db", running) == []


@pytest.mark.parametrize("storage", ["sqlite", "postgres"])
def test_jobs_and_two_commands_at_once_lose_no_trials(lab, storage, request):
    if storage == "postgres":
        lab.environment["CHESSWORTH_SWEEP_STORAGE"] = request.getfixturevalue("postgres")
    lab.change({"train_endgames": {"shared": {"max_epochs": 30, "patience": 30}}})
    command = "chessworth", "sweep", "endgames", "--arm", "degree", "--trials", "10", "--json"
    both = [lab.start(*command, *jobs, stdout=subprocess.PIPE) for jobs in ((), ("--jobs", "2"))]
    (name,) = {json.loads(process.communicate()[0])["study_name"] for process in both}
    done = trials(lab, name)
    assert [trial.state.name in ("COMPLETE", "PRUNED") for trial in done] == [True] * 10
    assert len({trial.params["learning_rate"] for trial in done}) == 10
    assert len({trial.user_attrs["worker"][1] for trial in done}) > 1
    statuses = [run.info.status for run in lab.runs("endgames", f"tags.optuna.study = '{name}'")]
    assert statuses == ["FINISHED"] * 11


def test_pruning_stops_a_trial_on_two_devices(lab):
    lab.change({"hardware": {"devices": 2}, "sweep": {"endgames": {"warmup": 0}}})
    never_learns = {"space": {"learning_rate": {"choices": [1e-9]}}}
    lab.change({"train_endgames": {"arms": {"single": {"learning_rate": 0.01, **never_learns}}}})
    name = lab.sweep("endgames", "--trials", "3")["study_name"]
    *_, last = trials(lab, name)
    assert (last.state.name, len(last.intermediate_values)) == ("PRUNED", 1)
    (run,) = lab.runs("endgames", f"tags.optuna.study = '{name}' and tags.optuna.state = 'pruned'")
    assert len(lab.mlflow().get_metric_history(run.info.run_id, "val_mse")) == 1


def test_a_plug_in_net_is_swept_and_its_registered_model_brings_its_code(lab):
    arm = {"net": "plugins/cnn.py:Cnn", "options": {"channels": 2}, "max_epochs": 2, "small": False}
    space = {"options.channels": {"low": 2, "high": 5}, "schedule": {"choices": ["cosine"]}}
    lab.change({"train_endgames": {"arms": {"mine": arm | {"space": space}}}})
    result = lab.sweep("endgames", "--arm", "mine", "--trials", "3", "--apply")
    applied = read_params(lab.folder / "params.yaml")["train_endgames"]["arms"]["mine"]
    assert applied["options"] == {"channels": result["best_params"]["options.channels"]}
    lab.repro("train_endgames@mine")
    fen = "8/8/8/4k3/8/8/3PK3/8 w - - 0 1"
    direct = lab.run("chessworth", "evaluate", fen, "--with", "models/endgames/mine", "--json")

    with (lab.folder / "plugins/cnn.py").open("a") as plugin:
        plugin.write("\nCHANGED = True\n")
    again = lab.sweep("endgames", "--arm", "mine", "--trials", "1")
    assert again["study_name"] != result["study_name"]
    assert again["complete"] == 1
    program = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///.chessworth/mlflow.db")
print(mlflow.pyfunc.load_model("models:/endgames-mine/latest").predict({fen!r})["score"][0])
"""
    assert float(lab.run("python", "-c", program)) == pytest.approx(json.loads(direct)[0]["score"])


def test_changed_data_or_space_starts_a_new_study_and_test_rows_play_no_part(lab):
    first = lab.sweep("squares", "--trials", "3")
    path = lab.folder / "data/splits/squares.parquet"
    spoilt = pl.when(split="test").then(float("nan")).otherwise("pawns").cast(pl.Float32)
    pl.read_parquet(path).with_columns(pawns=spoilt).write_parquet(path)
    second = lab.sweep("squares", "--trials", "3")
    lab.change({"sweep": {"squares": {"space": {"weight_decay": {"high": 0.5}}}}})
    third = lab.sweep("squares", "--trials", "1")
    assert len({result.pop("study_name") for result in (first, second, third)}) == 3
    assert first == second
