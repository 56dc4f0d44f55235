"""Run one DVC stage: python src/stage.py NAME [ARGUMENT...]

Python puts this file's folder first on its path, so a stage imports the `chessworth` beside it.
That is how a queued experiment runs its own copy of the code and not the installed one.
"""

import gc
import importlib
import sys

from chessworth.compute.errors import plain_errors

if __name__ == "__main__":
    # Importing torch and MLflow makes millions of lasting objects. Searching them for garbage, as
    # they come and again at exit, would cost each stage about four seconds.
    gc.set_threshold(200_000)
    with plain_errors():
        importlib.import_module(f"chessworth.pipeline.stages.{sys.argv[1]}").run(*sys.argv[2:])
    gc.freeze()
