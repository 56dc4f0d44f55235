import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from chessworth.lab.options import Json
from chessworth.lab.output import print_json
from chessworth.lab.project import use_the_projects_code


def command(
    upgrade: Annotated[
        bool,
        typer.Option(
            "--upgrade", help="Take this version's dvc.yaml, and drop any copy of the source."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Find this project's engine, and add the keys that its params.yaml lacks.

    An engine.path that exists is kept, unless CHESSWORTH_STOCKFISH names another.

    \b
    Example:
      chessworth setup --upgrade && dvc repro
    """
    if not upgrade:
        use_the_projects_code()
    from chessworth.compute.progress import note
    from chessworth.evaluators.locate import STOCKFISH
    from chessworth.lab.engine import find_program
    from chessworth.lab.params import read_params, update_params
    from chessworth.lab.template import add_missing_params, upgrade_project

    path = current = str((read_params().get("engine") or {}).get("path"))
    if upgrade:
        upgrade_project()
    if added := add_missing_params():
        note(f"Added to params.yaml: {', '.join(added)}.")
    if os.environ.get(STOCKFISH) or not (Path(current).is_file() or shutil.which(current)):
        path = "stockfish"
    program = find_program(Path(path))
    if path != current:
        update_params("engine", {"path": path})
    if as_json:
        print_json({"engine": program, "added": added})
    else:
        print(f"The engine is {program}.")
