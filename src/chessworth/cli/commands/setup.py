import os
from pathlib import Path

from chessworth.cli.options import Json
from chessworth.cli.output import print_json


def command(as_json: Json = False) -> None:
    """Point this project's params.yaml at the Stockfish on this machine.

    A path there that exists is kept, unless CHESSWORTH_STOCKFISH names another.

    \b
    Example:
      CHESSWORTH_STOCKFISH=/opt/stockfish-17 chessworth setup
    """
    from chessworth.evaluators.locate import STOCKFISH, find_stockfish
    from chessworth.pipeline.params import read_params, update_params

    path = current = Path(str((read_params().get("engine") or {}).get("path")))
    if os.environ.get(STOCKFISH) or not current.is_file():
        path = find_stockfish()
    if path != current:
        update_params("engine", {"path": str(path)})
    if as_json:
        print_json({"engine": path})
    else:
        print(f"The engine is {path}.")
