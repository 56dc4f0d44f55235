"""Where artifacts go, and what an outdated store is told."""

import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.lab import mlflow_store
from chessworth.lab.stages import check
from chessworth.lab.template import DEFAULT_PARAMS
from chessworth.lab.tracking import connect, tracked_run


@pytest.fixture
def database(stored_database, tmp_path, monkeypatch):
    """A database of the user's own, named in MLFLOW_TRACKING_URI."""
    (project := tmp_path / "lab").mkdir()
    monkeypatch.chdir(project)
    path = Path(shutil.copy(stored_database, tmp_path / "runs.db"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{path}")
    return path


@pytest.fixture(scope="module")
def stored_database(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("store"))
        connect()
        return mlflow_store.database()


def test_a_temporary_experiments_artifacts_go_to_the_real_project(database, monkeypatch):
    project = Path.cwd()
    (copy := project / ".dvc/tmp/exps/standalone/tmp1").mkdir(parents=True)
    monkeypatch.chdir(copy)
    lost = connect().create_experiment("study", str(copy / "mlruns/1"))
    mlflow_store.retire_lost_experiments(connect())
    for study in ("study", "other"):
        with tracked_run(study, "run") as run:
            run.log_text("kept", "note.txt")
        assert list(project.glob(f".chessworth/artifacts/{study}/{run.id}/**/note.txt"))
    assert not any(copy.iterdir())
    assert connect().get_experiment(lost).name == "study (artifacts lost)"


@pytest.mark.slow
def test_check_stops_on_an_older_schema_with_a_command_that_keeps_the_runs(database):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    with closing(sqlite3.connect(database)) as store, store:
        store.execute("UPDATE experiments SET name = 'mine'")
    command.downgrade(_get_alembic_config(f"sqlite:///{database}"), "-1")
    shutil.copy(DEFAULT_PARAMS, "params.yaml")
    Path("data").symlink_to(Path(__file__).parents[2] / "data")
    with pytest.raises(ChessworthError, match="another version of MLflow") as caught:
        check.run()
    advice = re.search("`(.+?)`", str(caught.value))[1]
    subprocess.run([sys.executable, "-m", *shlex.split(advice)], check=True)
    assert connect().get_experiment_by_name("mine")
