"""Writes that leave either the whole new output or the old one.

An output grows in a hidden `.partial` file or folder, on which its writer holds a lock. So one with
no lock is a killed run's, and can be removed.
"""

import fcntl
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from chessworth.compute.errors import ChessworthError, advice

NEW, OLD, REPLACED = "new", "old", "replaced"
"""In the scratch of an output folder. OLD is renamed REPLACED once every old file is in it."""

_NAME = r"\.[^/]+\.[0-9a-f]{8}\.partial"


def final_name(text: str | Path) -> str:
    """A path in an output folder's scratch, or a message with one, as the user will find it."""
    return re.sub(rf"/{_NAME}/{NEW}\b|\.output\.[0-9a-f]{{8}}\.partial/{NEW}/", "", str(text))


def files_in(folder: Path) -> list[Path]:
    """All files below a folder, named from it."""
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())


def move(name: Path, source: Path, target: Path) -> None:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).rename(target / name)


def _remove(scratch: Path) -> None:
    """If it was stopped in the midst of a swap, first undo that swap or finish it."""
    if not scratch.is_dir():
        scratch.unlink(missing_ok=True)
        return
    whole = scratch / (NEW if (scratch / REPLACED).exists() else OLD)
    for name in files_in(whole):
        if not (scratch.parent / name).exists():
            move(name, whole, scratch.parent)
    shutil.rmtree(scratch, ignore_errors=True)


def remove_abandoned(folder: Path) -> None:
    """Clear away what killed runs left in a folder."""
    with suppress(OSError):
        for path in folder.glob(".*.partial"):
            if re.fullmatch(_NAME, path.name):
                with suppress(OSError):
                    handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                    try:
                        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        _remove(path)
                    finally:
                        os.close(handle)


@contextmanager
def _locked(folder: Path, name: str, is_folder: bool) -> Iterator[Path]:
    while True:
        scratch = folder / f".{name[:50]}.{uuid.uuid4().hex[:8]}.partial"
        scratch.mkdir() if is_folder else scratch.touch()
        try:
            handle = os.open(scratch, os.O_RDONLY)
        except FileNotFoundError:
            continue
        try:
            with suppress(OSError):  # where there are no locks, nothing counts as abandoned
                fcntl.flock(handle, fcntl.LOCK_EX)
            if scratch.exists():  # another run may have removed it before it was locked
                yield scratch
                return
        finally:
            with suppress(OSError):
                _remove(scratch)
            os.close(handle)


@contextmanager
def scratch_for(target: Path, folder: Path, is_folder: bool = False) -> Iterator[Path]:
    """Yield a scratch path in `folder`, gone afterwards. A failure to write names `target`."""
    started = False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        remove_abandoned(folder)
        with _locked(folder, "output" if target == folder else target.name, is_folder) as scratch:
            started = True
            yield scratch
    except OSError as error:
        ours = not started or any(
            scratch.name in str(name) for name in (error.filename, error.filename2)
        )
        if not ours and (error.filename or isinstance(error, ConnectionError)):
            raise
        raise ChessworthError(
            f"Cannot write {final_name(target)}: {error.strerror or error}. {advice(error)}; "
            "nothing was overwritten."
        ) from error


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
    """Strict JSON, also of dataclasses, paths and NumPy values. NaN and infinities become null."""
    import pydantic_core

    return pydantic_core.to_json(
        value, indent=indent, inf_nan_mode="null", fallback=lambda array: array.tolist()
    ).decode()


def write_json(path: Path, value: Any) -> None:
    write_text(path, to_json(value) + "\n")
