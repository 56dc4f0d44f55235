"""Log saved models to MLflow, and keep its registry true to the project's models/ folder.

`models:/STUDY-ARM/latest` is always the model in models/STUDY/ARM, linked to the run that trained
it. A queued or --temp experiment logs its models, and registers none.
"""

import json
import shutil
import tempfile
import warnings
from dataclasses import dataclass
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from chessworth.compute.atomic import write_json
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note, warn
from chessworth.compute.sources import PACKAGE, code_files, library_versions
from chessworth.lab import mlflow_store
from chessworth.lab.models import load_evaluator
from chessworth.lab.params import read_params
from chessworth.lab.project import DATA, MODELS, exclusive, home
from chessworth.lab.provenance import data_hash
from chessworth.lab.registry import declared
from chessworth.lab.tracking import Run, connect, plain_store_errors, tracked_run
from chessworth.learning.plugins import project_root

MODEL_HASH = "chessworth.model"
"""The tag of a logged model or a registered version that identifies its saved model."""
REGISTERED = DATA / "registered.json"
"""The stage `register`'s output. It changes with the registry, so DVC knows when to run again."""

_NOT_FOR_MODELS = ("dvc", "igraph", "mlflow", "onnx", "optuna", "plotly")
"""How the names begin of the package's libraries that no model needs. MLflow adds itself."""


@dataclass(frozen=True)
class RegisteredModel:
    """`models:/NAME/VERSION` loads it, and so does `models:/NAME/latest`."""

    name: str
    version: int
    folder: Path
    added: bool
    """False if it was the latest version already."""


def registered_name(folder: Path) -> str:
    """STUDY-ARM for models/STUDY/ARM."""
    return "-".join(folder.relative_to(MODELS).parts)


def _requirements(plugins: list[Path]) -> list[str]:
    """The package's own libraries and those that the plug-ins import, as they are installed."""
    # A plug-in may subclass one of the package's LightningModules.
    left_out = _NOT_FOR_MODELS if plugins else (*_NOT_FOR_MODELS, "pytorch-lightning")
    versions = library_versions(plugins)
    for needed in map(Requirement, requires("chessworth") or ()):
        applies = needed.marker is None or needed.marker.evaluate({"extra": ""})
        if applies and not needed.name.startswith(left_out):
            versions[needed.name] = version(needed.name).partition("+")[0]
    return [f"{name}=={number}" for name, number in sorted(versions.items())]


def _source_files(study: str, has_plugins: bool) -> set[Path]:
    """What loading a model imports. A plug-in may use any of the public names besides."""
    modules = ["chessworth.lab.models", declared("models")[study]]
    if has_plugins:
        modules += declared("public").values()
    return code_files(modules) | set(PACKAGE.rglob("__init__.py"))


def _log_pyfunc(folder: Path, model_id: str) -> None:
    """With the code and the plug-ins that it needs, so that it loads anywhere."""
    import mlflow
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    # No input schema: a named column would refuse a list, and a nameless one is always the first.
    outputs = Schema([ColSpec("double", "score"), ColSpec("double", "pawns")])
    mlflow.set_tracking_uri(mlflow_store.tracking_uri())
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        data = Path(scratch, "data")
        model = shutil.copytree(folder, data / "model")
        header = json.loads((folder / "model.json").read_bytes())
        plugins = header["config"].get("plugins", ())
        for plugin in plugins:
            copy = (model / plugin).resolve()
            if copy.is_relative_to(model.resolve()) and not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(project_root() / plugin, copy)
        for source in _source_files(header["study"], bool(plugins)):
            link = data / "package" / source.relative_to(PACKAGE.parent)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
        loader = Path(scratch, "chessworth_loader.py")
        shutil.copyfile(PACKAGE / "lab" / "mlflow_loader.py", loader)
        mlflow.pyfunc.log_model(
            model_id=model_id,
            loader_module=loader.stem,
            data_path=str(data),
            code_paths=[str(loader)],
            signature=ModelSignature(outputs=outputs),
            pip_requirements=_requirements([model / plugin for plugin in plugins]),
        )


