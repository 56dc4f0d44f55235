"""Digests of the package's own source files, to tell whether two machines run the same code."""

import functools
import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def _on_disk() -> dict[str, str]:
    paths = (path for path in _PACKAGE.rglob("[!.]*.py") if path.with_name("__init__.py").exists())
    return {
        path.relative_to(_PACKAGE).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        for path in paths
    }


LOADED = _on_disk()
"""As they were when this process first needed them. A worker keeps what it has imported."""


@functools.lru_cache(maxsize=8)
def _during(run: str) -> dict[str, str]:
    return _on_disk()


def differences(wanted: dict[str, str], run: str) -> list[str]:
    """The files that differ here, as loaded or on the disk, which is read once for each `run`."""
    changed = (wanted.items() ^ LOADED.items()) | (wanted.items() ^ _during(run).items())
    return sorted({name for name, _ in changed})
