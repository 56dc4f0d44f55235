import shlex
from pathlib import Path
from typing import Annotated

import typer

from chessworth.lab.options import Json
from chessworth.lab.output import print_json


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    as_json: Json = False,
) -> None:
    """Make a git and DVC project with the pipeline and the starter games.

    \b
    Example:
      chessworth init lab && cd lab && dvc repro
    """
    from chessworth.lab.template import init

    init(folder)
    if as_json:
        print_json({"project": folder.absolute()})
    else:
        print(f"The project is ready. Run it with: cd {shlex.quote(str(folder))} && dvc repro")
