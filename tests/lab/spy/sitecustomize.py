"""On a stage's PYTHONPATH, this lists the package's files that the stage has imported."""

import atexit
import os
import sys


@atexit.register
def _record():
    if sys.argv[0].endswith("chessworth/stage.py"):
        names = (name for name in list(sys.modules) if name.startswith("chessworth."))
        with open(os.environ["IMPORTS_LOG"], "a") as log:  # noqa: PTH123
            log.writelines(f"{sys.argv[1]} {sys.modules[name].__file__}\n" for name in names)
