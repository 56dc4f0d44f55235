"""Runs, the Lightning logger and the store's errors, on a real SQLite store."""

import contextlib
import http.server
import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import threading
import time

import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.lab import mlflow_store
from chessworth.lab.provenance import has_uncommitted_code
from chessworth.lab.run_logger import RunLogger
from chessworth.lab.tracking import connect, end_dead_runs, tracked_run


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("store"))
        connect()
        return mlflow_store.database()


@pytest.fixture
def project(empty_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")  # MLflow sets it, and this undoes that
    shutil.copy(empty_store, mlflow_store.database())
    return tmp_path


def status(run):
    return connect().get_run(run.id).info.status


def history(run, key):
    return [(point.step, point.value) for point in connect().get_metric_history(run.id, key)]


@pytest.mark.parametrize(
    ("error", "end"),
    [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED"), (SystemExit, "KILLED")],
)
def test_a_run_ends_as_its_block_did(project, error, end):
    with pytest.raises(error), tracked_run("study", "run") as run:
        raise error
    assert status(run) == end


def test_the_logger_writes_while_training_runs_and_leaves_the_run_open(project):
    with tracked_run("study", "run", params={"width": 8}) as run:
        logger = RunLogger(run)
        logger.log_hyperparams({"width": 8.0, "dropout": 0.5})
        logger.log_metrics({"val_mse": 0.5}, 0)
        assert history(run, "val_mse") == [(0, 0.5)]
        logger.log_metrics({"val_mse": 0.25}, 1)
        logger.finalize("success")
        assert history(run, "val_mse") == [(0, 0.5), (1, 0.25)]
        assert status(run) == "RUNNING"
    assert connect().get_run(run.id).data.params == {"width": "8", "dropout": "0.5"}


def test_a_killed_worker_s_run_ends_at_its_last_metric_and_a_live_run_stays(project):
    def work():
        with tracked_run("study", "worker", parent=parent.id) as run:
            RunLogger(run).log_metrics({"val_mse": 0.5}, 0)
            os.kill(os.getpid(), signal.SIGKILL)

    with tracked_run("study", "parent") as parent:
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
        died = time.time()
        end_dead_runs(connect())
        assert status(parent) == "RUNNING"
    experiment = connect().get_run(parent.id).info.experiment_id
    (killed,) = connect().search_runs([experiment], "status = 'KILLED'")
    assert killed.data.metrics == {"val_mse": 0.5}
    assert killed.info.start_time < killed.info.end_time <= died * 1000


def test_an_interrupt_ends_the_runs_of_the_stopped_workers_at_once(project):
    def work(parent):
        with tracked_run("study", "worker", parent=parent.id):
            os._exit(1)

    with contextlib.suppress(KeyboardInterrupt), tracked_run("study", "parent") as parent:
        worker = multiprocessing.get_context("fork").Process(target=work, args=[parent])
        worker.start()
        worker.join()
        raise KeyboardInterrupt
    runs = connect().search_runs([connect().get_run(parent.id).info.experiment_id])
    assert [run.info.status for run in runs] == ["KILLED"] * 2


def test_only_changed_code_counts_as_uncommitted(project):
    def commit():
        identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
        subprocess.run(["git", "add", "plugins"], check=True)
        subprocess.run(["git", *identity, "commit", "-qm", "Add a net"], check=True)

    subprocess.run(["git", "init", "-q"], check=True)
    (project / "params.yaml").write_text("split: {}\n")
    assert not has_uncommitted_code()
    (project / "plugins").mkdir()
    (project / "plugins/net.py").write_text("pass\n")
    with tracked_run("study", "run") as run:
        assert connect().get_run(run.id).data.tags["mlflow.source.git.dirty"] == "true"
    commit()
    assert not has_uncommitted_code()


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("file:./mlruns", "neither a server nor a database"),
        ("mlruns", "neither a server nor a database"),
        ("localhost:5000", "neither a server nor a database"),
        ("sqlite:///no/such/folder.db", "there is no folder"),
        ("htp://me:secret@localhost", "Correct MLFLOW_TRACKING_URI"),
    ],
)
def test_a_bad_uri_is_refused(project, monkeypatch, uri, message):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(ChessworthError, match=message) as caught:
        connect()
    assert "secret" not in str(caught.value)
    assert [path.name for path in project.iterdir()] == [".chessworth"]


def test_a_server_that_is_not_mlflow_is_refused(project, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}/wrong")
        with pytest.raises(ChessworthError, match="no MLflow"):
            mlflow_store.check_store()


def test_a_store_that_is_damaged_during_a_run_or_before_gives_a_plain_error(project):
    with pytest.raises(ChessworthError, match="not a database"), tracked_run("a", "b"):
        mlflow_store.database().write_bytes(b"damaged" * 1000)
    with pytest.raises(ChessworthError, match=r"mlflow\.db: file is not a database.*move it away"):
        mlflow_store.check_store()


@pytest.mark.parametrize(
    ("pragma", "message"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "readonly")]
)
def test_a_store_that_takes_no_more_gives_a_plain_error(project, monkeypatch, pragma, message):
    def limited(*arguments, **options):
        connection = sqlite3.connect(*arguments, **options)
        connection.execute(f"PRAGMA {pragma}")
        return connection

    with tracked_run("a", "b") as run:
        pass
    monkeypatch.setattr(sqlite3.dbapi2, "connect", limited)
    with pytest.raises(ChessworthError, match=message) as caught:
        run.log_curves({step: {"mse": 1} for step in range(900)})
    assert "SQL" not in str(caught.value)
