"""Where a command's `--out` leads. Only a file that is as chessworth left it is ever replaced.

The digest of each file written is recorded: in a hidden file inside an output folder, so that the
folder can be moved or shared, and in the user's cache for a lone file.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from chessworth.compute.atomic import (
    NEW,
    OLD,
    REPLACED,
    files_in,
    final_name,
    move,
    remove_abandoned,
    scratch_for,
    write_json,
)
from chessworth.compute.bundled import user_folder
from chessworth.compute.errors import ChessworthError

RECORD = ".chessworth-outputs.json"
FORMAT_VERSION = 1


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_record(path: Path) -> dict[str, str]:
    """Digests by name. With no readable record, every file counts as the user's."""
    try:
        return dict(json.loads(path.read_bytes())["sha256"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _write_record(path: Path, digests: Mapping[str, str]) -> None:
    write_json(path, {"format": FORMAT_VERSION, "sha256": dict(sorted(digests.items()))})


def _is_untouched(path: Path, digest: str | None) -> bool:
    """Whether nothing is lost with this file: it is as chessworth left it, or empty."""
    if not path.is_file():
        return False
    return path.stat().st_size == 0 or (digest is not None and _digest(path) == digest)


def _check(folder: Path, names: Iterable[str], record: Mapping[str, str], force: bool) -> None:
    """Raise a ChessworthError unless files of these names may be written in the folder."""
    at_risk = []
    for name in names:
        path = folder / name
        if blocking := [parent for parent in path.parents if parent.is_file()]:
            raise ChessworthError(f"{blocking[0]} is a file. Give a folder for the output.")
        if path.is_dir():
            raise ChessworthError(f"{path} is a folder. Move it, or choose another --out.")
        if path.exists() and not path.is_file():
            raise ChessworthError(f"{path} is no ordinary file. Choose another --out.")
        if path.exists() and not force and not _is_untouched(path, record.get(name)):
            has_changed = "has changed since chessworth wrote it"
            reason = has_changed if name in record else "is not known as chessworth's own output"
            at_risk.append(f"{path} {reason}")
    if at_risk:
        them = "it" if len(at_risk) == 1 else "them"
        raise ChessworthError(
            f"{'; '.join(at_risk)}. Choose another --out, or give --force to replace {them}."
        )


def _matching(folder: Path, patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        yield from (path.relative_to(folder).as_posix() for path in folder.glob(pattern))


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
def _staging(target: Path, folder: Path) -> Iterator[Path]:
    """A scratch folder with an empty NEW. A failure names final paths, and leaves no new folder."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        with scratch_for(target, folder, is_folder=True) as scratch:
            (scratch / NEW).mkdir()
            yield scratch
    except ChessworthError as error:
        error.args = (final_name(str(error)),)
        raise
    finally:
        for path in missing:
            with suppress(OSError):  # only if it is still empty
                path.rmdir()


@contextmanager
def output_folder(out: str | Path, names: Iterable[str], *, force: bool = False) -> Iterator[Path]:
    """Yield a scratch folder. If the block ends well, all its files move into `out` together.

    `names` are the files that may be written, or patterns such as "train-*.npy". One that is there
    already, and is not as chessworth left it, is refused at once, unless `force`. An untouched
    earlier output that is not written again is removed, and everything else in `out` stays.
    """
    out, names = Path(out).expanduser(), list(names)
    for folder in {out, *((out / name).parent for name in names)}:
        remove_abandoned(folder)
    names = sorted({*names, *_matching(out, names)})
    _check(out, names, _read_record(out / RECORD), force)
    with _staging(out, out) as scratch:
        yield scratch / NEW
        written = {
            name.as_posix(): _digest(scratch / NEW / name)
            for name in files_in(scratch / NEW)
            if name.name != RECORD
        }
        record = _read_record(out / RECORD)
        _check(out, written, record, force)  # the user may have saved an edit meanwhile
        outdated = {name for name in names if name in record and name not in written}
        outdated = {name for name in outdated if _is_untouched(out / name, record[name])}
        kept = {name: digest for name, digest in record.items() if name not in outdated}
        _write_record(scratch / NEW / RECORD, kept | written)
        new = files_in(scratch / NEW)
        leaving = {*new, *map(Path, outdated)}
        _swap(scratch, out, sorted(name for name in leaving if os.path.lexists(out / name)), new)


@contextmanager
def output_file(
    out: str | Path | None, suffixes: Collection[str] = (), *, force: bool = False
) -> Iterator[Path | None]:
    """Yield a scratch path with the name of `out`, which becomes `out` if the block ends well.

    Enter it before the work. It refuses a name that ends in none of `suffixes`, if any are given,
    and, unless `force`, a file that is not as chessworth left it. For None it yields None.
    """
    if out is None:
        yield None
        return
    path = Path(out).expanduser()
    if path.is_dir():
        raise ChessworthError(f"{path} is a folder. Give the name of a file.")
    if suffixes and path.suffix.lower() not in suffixes:
        *others, last = suffixes
        endings = f"{', '.join(others)} or {last}" if others else last
        raise ChessworthError(f"Cannot write {path}. Name a file ending in {endings}.")
    place = hashlib.sha256(os.fsencode(path.parent.resolve() / path.name)).hexdigest()
    record = user_folder() / "outputs" / f"{place[:32]}.json"
    _check(path.parent, [path.name], _read_record(record), force)
    with _staging(path, path.parent) as scratch:
        new = scratch / NEW / path.name
        yield new
        _check(path.parent, [path.name], _read_record(record), force)
        digest = _digest(new)
        new.replace(path)
    with suppress(ChessworthError):  # with a read-only cache, the next run asks for --force
        _write_record(record, {path.name: digest})
