"""Writes that leave either the whole new output or the old one."""

import json
import math
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from chessworth.compute.errors import ChessworthError


def _sibling(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block ends without an error."""
    scratch = _sibling(path)
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename not in (None, str(scratch)):
            raise
        raise ChessworthError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose "
            "another path; nothing was overwritten."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that replaces the folder `path`, and everything that was in it.

    This is for folders that the project owns. In a user's folder, write file by file.
    """
    scratch, old = _sibling(path), _sibling(path)
    scratch.mkdir()
    try:
        yield scratch
        if path.exists():
            path.rename(old)
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def to_json(value: Any, indent: int | None = 2) -> str:
    """Strict JSON: NumPy values become plain ones, and NaN and infinities become null."""

    def plain(item: Any) -> Any:
        if hasattr(item, "tolist"):
            item = item.tolist()
        if isinstance(item, dict):
            return {key: plain(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [plain(inner) for inner in item]
        if isinstance(item, float) and not math.isfinite(item):
            return None
        return str(item) if isinstance(item, Path) else item

    return json.dumps(plain(value), indent=indent, ensure_ascii=False, allow_nan=False)


def write_json(path: Path, value: Any) -> None:
    write_text(path, to_json(value) + "\n")
