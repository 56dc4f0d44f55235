"""Log runs to MLflow: an experiment per study, and the same provenance on every run.

Runs go through MLflow's client, not its one active run, so that any number may be open at once,
in any process.
"""

import functools
import json
import os
import shutil
import sqlite3
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chessworth.lab import mlflow_store
from chessworth.lab.project import exclusive
from chessworth.lab.provenance import (
    file_hash,
    folder_hash,
    git_commit,
    has_died,
    has_uncommitted_code,
    this_process,
)

for _name, _value in mlflow_store.QUIET.items():
    os.environ.setdefault(_name, _value)

import mlflow  # noqa: E402
from mlflow import entities  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402
from mlflow.tracking.context.default_context import DefaultRunContext  # noqa: E402
from sqlalchemy.exc import SQLAlchemyError  # noqa: E402

if TYPE_CHECKING:
    from pytorch_lightning.loggers import MLFlowLogger

MODEL_HASH = "chessworth.model"
"""The tag of a registered version that identifies its saved model."""

_PACKAGE = Path(__file__).resolve().parent.parent
_MODEL_NEEDS = ("chess", "numba", "numpy", "pandas", "polars", "pydantic", "rich", "scipy", "torch")
_PLUGIN_NEEDS = ("pytorch-lightning", "torchmetrics")  # a plug-in may be a LightningModule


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
        folder = mlflow_store.artifact_root() / study
        location = folder.as_uri() if mlflow_store.is_local() else None
        # Without this tag the UI asks what kind of experiment it is.
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(study, location, kind)


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


@dataclass(frozen=True)
class Run:
    """An MLflow run, open or ended. Nested keys are joined with dots, and None is left out."""

    id: str

    def logger(self) -> "MLFlowLogger":
        """For a Lightning Trainer, so that the run's curves grow while it trains."""
        from chessworth.lab.run_logger import RunLogger

        return RunLogger(mlflow_store.tracking_uri(), self.id)

    @plain_store_errors()
    def log_params(self, params: Mapping[str, Any]) -> None:
        entries = [entities.Param(key, str(value)) for key, value in _flatten(params)]
        connect().log_batch(self.id, params=entries)

    def log_metrics(self, metrics: Mapping[str, Any], step: int = 0) -> None:
        self.log_curves({step: metrics})

    @plain_store_errors()
    def log_curves(self, steps: Mapping[int, Mapping[str, Any]]) -> None:
        """Metrics at many steps in one write, which is far faster than a write for each."""
        now = int(time.time() * 1000)
        entries = [
            entities.Metric(key, float(value), now, step)
            for step, metrics in steps.items()
            for key, value in _flatten(metrics)
        ]
        connect().log_batch(self.id, metrics=entries)

    @plain_store_errors()
    def set_tag(self, key: str, value: str) -> None:
        connect().set_tag(self.id, key, value)

    @plain_store_errors()
    def log_dataset(self, name: str, path: Path) -> None:
        source = json.dumps({"uri": path.as_posix()})
        dataset = entities.Dataset(name, file_hash(path), "local", source)
        connect().log_inputs(self.id, [entities.DatasetInput(dataset)])

    def log_file(self, path: Path, folder: str | None = None) -> None:
        connect().log_artifact(self.id, str(path), folder)

    def log_text(self, text: str, name: str) -> None:
        """An SVG, a page or any text as the artifact `name`.

        The UI's compare view sets equal names side by side, but does not look into folders.
        """
        connect().log_text(self.id, str(text), name)

    @plain_store_errors()
    def log_model(self, folder: Path, name: str, trained_in: "Run | None" = None) -> None:
        """Log a saved model as a pyfunc that takes FENs, and register it as `name`.

        The model carries the params and the `test_*` and `best_*` metrics of the run that it was
        `trained_in`, such as one seed's. That is this run by default.
        """
        client, source = connect(), (trained_in or self).id
        run = client.get_run(source)
        model_id = client.create_logged_model(
            run.info.experiment_id, name, source, params=run.data.params
        ).model_id
        uri = _log_pyfunc(folder, model_id)
        own = [
            entities.Metric(metric.key, metric.value, metric.timestamp, metric.step, model_id)
            for metric in run.data.to_proto().metrics
            if metric.key.startswith(("test_", "best_"))
        ]
        client.log_batch(source, metrics=own)
        for run_id in {self.id, source}:
            client.log_outputs(run_id, [entities.LoggedModelOutput(model_id, step=0)])
        with exclusive("mlflow"):
            if not client.search_registered_models(f"name = '{name}'"):
                client.create_registered_model(name)
            tags = {MODEL_HASH: folder_hash(folder)}
            client.create_model_version(name, uri, self.id, tags, model_id=model_id)


def _log_pyfunc(folder: Path, model_id: str) -> str:
    """With the package and the model's plug-ins, so that it loads anywhere. Returns its URI."""
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    # No input schema: a named column would refuse a list, and a nameless one is always the first.
    outputs = Schema([ColSpec("double", "score"), ColSpec("double", "pawns")])
    mlflow.set_tracking_uri(mlflow_store.tracking_uri())
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        data = shutil.copytree(folder, Path(scratch, "data", folder.name))
        plugins = json.loads((folder / "model.json").read_bytes())["config"].get("plugins", ())
        needs = _MODEL_NEEDS + (_PLUGIN_NEEDS if plugins else ())
        for plugin in plugins:
            if (copy := (data / plugin).resolve()).is_relative_to(data.resolve()):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(plugin, copy)
        (code := Path(scratch, "code", _PACKAGE.name)).mkdir(parents=True)
        for part in _PACKAGE.iterdir():
            if part.name != "template":  # an installed package's starter games
                (code / part.name).symlink_to(part)
        return mlflow.pyfunc.log_model(
            model_id=model_id,
            loader_module="chessworth.lab.pyfunc",
            data_path=str(data),
            code_paths=[str(code)],
            signature=ModelSignature(outputs=outputs),
            pip_requirements=[f"{name}=={version(name).split('+')[0]}" for name in needs],
        ).model_uri


@functools.cache
def _provenance(folder: Path) -> dict[str, str | None]:
    """Of the code as this process first found it in `folder`, the current one."""
    return {
        **DefaultRunContext().tags(),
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
    labels = dict(_flatten({**_provenance(Path.cwd()), **own, **(tags or {})}))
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
