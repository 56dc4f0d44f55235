"""Bring MLflow's model registry up to date with the saved models, which DVC shares."""

from dataclasses import dataclass
from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note, warn
from chessworth.lab.models import load_evaluator
from chessworth.lab.params import read_params
from chessworth.lab.project import MODELS
from chessworth.lab.provenance import folder_hash
from chessworth.lab.tracking import MODEL_HASH, connect, tracked_run


@dataclass(frozen=True)
class RegisteredModel:
    """`models:/NAME/VERSION` loads it, and so does `models:/NAME/latest`."""

    name: str
    version: int
    folder: Path
    added: bool
    """False if the registry had it already."""


def _latest(name: str) -> tuple[int, str | None]:
    """The newest version's number, and the hash of its saved model."""
    found = connect().search_model_versions(f"name = '{name}'", 1, ["version_number DESC"])
    return (int(found[0].version), found[0].tags.get(MODEL_HASH)) if found else (0, None)


def register_models() -> list[RegisteredModel]:
    """Register each model under models/STUDY/ARM that is not the latest version of STUDY-ARM.

    Use it in a project after `dvc pull`, `dvc checkout` or a move of the folder. A model that does
    not load is passed over with a warning.
    """
    read_params()
    folders = [path.parent for path in sorted(MODELS.glob("*/[!.]*/model.json"))]
    if not folders:
        raise ChessworthError(f"There are no models in {MODELS}/. Run `dvc pull` or `dvc repro`.")
    models = []
    for folder in folders:
        name = f"{folder.parent.name}-{folder.name}"
        try:
            if not name.replace("-", "_").isidentifier():
                raise ChessworthError("Name its folders with letters, digits, - and _ only.")
            load_evaluator(folder)
        except ChessworthError as error:
            warn(f"{folder} is not registered. {error}")
            continue
        if added := _latest(name)[1] != folder_hash(folder):
            note(f"Registering {name}.")
            with tracked_run("registered", name, params={"folder": folder}) as run:
                run.log_model(folder, name)
        models.append(RegisteredModel(name, _latest(name)[0], folder, added))
    return models
