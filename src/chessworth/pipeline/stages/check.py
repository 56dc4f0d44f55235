"""Validate all of params.yaml. Every other stage comes after this one."""

from chessworth.compute.atomic import write_text
from chessworth.pipeline.mlflow_store import check_server
from chessworth.pipeline.project import DATA
from chessworth.pipeline.schema import check_params


def run() -> None:
    check_params().check_paths()
    check_server()
    # Always the same text, so that only the stages whose own params changed go stale.
    write_text(DATA / "checked", "params.yaml is valid.\n")
