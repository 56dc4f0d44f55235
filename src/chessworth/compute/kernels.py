"""The decorator for compiled functions."""

import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from chessworth.compute.sources import imported_files, path_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_THIS_FILE = Path(__file__)


@functools.cache
def _inputs_digest(module: Path) -> str:
    """Of all that a module's kernels can call or read. The rest of `compute` holds neither."""
    files = {path for path in imported_files([module]) if path.parent != _THIS_FILE.parent}
    digests = sorted(map(path_digest, files | {_THIS_FILE}))
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:12]


@contextmanager
def cached_beside(function: Callable[..., Any]) -> Iterator[None]:
    """Within the block, Numba's decorators cache `function` under a name that follows its imports.

    Numba notices a change to a function's own file, but not to a callee or a constant from another,
    and would go on running old code. It names cache files after the function, so a digest in that
    name works in whichever folder it chooses: NUMBA_CACHE_DIR, `__pycache__` or the user's cache.
    """
    name = function.__qualname__
    function.__qualname__ = f"{name}_{_inputs_digest(Path(inspect.getfile(function)))}"
    try:
        yield
    finally:
        function.__qualname__ = name


def kernel(function: Function) -> Function:
    """Compile with Numba on first use, without the GIL, and cache the result on disk."""
    jit = functools.partial(numba.njit, nogil=True, error_model="numpy")
    try:
        with cached_beside(function):
            compiled = jit(cache=True)(function)
    except RuntimeError:  # Numba has found no folder that it can write
        compiled = jit(cache=False)(function)
    compiled.__qualname__ = function.__qualname__  # type: ignore[attr-defined]
    return cast(Function, compiled)
