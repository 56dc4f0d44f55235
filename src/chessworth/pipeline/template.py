"""Make a new project from the files of this one."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.locate import find_stockfish
from chessworth.pipeline.params import update_params
from chessworth.pipeline.project import PARAMS

PACKAGE = Path(__file__).parent.parent
FILES = (
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitignore",
    "data/starter",
    "dvc.yaml",
    "params.yaml",
    "src/stage.py",
)
"""A wheel holds these under chessworth/template (see pyproject.toml); a checkout, at its root."""


def _git(folder: Path, *arguments: str, check: bool = True) -> str:
    result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    if check and result.returncode:
        raise ChessworthError(f"git failed in {folder}: {result.stderr.strip()}")
    return result.stdout.strip()


def make_project(folder: Path) -> None:
    """Create a git and DVC project in a new or empty folder.

    It gets its own copy of the source, so that DVC sees changes to the code, an experiment can
    change it, and an upgrade of the installed package does not alter earlier results.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ChessworthError(f"{folder} is not an empty folder. Choose a new name.")
    if not shutil.which("git"):
        raise ChessworthError("git is not installed, and DVC needs it. Install it and try again.")
    engine = find_stockfish()
    root = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent.parent
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder if folder.exists() else folder.parent) as temporary:
        scratch = Path(temporary)
        for name in FILES:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (root / name).is_dir() else shutil.copy)(
                root / name, scratch / name
            )
        unwanted = shutil.ignore_patterns("__pycache__", "template")
        shutil.copytree(PACKAGE, scratch / "src" / "chessworth", ignore=unwanted)
        update_params("engine", {"path": str(engine)}, scratch / PARAMS)

        # `dvc exp run` needs a first commit, also from someone who has not told git their name.
        _git(scratch, "init", "--quiet")
        _git(scratch, "add", ".")
        author = []
        for key, stand_in in (("user.name", "chessworth"), ("user.email", "chessworth@localhost")):
            if not _git(scratch, "config", key, check=False):
                author += ["-c", f"{key}={stand_in}"]
        _git(scratch, *author, "commit", "--quiet", "--message", "Start a chessworth project")

        # Entry by entry, because the folder may be the one that the user's shell is in.
        folder.mkdir(exist_ok=True)
        for entry in list(scratch.iterdir()):
            entry.rename(folder / entry.name)
