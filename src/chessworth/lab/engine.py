"""The project's engine."""

import shutil
from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.settings import EngineSettings, find_stockfish
from chessworth.lab.params import section
from chessworth.lab.project import label_store


def find_program(path: Path) -> Path:
    """The program that `engine.path` stands for on this machine."""
    if path == Path("stockfish"):
        return find_stockfish()
    if found := path if path.is_file() else shutil.which(path):
        return Path(found).absolute()
    raise ChessworthError(
        f"params.yaml: engine.path is {path}, which does not exist. Write `stockfish` there, or "
        "the path of a UCI engine."
    )


def _open(settings: EngineSettings, nodes: int, store: Path | None) -> Engine:
    path = find_program(settings.path)
    try:
        usual = path.samefile(find_stockfish())
    except ChessworthError:
        usual = False
    # Given no path, each Dask worker finds its own Stockfish, wherever it is installed there.
    return Engine(None if usual else path, nodes=nodes, store=store, **settings.uci)


def check(settings: EngineSettings) -> dict[str, str]:
    """Try the engine, and say what stages depend on: its program, options, files and depth."""
    engine = _open(settings, 1000, None)
    depth = f"depth {settings.depth}\n" if settings.depth else ""
    return {"engine": f"{engine.engine}\n{engine.identity}\n{depth}"}


def project_engine(nodes: int) -> Engine:
    """The engine of params.yaml at a node limit, in front of the project's label store."""
    return _open(section("engine", EngineSettings), nodes, label_store())
