"""The Optuna storage, and putting it and MLflow right after a sweep was killed."""

import os
import socket
import warnings
from typing import Any

import optuna
import psutil
import sqlalchemy
from optuna.storages import RDBStorage
from optuna.trial import TrialState

from chessworth.compute.errors import ChessworthError
from chessworth.lab import tracking
from chessworth.lab.project import exclusive, state_folder

STORAGE = "CHESSWORTH_SWEEP_STORAGE"
HEARTBEAT, GRACE = 15, 90
"""Seconds between a trial's signs of life, and without any before other machines give it up."""


def storage_url() -> str:
    return os.environ.get(STORAGE) or f"sqlite:///{state_folder() / 'optuna.db'}"


def open_storage() -> RDBStorage:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        url = sqlalchemy.make_url(storage_url())
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise ChessworthError(f"{STORAGE} must be like postgresql://USER@HOST/DATABASE.") from None
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    patience = {"timeout": 120} if url.get_backend_name() == "sqlite" else {"connect_timeout": 10}
    try:
        # Optuna warns that its heartbeat is experimental.
        with exclusive("sweep"), warnings.catch_warnings(action="ignore"):
            return RDBStorage(
                url.render_as_string(hide_password=False),
                engine_kwargs={"connect_args": patience},
                heartbeat_interval=HEARTBEAT,
                grace_period=GRACE,
            )
    except ImportError:
        raise ChessworthError(
            f"There is no driver for {url.drivername}. Install chessworth's `postgres` extra."
        ) from None
    except sqlalchemy.exc.SQLAlchemyError as error:
        reason = str(getattr(error, "orig", error)).splitlines()[0]
        raise ChessworthError(
            f"Cannot open the sweep storage {url}: {reason}. Start or repair it, or set {STORAGE}."
        ) from None


def this_process() -> dict[str, Any]:
    """Names a trial's owner. The start time tells it from a later process with the same id."""
    started = psutil.Process().create_time()
    return {"host": socket.gethostname(), "pid": os.getpid(), "started": started}


def _has_died(owner: dict[str, Any] | None) -> bool:
    if owner is None:
        # A trial gets its owner under the lock that we hold, which covers all users of SQLite.
        return storage_url().startswith("sqlite")
    if owner["host"] != socket.gethostname():
        return False  # left to Optuna's heartbeat
    try:
        process = psutil.Process(owner["pid"])
        reused = abs(process.create_time() - owner["started"]) > 2
        return reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def recover(storage: RDBStorage, study_name: str, mine: str | None) -> None:
    """Fail the trials of dead processes, and end the MLflow runs that have no live trial.

    It covers every stored study, since changed params may have left one behind. `study_name` is
    the MLflow experiment to mend, and `mine` a parent run to leave open. Hold the sweep lock.
    """
    live: dict[str, set[str]] = {}
    for stored in storage.get_all_studies():
        study = optuna.load_study(study_name=stored.study_name, storage=storage)
        optuna.storages.fail_stale_trials(study)
        live[study.study_name] = set()
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            if _has_died(trial.user_attrs.get("owner")):
                study.tell(trial.number, state=TrialState.FAIL, skip_if_finished=True)
            else:
                live[study.study_name].add(str(trial.number))

    client = tracking.connect()
    for run in client.search_runs([tracking.experiment_id(study_name)], "status = 'RUNNING'"):
        running = live.get(run.data.tags.get("optuna.study", ""))
        if running is not None and run.info.run_id != mine:
            number = run.data.tags.get("optuna.trial")
            if not (number in running if number else running):
                client.set_terminated(run.info.run_id, "KILLED")
