"""Validate params.yaml, and record the code, the engine and the plug-ins that stages depend on.

It always runs, and first. Its files change only with what they describe.
"""

from chessworth.compute.atomic import atomic_folder, write_text
from chessworth.lab.code import digests, stage_files
from chessworth.lab.mlflow_store import check_store
from chessworth.lab.project import CHECKED
from chessworth.lab.registry import declared, load
from chessworth.lab.schema import check_params, check_paths


def run() -> None:
    params = check_params()
    check_paths(params)
    if not check_store():
        from chessworth.lab.tracking import connect

        connect()
    texts = {f"code/{stage}": digests(stage_files(stage)) for stage in declared("stages")}
    for name in declared("checks"):
        texts |= load("checks", name)(getattr(params, name)) or {}
    with atomic_folder(CHECKED) as folder:
        for path, text in texts.items():
            write_text(folder / path, text or "none\n")  # DVC warns of an empty file
