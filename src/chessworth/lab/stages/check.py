"""Validate the project, and record the code, the engine and the plug-ins that stages depend on.

It always runs, and first. Its files change only with what they describe.
"""

from pathlib import Path

from chessworth.compute.atomic import atomic_folder, write_text
from chessworth.compute.progress import note
from chessworth.compute.sources import code_files, fingerprint
from chessworth.lab import mlflow_store
from chessworth.lab.project import CHECKED, MODELS, home
from chessworth.lab.registry import declared, load
from chessworth.lab.schema import check_params, check_paths
from chessworth.lab.template import require_current_pipeline
from chessworth.lab.tracking import connect

FIRST_RUN_MINUTES = "6 to 8"
"""With the shipped params, on two cores: by `make run`, and by `dvc repro` alone."""


def stage_files(stage: str) -> set[Path]:
    """The package's files that a stage needs."""
    sections = declared("sections").values() if stage == "report" else ()
    return code_files([declared("stages")[stage], *sections])


def _announce_first_run() -> None:
    watch = "run `chessworth ui` in another terminal, which prints a link as each study starts"
    if (home() / ".venv/bin/activate").is_file():
        watch = watch.replace("`chessworth", "`.venv/bin/chessworth")
    if mlflow_store.is_server():
        watch = "open the server that MLFLOW_TRACKING_URI names"
    note(
        f"\nWith the shipped params, a first run takes {FIRST_RUN_MINUTES} minutes on two "
        f"cores.\nTo watch it in MLflow, {watch}.\n"
    )


def run() -> None:
    require_current_pipeline()
    params = check_params()
    check_paths(params)
    mlflow_store.retire_lost_experiments(connect())
    texts = {f"code/{stage}": fingerprint(stage_files(stage)) for stage in declared("stages")}
    for name in declared("checks"):
        texts |= load("checks", name)(getattr(params, name)) or {}
    with atomic_folder(CHECKED) as folder:
        for path, text in texts.items():
            write_text(folder / path, text or "none\n")  # DVC warns of an empty file
    if not (home() / MODELS).exists():
        _announce_first_run()