@plain_store_errors()
def log_model(folder: Path, name: str, run: Run, trained_in: Run | None = None) -> Any:
    """Log a saved model as a pyfunc that takes FENs, and return MLflow's LoggedModel.

    It carries the params and scores of the run that it was `trained_in`, such as one seed's. That
    is `run` by default.
    """
    from mlflow.entities import LoggedModelOutput, Metric

    client = connect()
    source = client.get_run((trained_in or run).id)
    model = client.create_logged_model(
        source.info.experiment_id,
        name,
        source.info.run_id,
        tags={MODEL_HASH: data_hash(folder)},
        params=source.data.params,
    )
    _log_pyfunc(folder, model.model_id)
    scores = [
        Metric(metric.key, metric.value, metric.timestamp, metric.step, model.model_id)
        for metric in source.data.to_proto().metrics
        if metric.key.startswith(("test_", "best_"))
    ]
    client.log_batch(source.info.run_id, metrics=scores)
    for run_id in {run.id, source.info.run_id}:
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
    return model


def logged_model(folder: Path, name: str) -> Any:
    """The LoggedModel with this very saved model. One that the store lacks is logged now."""
    client = connect()
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    wanted = f"tags.`{MODEL_HASH}` = '{data_hash(folder)}' AND status = 'READY'"
    if experiments and (found := client.search_logged_models(experiments, wanted, max_results=1)):
        return found[0]
    with tracked_run("registered", name, params={"folder": folder}) as run:
        return log_model(folder, name, run)


@plain_store_errors()
def add_version(name: str, model: Any, description: str = "", **tags: str) -> int:
    """Register a LoggedModel as the next version of `name`."""
    import mlflow

    client = connect()
    mlflow.set_tracking_uri(mlflow_store.tracking_uri())  # where the registry looks the model up
    with exclusive("mlflow"):
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        added = client.create_model_version(
            name,
            model.model_uri,
            model.source_run_id,
            tags={MODEL_HASH: model.tags[MODEL_HASH], **tags},
            description=description or None,
            model_id=model.model_id,
        )
    return int(added.version)


def _in_a_temporary_copy() -> bool:
    return home() != Path.cwd()


def publish_model(folder: Path, run: Run, trained_in: Run | None = None) -> None:
    """Log a model that a stage has just saved under models/, and make it the latest version."""
    name = registered_name(folder)
    model = log_model(folder, name, run, trained_in)
    if not _in_a_temporary_copy():
        add_version(name, model)
        REGISTERED.unlink(missing_ok=True)


def _latest(name: str) -> tuple[int, str | None]:
    """The newest version's number, and the hash of its saved model."""
    found = connect().search_model_versions(f"name = '{name}'", 1, ["version_number DESC"])
    return (int(found[0].version), found[0].tags.get(MODEL_HASH)) if found else (0, None)


def _saved_models() -> list[Path]:
    headers = [*MODELS.glob("[!.]*/model.json"), *MODELS.glob("*/[!.]*/model.json")]
    return sorted(header.parent for header in headers)


def _register(folder: Path) -> RegisteredModel:
    name = registered_name(folder)
    if not name.replace("-", "_").isidentifier():
        raise ChessworthError("Name its folders with letters, digits, - and _ only.")
    number, latest = _latest(name)
    if latest == data_hash(folder):
        return RegisteredModel(name, number, folder, added=False)
    load_evaluator(folder)
    note(f"Registering {name}.")
    return RegisteredModel(name, add_version(name, logged_model(folder, name)), folder, added=True)


def register_models() -> list[RegisteredModel]:
    """Register each model under models/STUDY/ARM that is not the latest version of STUDY-ARM.

    `dvc repro` ends with this. Call it after `dvc pull`, `dvc checkout` or a move of the folder. A
    model that does not load is passed over with a warning.
    """
    read_params()
    if not (folders := _saved_models()):
        raise ChessworthError(f"There are no models in {MODELS}/. Run `dvc pull` or `dvc repro`.")
    models = []
    for folder in folders:
        try:
            models.append(_register(folder))
        except ChessworthError as error:
            warn(f"{folder} is not registered. {error}")
    write_json(REGISTERED, {registered_name(folder): data_hash(folder) for folder in folders})
    return models


def run() -> None:
    """The last stage. DVC may restore a model from its run cache without running its stage."""
    if _in_a_temporary_copy():
        write_json(REGISTERED, {})
    else:
        register_models()
