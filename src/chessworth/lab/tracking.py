"""Log runs to MLflow: an experiment per study, and the same provenance on every run.

Runs go through MLflow's client, not its one active run, so that any number may be open at once,
in any process.
"""

import functools
import json
import numbers
import os
import re
import sqlite3
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chessworth.lab import mlflow_store
from chessworth.lab.project import exclusive
from chessworth.lab.provenance import (
    data_hash,
    git_commit,
    has_died,
    has_uncommitted_code,
    this_process,
    user_name,
)

for _name, _value in mlflow_store.QUIET.items():
    os.environ.setdefault(_name, _value)

import mlflow  # noqa: E402
from mlflow import entities  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402
from sqlalchemy.exc import SQLAlchemyError  # noqa: E402


@contextmanager
def plain_store_errors() -> Iterator[None]:
    """MLflow wraps a full disk or a damaged file in a page of SQL."""
    try:
        yield
    except MlflowException as error:
        cause = error.__cause__ or error.__context__
        if isinstance(cause, SQLAlchemyError | sqlite3.Error):
            raise mlflow_store.unusable(getattr(cause, "orig", cause)) from error
        raise


def connect() -> mlflow.MlflowClient:
    """Open the store. Call this before long work, so that a bad store stops it early."""
    return _connect(mlflow_store.tracking_uri())


@functools.cache
def _connect(uri: str) -> mlflow.MlflowClient:
    with exclusive("mlflow"):  # two processes that build a new store's tables at once both fail
        mlflow_store.check_store()
        try:
            client = mlflow.MlflowClient(uri)
            end_dead_runs(client)
        except (MlflowException, SQLAlchemyError, ImportError) as error:
            raise mlflow_store.unusable(getattr(error, "orig", error)) from error
    return client


def end_dead_runs(client: mlflow.MlflowClient) -> None:
    """Mark the runs of this machine's dead processes KILLED, as of their last metric."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    for run in client.search_runs(experiments, "status = 'RUNNING'") if experiments else ():
        if (owner := run.data.tags.get(mlflow_store.OWNER)) and has_died(owner):
            times = [metric.timestamp for metric in run.data.to_proto().metrics]
            client.set_terminated(run.info.run_id, "KILLED", max([run.info.start_time, *times]))


def experiment_id(study: str) -> str:
    client = connect()
    with exclusive("mlflow"):
        if experiment := client.get_experiment_by_name(study):
            if experiment.lifecycle_stage == "deleted":  # its name stays taken
                client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id
        # Without this tag the UI asks what kind of experiment it is.
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(study, mlflow_store.artifact_location(study), kind)


def metric_name(key: str) -> str:
    """With an underscore for each character that MLflow refuses."""
    return re.sub(r"[^\w/. -]", "_", key)


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested mappings by their dotted keys, less those that are None."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


@dataclass(frozen=True)
class Run:
    """An MLflow run, open or ended. Nested keys are joined with dots, and None is left out."""

    id: str

    @plain_store_errors()
    def log_params(self, params: Mapping[str, Any]) -> None:
        entries = [entities.Param(key, str(value)) for key, value in flattened(params)]
        connect().log_batch(self.id, params=entries)

    def log_metrics(self, metrics: Mapping[str, Any], step: int = 0) -> None:
        self.log_curves({step: metrics})

    @plain_store_errors()
    def log_curves(self, steps: Mapping[int, Mapping[str, Any]]) -> None:
        """Metrics at many steps in one write. What is no number is left out."""
        now = int(time.time() * 1000)
        entries = [
            entities.Metric(metric_name(key), float(value), now, step)
            for step, metrics in steps.items()
            for key, value in flattened(metrics)
            if isinstance(value, numbers.Real)
        ]
        connect().log_batch(self.id, metrics=entries)

    @plain_store_errors()
    def set_tag(self, key: str, value: str) -> None:
        connect().set_tag(self.id, key, value)

    @plain_store_errors()
    def log_dataset(self, name: str, path: Path) -> None:
        source = json.dumps({"uri": path.as_posix()})
        dataset = entities.Dataset(name, data_hash(path), "local", source)
        connect().log_inputs(self.id, [entities.DatasetInput(dataset)])

    def log_file(self, path: Path, folder: str | None = None) -> None:
        connect().log_artifact(self.id, str(path), folder)

    def log_text(self, text: str, name: str) -> None:
        """An SVG, a page or any text as the artifact `name`.

        The UI's compare view sets equal names side by side, but does not look into folders.
        """
        connect().log_text(self.id, str(text), name)


@functools.cache
def _provenance(folder: Path) -> dict[str, str | None]:
    """Of the code as this process first found it in `folder`, the current one."""
    return {
        "mlflow.user": user_name(),
        "mlflow.source.name": sys.argv[0],
        "mlflow.source.type": "LOCAL",
        "mlflow.source.git.commit": git_commit(),
        "mlflow.source.git.dirty": "true" if has_uncommitted_code() else None,
        "dvc.experiment": os.environ.get("DVC_EXP_NAME", "workspace"),
        "dvc.stage": os.environ.get("DVC_STAGE"),
    }


@contextmanager
def tracked_run(
    study: str,
    name: str,
    *,
    params: Mapping[str, Any] | None = None,
    datasets: Mapping[str, Path] | None = None,
    tags: Mapping[str, str] | None = None,
    parent: str | None = None,
    resume: str | None = None,
) -> Iterator[Run]:
    """A run called `name` in the experiment `study`, which ends as FINISHED, FAILED or KILLED.

    `datasets` are files, logged as inputs with their hashes. `parent` is the id of the run to
    nest under, and `resume` that of an earlier run to go on with.
    """
    own = {mlflow_store.OWNER: this_process(), "mlflow.parentRunId": parent}
    labels = dict(flattened({**_provenance(Path.cwd()), **own, **(tags or {})}))
    client = connect()
    with plain_store_errors():
        if resume:
            run = Run(resume)
            client.log_batch(resume, tags=[entities.RunTag(*tag) for tag in labels.items()])
            client.update_run(resume, status="RUNNING")
        else:
            run = Run(client.create_run(experiment_id(study), None, labels, name).info.run_id)
        status = "FAILED"
        try:
            run.log_params(params or {})
            for label, path in (datasets or {}).items():
                run.log_dataset(label, path)
            yield run
            status = "FINISHED"
        except (KeyboardInterrupt, SystemExit):  # Lightning turns SIGINT and SIGTERM into exits
            status = "KILLED"
            raise
        finally:
            client.set_terminated(run.id, status)
            if status != "FINISHED":
                end_dead_runs(client)  # those of the workers that were stopped
