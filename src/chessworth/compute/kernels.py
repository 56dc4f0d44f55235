"""The decorator for compiled functions."""

import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.dispatcher import Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

_BOARD = Path(__file__).parent.parent / "board"


@functools.cache
def _cache_folder(folder: Path, callees: frozenset[Path]) -> str:
    # Numba notices a change to a function's own file but not to the files of its callees, and
    # would go on running old code. So the cache is named after every file a kernel may call.
    files = {path for each in (_BOARD, folder, *callees) for path in each.glob("*.py")}
    sources = (path.read_bytes() for path in sorted(files))
    digest = hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text))
    return str(folder / "__pycache__" / f"numba-{digest.hexdigest()[:12]}")


@contextmanager
def cached_beside(function: Callable[..., Any]) -> Iterator[None]:
    """Within the block, Numba's decorators cache `function` in a folder that follows its code."""
    imported = (each for each in function.__globals__.values() if isinstance(each, Dispatcher))
    callees = frozenset(Path(inspect.getfile(each.py_func)).parent for each in imported)
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent, callees)
    try:
        yield
    finally:
        config.CACHE_DIR = usual


def kernel(function: Function) -> Function:
    """Compile with Numba on first use, without the GIL, and cache the result on disk.

    A kernel may call the kernels of its own folder, of `chessworth.board`, and of the folders from
    which its module imports kernels by name.
    """
    with cached_beside(function):
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
