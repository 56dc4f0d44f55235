"""Where a project keeps things. Stages run in the project's root, so most paths are relative."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARAMS = Path("params.yaml")
DATA = Path("data")
MODELS = Path("models")
REPORTS = Path("reports")
METRICS = REPORTS / "metrics"
REPORT = REPORTS / "index.html"
SCORES = REPORTS / "scores"
CHECKED = DATA / "checked"
RESULTS = DATA / "results"
SECTIONS = DATA / "sections"
TABLES = DATA / "tables"


def home() -> Path:
    """The real project, also from the copy in which `dvc exp run --temp` or `--queue` works."""
    here = Path.cwd()
    for folder in here.parents:
        if folder.name == ".dvc":
            return folder.parent
    return here


def use_the_projects_code() -> None:
    """Start this stage again on the project's own src/chessworth, if it has one and this is not it.

    So a queued experiment runs the code as it was queued, whatever is installed.
    """
    package = Path("src/chessworth").resolve()
    if (package / "__main__.py").is_file() and not Path(__file__).resolve().is_relative_to(package):
        path = os.pathsep.join(filter(None, [str(package.parent), os.environ.get("PYTHONPATH")]))
        arguments = [sys.executable, "-P", "-m", "chessworth.stage", *sys.argv[1:]]
        os.execve(sys.executable, arguments, {**os.environ, "PYTHONPATH": path})


def state_folder() -> Path:
    """The stores that outlive stages. DVC deletes a stage's outputs, so these are not outputs."""
    folder = home() / ".chessworth"
    folder.mkdir(exist_ok=True)
    return folder


def label_store() -> Path:
    return state_folder() / "labels.sqlite"


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """Let one process of the project at a time into the block. A killed holder frees the lock."""
    with (state_folder() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
