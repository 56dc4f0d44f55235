"""A command's outputs in a user's folder: none of the user's files is lost, and no half is left."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.compute.scratch import (
    NEW,
    OLD,
    REPLACED,
    files_in,
    final_name,
    move,
    remove_abandoned,
    scratch_for,
)

STAMPED = ""
"""The mark of pages and Parquet tables, which say themselves that chessworth wrote them."""

_GENERATOR = b'<meta name="generator" content="chessworth">'
_FIRST_RELEASE = (
    b'<link rel="icon" href="data:,"><title>',
    b"<style>:root { --ink: #1d232a; --soft:",
)


def is_ours(path: Path, mark: str = STAMPED) -> bool:
    """Whether chessworth wrote this file. `mark` opens a CSV file, or is near another's start."""
    with path.open("rb") as file:
        head = file.read(4096)
    if mark:
        return head.startswith(mark.encode()) if path.suffix == ".csv" else mark.encode() in head
    if head.startswith(b"PAR1"):
        import polars as pl

        damage = pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError
        with suppress(*damage), path.open("rb") as file:
            return "chessworth_format" in pl.read_parquet_metadata(file)
    return _GENERATOR in head or all(sign in head for sign in _FIRST_RELEASE)


def _check(out: Path, marks: Mapping[str, str], force: bool) -> None:
    foreign = []
    for name, mark in marks.items():
        path = out / name
        if blocking := [folder for folder in path.parents if folder.is_file()]:
            raise ChessworthError(f"{blocking[0]} is a file. Give a folder for the output.")
        if path.is_dir():
            raise ChessworthError(f"{path} is a folder. Move it, or choose another output folder.")
        if path.exists() and not (force or (path.is_file() and is_ours(path, mark))):
            foreign.append(str(path))
    if foreign:
        them = "it" if len(foreign) == 1 else "them"
        raise ChessworthError(
            f"chessworth did not write {' or '.join(foreign)}. Choose another folder, or give "
            f"--force to replace {them}."
        )


def _swap(scratch: Path, out: Path, old: list[Path], new: list[Path]) -> None:
    """All old files leave before any new one comes, so the two are never mixed."""
    try:
        (scratch / OLD).mkdir()
        for name in old:
            move(name, out, scratch / OLD)
        (scratch / OLD).rename(scratch / REPLACED)
        for name in new:
            move(name, scratch / NEW, out)
    except BaseException:
        if (scratch / REPLACED).exists():
            for name in new:
                if not (scratch / NEW / name).exists():
                    (out / name).rename(scratch / NEW / name)
            (scratch / REPLACED).rename(scratch / OLD)  # which goes back as the scratch is removed
        raise


@contextmanager
def output_folder(
    out: str | Path, marks: Mapping[str, str], *, force: bool = False
) -> Iterator[Path]:
    """Yield a scratch folder. If the block ends well, all its files move into `out` together.

    `marks` names each file that may be written, with what tells an earlier one of ours (see
    `is_ours`). Any other file of that name is refused at once, unless `force`. An earlier output
    that is not written again is removed, and everything else in `out` stays.
    """
    out = Path(out).expanduser()
    folders = {out, *(folder for name in marks for folder in (out / name).parents)}
    made = sorted((folder for folder in folders if not folder.exists()), reverse=True)
    for folder in {out, *((out / name).parent for name in marks)}:
        remove_abandoned(folder)
    _check(out, marks, force)
    try:
        with scratch_for(out, out, is_folder=True) as scratch:
            (scratch / NEW).mkdir()
            yield scratch / NEW
            new = files_in(scratch / NEW)
            written = {str(name): marks.get(str(name), STAMPED) for name in new}
            _check(out, written, force)
            stale = [
                n for n, mark in marks.items() if (out / n).is_file() and is_ours(out / n, mark)
            ]
            old = [Path(name) for name in {*written, *stale} if os.path.lexists(out / name)]
            _swap(scratch, out, sorted(old), new)
    except ChessworthError as error:
        error.args = (final_name(str(error)),)
        raise
    finally:
        for folder in made:
            with suppress(OSError):  # only if it is still empty
                folder.rmdir()
