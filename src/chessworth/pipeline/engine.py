"""The project's engine. Its path is a param, so that DVC can depend on the program itself."""

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.locate import find_stockfish
from chessworth.evaluators.settings import EngineSettings
from chessworth.pipeline.params import section
from chessworth.pipeline.project import label_store


def project_engine(nodes: int) -> Engine:
    """The engine of params.yaml at a node limit, in front of the project's label store."""
    path = section("engine", EngineSettings).path
    if not path.is_file():
        raise ChessworthError(
            f"params.yaml: engine.path is {path}, which does not exist. Run `chessworth setup` to "
            "find Stockfish, or write its path there."
        )
    try:
        usual = path.samefile(find_stockfish())
    except ChessworthError:
        usual = False
    # Given no path, each Dask worker finds its own Stockfish, wherever it is installed there.
    return Engine(None if usual else path, nodes=nodes, store=label_store())
