"""Find the MLflow store: the project's own SQLite file, or the server in MLFLOW_TRACKING_URI."""

import http.client
import os
import re
import shlex
import sqlite3
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from chessworth.compute.errors import ChessworthError
from chessworth.lab.project import home, state_folder

if TYPE_CHECKING:
    from mlflow import MlflowClient

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # Training forks, and a pooled database connection must not cross a fork.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}
"""Defaults for the environment, which MLflow reads as it is imported."""

OWNER = "chessworth.owner"
"""The tag that names the process which has a run open."""

_SQLITE = "sqlite:///"
_LOST = " (artifacts lost)"
_defaults: set[str] = set()
"""MLflow exports the URI that it is given, which must not follow a notebook to the next project."""

_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def database() -> Path:
    return state_folder() / "mlflow.db"


def artifact_root() -> Path:
    return state_folder() / "artifacts"


def local_uri() -> str:
    return f"{_SQLITE}{database()}"


def tracking_uri() -> str:
    """A relative SQLite path starts at the real project, also in a queued experiment's copy."""
    uri = os.environ.get("MLFLOW_TRACKING_URI")
    if not uri or uri in _defaults:
        _defaults.add(uri := local_uri())
    return f"{_SQLITE}{home() / uri.removeprefix(_SQLITE)}" if uri.startswith(_SQLITE) else uri


def is_local() -> bool:
    return tracking_uri() == local_uri()


def is_server() -> bool:
    return tracking_uri().startswith(("http://", "https://", "databricks", "arn:"))


def artifact_location(experiment: str) -> str | None:
    """A server chooses for itself. With a database, MLflow would take the current folder."""
    return None if is_server() else (artifact_root() / experiment).as_uri()


def _public(uri: str) -> str:
    """Without any user name and password."""
    return re.sub(r"(?<=://)[^/]*@", "", uri)


def unusable(reason: object) -> ChessworthError:
    """The error for a store that has failed for this reason, with the fix."""
    uri = tracking_uri()
    if "out-of-date database schema" in str(reason):
        return ChessworthError(
            f"The MLflow store {_public(uri).removeprefix(_SQLITE)} is from another version of "
            f"MLflow. Back it up, and run `mlflow db upgrade {shlex.quote(_public(uri))}`; its "
            "runs are kept. If it is from a newer MLflow, install that."
        )
    fix = "Correct MLFLOW_TRACKING_URI, or unset it to log in the project."
    if uri.startswith(_SQLITE):
        fix = (
            "Check the free space and the file's rights; if it is damaged, move it away to start a "
            "new history."
        )
    cause = _public(str(reason).strip().partition("\n")[0].rstrip("."))[:200]
    return ChessworthError(
        f"Cannot use the MLflow store {_public(uri).removeprefix(_SQLITE)}: {cause}. {fix}"
    )


def _bad_uri(problem: str) -> ChessworthError:
    return ChessworthError(
        f"MLFLOW_TRACKING_URI is {_public(os.environ['MLFLOW_TRACKING_URI'])}, {problem}. Give "
        "http://HOST:PORT or sqlite:///FILE, or unset it to log in the project."
    )


def _check_server(uri: str) -> None:
    """Fail at once if the tracking server is down; MLflow itself would retry for minutes."""
    public = _public(uri).rstrip("/")
    try:
        urllib.request.urlopen(f"{public}/health", timeout=5).close()
    except urllib.error.HTTPError as error:
        if error.code == 404:
            raise _bad_uri("where a server answers, but no MLflow") from None
        if error.code < 500:
            return  # it is up, and wants the credentials that MLflow will send
        reason: object = error
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        if "CERTIFICATE" in str(reason):
            return  # it is up; MLflow has its own settings for certificates
    else:
        return
    raise ChessworthError(
        f"The MLflow server at {public} does not answer ({reason}). Start it, or unset "
        "MLFLOW_TRACKING_URI to log in the project."
    )


def check_store() -> None:
    """Stop on a URI or a file that MLflow would accept, retry for minutes, or explain badly."""
    uri = tracking_uri()
    if is_server():
        if uri.startswith("http"):
            _check_server(uri)
    elif uri.startswith(_SQLITE):
        _check_file(Path(uri.removeprefix(_SQLITE)))
    elif uri.startswith("file:") or "://" not in uri:
        raise _bad_uri("which is neither a server nor a database")


def _check_file(path: Path) -> None:
    if not path.parent.is_dir():
        raise _bad_uri(f"but there is no folder {path.parent}")
    if not all(os.access(part, os.W_OK) for part in (path, path.parent) if part.exists()):
        raise unusable("it is read-only")
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store, store:
            tables = {name for (name,) in store.execute("SELECT name FROM sqlite_master")}
            if path.is_relative_to(home()):
                _follow_move(store, tables)
    except sqlite3.DatabaseError as error:
        raise unusable(error) from error


def _follow_move(store: sqlite3.Connection, tables: set[str]) -> None:
    """If the project has moved, point the store's artifact paths at it.

    MLflow keeps them absolute and has no call that changes one, so this alone uses its tables.
    """
    root = artifact_root().as_uri()
    for table, column in _PATH_COLUMNS:
        if table not in tables:
            continue
        for row, path in store.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
            old = re.match(r"file:.*/\.chessworth/artifacts(?=/|$)", path or "")
            if old and old[0] != root:
                update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                store.execute(update, (root + path[old.end() :], row))


def retire_lost_experiments(client: "MlflowClient") -> None:
    """Rename those whose artifacts lie in a DVC experiment's copy, so that new runs start afresh.

    DVC deletes that copy, and an experiment's artifact folder cannot be changed.
    """
    for experiment in client.search_experiments():
        is_lost = "/.dvc/tmp/" in experiment.artifact_location
        if is_lost and not experiment.name.endswith(_LOST):
            client.rename_experiment(experiment.experiment_id, experiment.name + _LOST)
