"""What MLflow calls to load a registered model, in place of a pickle.

Each model carries this file as the module `chessworth_loader`, and a copy of the package. The copy
goes last on the path, so it serves only where chessworth is not installed, and never hides it.
"""

import sys
from pathlib import Path
from typing import Any


def _load_pyfunc(path: str) -> Any:
    sys.path.append(str(Path(path) / "package"))
    from chessworth.lab.models import FenModel

    return FenModel(Path(path) / "model")
