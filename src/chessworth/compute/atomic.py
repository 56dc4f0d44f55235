"""Writes that leave either the whole new output or the old one."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from chessworth.compute.scratch import scratch_for


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield an empty scratch file that becomes `path` if the block ends without an error."""
    with scratch_for(path, path.parent) as scratch:
        yield scratch
        scratch.replace(path)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that replaces the folder `path`, and everything that was in it.

    This is for folders that the project owns. For a user's folder there is `output_folder`.
    """
    with scratch_for(path, path.parent, is_folder=True) as scratch:
        (new := scratch / "next").mkdir()
        yield new
        if path.exists():
            path.rename(scratch / "last")
        new.rename(path)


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
