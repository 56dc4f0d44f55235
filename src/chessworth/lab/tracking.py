"""Log runs to MLflow: an experiment per study, and the same provenance on every run."""

import functools
import json
import os
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from chessworth.lab import mlflow_store
from chessworth.lab.project import exclusive
from chessworth.lab.provenance import file_hash, git_commit

for _name, _value in mlflow_store.QUIET.items():
    os.environ.setdefault(_name, _value)

import mlflow  # noqa: E402
from mlflow import entities  # noqa: E402

_PACKAGE = Path(__file__).parent.parent
_MODEL_NEEDS = ("chess", "numba", "numpy", "pandas", "polars", "pydantic", "rich", "scipy", "torch")


@functools.cache
def connect() -> mlflow.MlflowClient:
    """Open the store. Call this before long work, so that a server that is down stops it early."""
    mlflow_store.check_server()
    uri = mlflow_store.server_uri() or mlflow_store.local_uri()
    with exclusive("mlflow"):  # two processes that build a new store's tables at once both fail
        mlflow_store.follow_move()
        mlflow.set_tracking_uri(uri)
        client = mlflow.MlflowClient(uri)
        client.search_experiments(max_results=1)
    return client


def experiment_id(study: str) -> str:
    client = connect()
    with exclusive("mlflow"):
        if experiment := client.get_experiment_by_name(study):
            if experiment.lifecycle_stage == "deleted":  # its name stays taken
                client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id
        folder = mlflow_store.artifact_root() / study
        location = None if mlflow_store.server_uri() else folder.as_uri()
        # Without this tag the UI asks what kind of experiment it is.
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(study, location, kind)


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


class Run:
    """An open MLflow run. Nested keys are joined with dots, and None is left out."""

    def __init__(self, run_id: str) -> None:
        self.id = run_id
        self._client = connect()

    def log_params(self, params: Mapping[str, Any]) -> None:
        entries = [entities.Param(key, str(value)) for key, value in _flatten(params)]
        self._client.log_batch(self.id, params=entries)

    def log_metrics(self, metrics: Mapping[str, Any], step: int = 0) -> None:
        self.log_curves({step: metrics})

    def log_curves(self, steps: Mapping[int, Mapping[str, Any]]) -> None:
        """Metrics at many steps in one write, which is far faster than a write for each."""
        now = int(time.time() * 1000)
        entries = [
            entities.Metric(key, float(value), now, step)
            for step, metrics in steps.items()
            for key, value in _flatten(metrics)
        ]
        self._client.log_batch(self.id, metrics=entries)

    def set_tag(self, key: str, value: str) -> None:
        self._client.set_tag(self.id, key, value)

    def log_dataset(self, name: str, path: Path) -> None:
        source = json.dumps({"uri": path.as_posix()})
        dataset = entities.Dataset(name, file_hash(path), "local", source)
        self._client.log_inputs(self.id, [entities.DatasetInput(dataset)])

    def log_file(self, path: Path, folder: str | None = None) -> None:
        self._client.log_artifact(self.id, str(path), folder)

    def log_text(self, text: str, name: str) -> None:
        """An SVG, a page or any text as the artifact `name`.

        The UI's compare view sets equal names side by side, but does not look into folders.
        """
        self._client.log_text(self.id, str(text), name)

    def log_model(self, folder: Path, registered_name: str) -> None:
        """Log and register a saved model, with the code it needs, as a pyfunc that takes FENs."""
        from mlflow.models import ModelSignature
        from mlflow.types import ColSpec, Schema

        signature = ModelSignature(
            Schema([ColSpec("string")]),
            Schema([ColSpec("double", "score"), ColSpec("double", "pawns")]),
        )
        with warnings.catch_warnings(action="ignore"):
            model = mlflow.pyfunc.log_model(
                name=registered_name,
                loader_module="chessworth.lab.pyfunc",
                data_path=str(folder),
                code_paths=[str(_PACKAGE)],
                signature=signature,
                pip_requirements=[
                    f"{name}=={version(name).split('+')[0]}" for name in _MODEL_NEEDS
                ],
            )
        with exclusive("mlflow"):
            if not self._client.search_registered_models(f"name = '{registered_name}'"):
                self._client.create_registered_model(registered_name)
            self._client.create_model_version(
                registered_name, model.model_uri, self.id, model_id=model.model_id
            )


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
    provenance = {
        "mlflow.source.git.commit": git_commit(),
        "mlflow.parentRunId": parent,
        "dvc.experiment": os.environ.get("DVC_EXP_NAME", "workspace"),
        "dvc.stage": os.environ.get("DVC_STAGE"),
    }
    experiment = experiment_id(study)
    mlflow.set_experiment(experiment_id=experiment)
    active = mlflow.start_run(
        run_id=resume,
        experiment_id=experiment,
        run_name=name,
        nested=mlflow.active_run() is not None,
        tags=dict(_flatten({**provenance, **(tags or {})})),
    )
    status = "FAILED"
    try:
        run = Run(active.info.run_id)
        run.log_params(params or {})
        for label, path in (datasets or {}).items():
            run.log_dataset(label, path)
        yield run
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    finally:
        mlflow.end_run(status)
