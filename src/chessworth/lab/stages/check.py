"""Validate params.yaml, and record the code, the engine and the plug-ins that stages depend on.

It always runs, and first. Its files change only with what they describe.
"""

from pathlib import Path

from chessworth.compute.atomic import atomic_folder, write_text
from chessworth.compute.sources import code_files, fingerprint
from chessworth.lab.mlflow_store import check_store
from chessworth.lab.project import CHECKED
from chessworth.lab.registry import declared, load
from chessworth.lab.schema import check_params, check_paths


def stage_files(stage: str) -> set[Path]:
    """The package's files that a stage needs."""
    sections = declared("sections").values() if stage == "report" else ()
    return code_files([declared("stages")[stage], *sections])


def run() -> None:
    params = check_params()
    check_paths(params)
    if not check_store():
        from chessworth.lab.tracking import connect

        connect()
    texts = {f"code/{stage}": fingerprint(stage_files(stage)) for stage in declared("stages")}
    for name in declared("checks"):
        texts |= load("checks", name)(getattr(params, name)) or {}
    with atomic_folder(CHECKED) as folder:
        for path, text in texts.items():
            write_text(folder / path, text or "none\n")  # DVC warns of an empty file
