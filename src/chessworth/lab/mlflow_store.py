"""Find the MLflow store: the project's own SQLite file, or the server in MLFLOW_TRACKING_URI."""

import http.client
import os
import re
import sqlite3
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.lab.project import home, state_folder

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


def _public(uri: str) -> str:
    """Without any user name and password."""
    return re.sub(r"(?<=://)[^/]*@", "", uri)


def unusable(reason: object, uri: str | None = None) -> ChessworthError:
    uri = uri or tracking_uri()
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


@contextmanager
def _opened(path: Path) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """A transaction on a SQLite store, and the names of its tables."""
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store, store:
            yield store, {name for (name,) in store.execute("SELECT name FROM sqlite_master")}
    except sqlite3.DatabaseError as error:
        raise unusable(error, f"{_SQLITE}{path}") from error


def check_store() -> bool:
    """Stop on a bad URI or store, without the seconds that importing MLflow takes.

    True if that settles it. False if only `tracking.connect` can: the store is of another kind, or
    has open runs, whose processes may be dead.
    """
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        _check_server(uri)
        return True
    if not uri.startswith(_SQLITE):
        if uri.startswith("file:") or not ("://" in uri or uri.startswith(("databricks", "arn:"))):
            raise _bad_uri("which is neither a server nor a database")
        return False
    path = Path(uri.removeprefix(_SQLITE))
    if not path.parent.is_dir():
        raise _bad_uri(f"but there is no folder {path.parent}")
    if not all(os.access(part, os.W_OK) for part in (path, path.parent) if part.exists()):
        raise unusable("it is read-only")
    if not path.exists():
        return True
    if is_local():
        follow_move()
    with _opened(path) as (store, tables):
        query = (
            "SELECT 1 FROM runs JOIN tags USING (run_uuid) "
            "WHERE status = 'RUNNING' AND lifecycle_stage = 'active' AND key = ?"
        )
        return not ({"runs", "tags"} <= tables and store.execute(query, [OWNER]).fetchone())


def follow_move() -> None:
    """MLflow stores absolute artifact paths. If the project has moved, point them at it."""
    root = artifact_root().as_uri()
    with _opened(database()) as (store, tables):
        for table, column in _PATH_COLUMNS:
            rows = store.execute(f"SELECT rowid, {column} FROM {table}") if table in tables else ()
            for row, path in list(rows):
                old = re.match(r"file:.*/\.chessworth/artifacts(?=/|$)", path or "")
                if old and old[0] != root:
                    update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                    store.execute(update, (root + path[old.end() :], row))
