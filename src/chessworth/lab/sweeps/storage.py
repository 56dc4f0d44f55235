"""The Optuna storage, which gives up a trial when its heartbeat stops, and queues it again."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import optuna
import sqlalchemy
from optuna.storages import RDBStorage, RetryHeartbeatStaleTrialCallback

from chessworth.compute.errors import ChessworthError
from chessworth.lab.project import exclusive, state_folder

STORAGE = "CHESSWORTH_SWEEP_STORAGE"
HEARTBEAT, GRACE = 5, 30
"""Seconds between a trial's signs of life, and without any before it counts as dead."""


def storage_url() -> str:
    return os.environ.get(STORAGE) or f"sqlite:///{state_folder() / 'optuna.db'}"


@contextmanager
def plain_storage_errors() -> Iterator[None]:
    try:
        yield
    except ChessworthError:
        raise
    except Exception as error:
        # Optuna wraps the database's error, and may fail again as it records the failure.
        cause: BaseException | None = error
        while cause and not isinstance(cause, sqlalchemy.exc.SQLAlchemyError):
            cause = cause.__context__
        if cause is None:
            raise
        reason = str(getattr(cause, "orig", cause))
        raise ChessworthError(
            f"Cannot use the sweep storage {sqlalchemy.make_url(storage_url())}: "
            f"{reason.splitlines()[0]}. Start or repair it, or set {STORAGE}."
        ) from None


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
        with plain_storage_errors(), exclusive("sweep"), warnings.catch_warnings(action="ignore"):
            return RDBStorage(
                url.render_as_string(hide_password=False),
                # Training on several devices forks, and a pooled connection must not cross a fork.
                engine_kwargs={"connect_args": patience, "poolclass": sqlalchemy.NullPool},
                heartbeat_interval=HEARTBEAT,
                grace_period=GRACE,
                heartbeat_stale_trial_callback=RetryHeartbeatStaleTrialCallback(max_retry=1),
            )
    except ImportError:
        raise ChessworthError(
            f"There is no driver for {url.drivername}. Install chessworth's `postgres` extra."
        ) from None
