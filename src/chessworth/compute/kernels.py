"""The decorator for compiled functions."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_BOARD = Path(__file__).parent.parent / "board"


@functools.cache
def _cache_folder(folder: Path) -> str:
    # Numba notices a change to a function's own file but not to the files of its callees, and
    # would go on running old code. So the cache is named after every file a kernel may call.
    sources = (path.read_bytes() for path in sorted({*_BOARD.glob("*.py"), *folder.glob("*.py")}))
    digest = hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text))
    return str(folder / "__pycache__" / f"numba-{digest.hexdigest()[:12]}")


def kernel(function: Function) -> Function:
    """Compile with Numba on first use, without the GIL, and cache the result on disk.

    A kernel may call the kernels of its own folder and of `chessworth.board`.
    """
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        config.CACHE_DIR = usual
