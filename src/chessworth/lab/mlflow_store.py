"""Find the MLflow store: the project's own SQLite file, or the server in MLFLOW_TRACKING_URI."""

import os
import re
import sqlite3
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from chessworth.compute.errors import ChessworthError
from chessworth.lab.project import state_folder

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
"""Defaults for the environment, which MLflow reads as it is imported."""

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
    return f"sqlite:///{database()}"


def server_uri() -> str | None:
    uri = os.environ.get("MLFLOW_TRACKING_URI")
    return uri if uri and uri != local_uri() else None  # MLflow exports the URI that we give it


def check_server() -> None:
    """Fail at once if the tracking server is down; MLflow itself would retry for minutes."""
    address = urlsplit(server_uri() or "")
    if address.scheme not in ("http", "https"):
        return
    public = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl().rstrip("/")
    try:
        urllib.request.urlopen(f"{public}/health", timeout=5).close()
    except urllib.error.HTTPError as error:
        if error.code < 500:
            return  # it is up, and wants the credentials that MLflow will send
        reason: object = error
    except (OSError, ValueError) as error:
        reason = getattr(error, "reason", error)
        if "CERTIFICATE" in str(reason):
            return  # it is up; MLflow has its own settings for certificates
    else:
        return
    raise ChessworthError(
        f"The MLflow server at {public} does not answer ({reason}). Start it, or unset "
        "MLFLOW_TRACKING_URI to log in the project."
    )


def follow_move() -> None:
    """MLflow stores absolute artifact paths. If the project has moved, point them at it."""
    if not database().exists():
        return
    root = artifact_root().as_uri()
    try:
        with closing(sqlite3.connect(database(), timeout=60)) as store, store:
            tables = {name for (name,) in store.execute("SELECT name FROM sqlite_master")}
            for table, column in _PATH_COLUMNS:
                rows = (
                    store.execute(f"SELECT rowid, {column} FROM {table}") if table in tables else ()
                )
                for row, path in list(rows):
                    old = re.match(r"file:.*/\.chessworth/artifacts(?=/|$)", path or "")
                    if old and old[0] != root:
                        update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                        store.execute(update, (root + path[old.end() :], row))
    except sqlite3.DatabaseError as error:
        raise ChessworthError(
            f"Cannot use the MLflow store {database()}: {error}. Check the free space; if the file "
            "is damaged, move it away to start a new history."
        ) from error
