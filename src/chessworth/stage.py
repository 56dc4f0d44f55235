"""Run one DVC stage: python -m chessworth.stage NAME [ARGUMENT...]"""

import gc
import sys

from chessworth.compute.errors import ChessworthError, plain_errors
from chessworth.lab.project import use_the_projects_code
from chessworth.lab.registry import declared, load

if __name__ == "__main__":
    use_the_projects_code()
    # Importing torch and MLflow makes millions of lasting objects. Searching them for garbage, as
    # they come and again at exit, would cost each stage about four seconds.
    gc.set_threshold(200_000)
    with plain_errors():
        if not sys.argv[1:] or sys.argv[1] not in declared("stages"):
            raise ChessworthError(f"Name one of the stages: {', '.join(declared('stages'))}.")
        load("stages", sys.argv[1])(*sys.argv[2:])
    gc.freeze()
