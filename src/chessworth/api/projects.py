"""Make projects."""

from pathlib import Path

from chessworth.pipeline.template import make_project


def init(folder: str | Path) -> Path:
    """Make a project in a new or empty folder, ready for `dvc repro`, and return its path.

    Raises ChessworthError, having written nothing, if git or Stockfish is missing.
    """
    make_project(Path(folder))
    return Path(folder)
