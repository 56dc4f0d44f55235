"""Find the saved model that a user names: a folder, FOLDER@REVISION, or an MLflow URI."""

import atexit
import functools
import shutil
import tempfile
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chessworth.compute.errors import ChessworthError
from chessworth.learning.plugins import rooted_at

REGISTRY = "models:/"


@dataclass(frozen=True)
class LocatedModel:
    name: str
    """As the user wrote it."""
    folder: Path
    plugins_root: Path | None = None
    """The folder whose plugins/ it was trained with; None for the current project."""

    def plugins(self) -> AbstractContextManager[None]:
        """Within the block, plug-ins are the model's own."""
        return rooted_at(self.plugins_root) if self.plugins_root else nullcontext()


def names_a_model(reference: str | Path) -> bool:
    """Whether this is meant as a saved model, and not as a table or an engine."""
    text = str(reference)
    folder, at, _ = text.partition("@")
    at_a_revision = bool(at) and Path(folder).parts[:1] == ("models",)
    return text.startswith(REGISTRY) or at_a_revision or (Path(text) / "model.json").is_file()


@functools.cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="chessworth-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def registered_version(uri: str) -> Any:
    """MLflow's ModelVersion for models:/NAME/VERSION, models:/NAME/latest or models:/NAME@ALIAS."""
    from chessworth.lab.tracking import connect

    client = connect()
    from mlflow.exceptions import MlflowException

    name, at, alias = uri.removeprefix(REGISTRY).partition("@")
    name, _, version = name.partition("/")
    known = sorted(model.name for model in client.search_registered_models(max_results=1000))
    if name not in known:
        choices = f"Choose from {', '.join(known)}." if known else "Run `dvc repro` first."
        raise ChessworthError(f"The registry has no model {name!r}. {choices}")
    (latest,) = client.search_model_versions(f"name = '{name}'", 1, ["version_number DESC"])
    if version == "latest":
        return latest
    try:
        if at:
            return client.get_model_version_by_alias(name, alias)
        return client.get_model_version(name, version)
    except MlflowException:
        raise ChessworthError(
            f"The registry has no {uri}. The latest is {REGISTRY}{name}/{latest.version}."
        ) from None


def _from_registry(uri: str, scratch: Path) -> LocatedModel:
    from chessworth.lab.mlflow_store import tracking_uri

    source = registered_version(uri).source
    import mlflow

    mlflow.set_tracking_uri(tracking_uri())
    try:
        logged = Path(mlflow.artifacts.download_artifacts(source, dst_path=str(scratch)))
        folder = min(logged.glob("data/**/model.json"), key=lambda path: len(path.parts)).parent
    except (mlflow.exceptions.MlflowException, OSError, ValueError):
        raise ChessworthError(
            f"The files of {uri} are gone, or are no model of chessworth's. Name another version."
        ) from None
    return LocatedModel(uri, folder, folder)


def _at_revision(reference: str, scratch: Path) -> LocatedModel:
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException

    path, _, revision = reference.partition("@")
    path = Path(path).as_posix()
    folder = scratch / "model"
    try:
        files = DVCFileSystem(".", rev=revision)
        if not files.exists(f"/{path}/model.json"):
            raise ChessworthError(
                f"There is no model {path} at {revision}. After the @, name an experiment from "
                "`dvc exp list`, or a git revision whose dvc.lock was committed after `dvc repro`."
            )
        files.get(f"/{path}", str(folder), recursive=True)
        if files.exists("/plugins"):
            files.get("/plugins", str(scratch / "plugins"), recursive=True)
    except DvcException as error:
        raise ChessworthError(
            f"Cannot read {reference}: {str(error).splitlines()[0].rstrip('.')}. After the @, name "
            "a git revision, or an experiment from `dvc exp list`."
        ) from None
    except OSError:
        raise ChessworthError(
            f"DVC's cache lacks the files of {reference}. Fetch them with `dvc fetch -A`."
        ) from None
    return LocatedModel(reference, folder, scratch)


def locate(reference: str | Path) -> LocatedModel:
    """What is no folder already is copied to one, which lasts as long as this process."""
    name = str(reference)
    folder = Path(name).expanduser()
    if (folder / "model.json").is_file() or (folder.is_dir() and folder.parts[:1] == ("models",)):
        return LocatedModel(name, folder)
    if name.startswith(REGISTRY):
        return _from_registry(name, Path(tempfile.mkdtemp(dir=_scratch())))
    if "@" in name:
        return _at_revision(name, Path(tempfile.mkdtemp(dir=_scratch())))
    trained = sorted(str(path.parent) for path in Path("models").glob("*/*/model.json"))
    choices = f" This project has {', '.join(trained)}." if trained else ""
    raise ChessworthError(
        f"There is no saved model {name}. Name a folder, FOLDER@REVISION or models:/NAME/VERSION."
        + choices
    )
