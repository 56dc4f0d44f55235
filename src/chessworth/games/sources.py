"""Which files a user means by a file, a folder or a pattern."""

import glob
from collections.abc import Iterable, Sequence
from pathlib import Path

from chessworth.compute.errors import ChessworthError

_PACKED = (".zst", ".gz", ".bz2", ".xz")


def _is_pgn(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith((".pgn", ".zip", *(f".pgn{suffix}" for suffix in _PACKED)))


def _in_folder(folder: Path, patterns: Sequence[str] = ()) -> list[Path]:
    def matches(pattern: str) -> list[Path]:
        # This skips hidden files, such as the ._games.pgn that macOS leaves beside a copy.
        names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        return [folder / name for name in sorted(names) if (folder / name).is_file()]

    if not patterns:
        if files := [path for path in matches("**/*") if _is_pgn(path)]:
            return files
        raise ChessworthError(f"{folder} holds no .pgn or .zip files. Name the files to read.")
    files = []
    for pattern in patterns:
        if not (matched := matches(pattern)):
            raise ChessworthError(f"No file matches {folder / pattern}. Check the pattern.")
        files += matched
    return files


def find_files(sources: Iterable[str | Path], patterns: Sequence[str] = ()) -> list[Path]:
    """The files that `sources` name, each once, in a fixed order.

    A folder stands for the files in it that match `patterns`, or else for every PGN file below
    it, compressed or not. A source that names nothing raises ChessworthError.
    """
    files: list[Path] = []
    for source in sources:
        path = Path(source) if Path(source).exists() else Path(source).expanduser()
        if path.is_dir():
            files += _in_folder(path, patterns)
        elif path.exists() and patterns:
            raise ChessworthError(f"{path} is a file, so `glob` has nothing to choose. Remove it.")
        elif path.exists():
            files.append(path)
        elif glob.has_magic(str(path)):
            files += _in_folder(Path(), [str(path)])
        else:
            raise ChessworthError(f"{path} does not exist. Give a PGN file, a folder or a pattern.")
    firsts: dict[Path, Path] = {}
    for path in files:
        firsts.setdefault(path.resolve(), path)
    return list(firsts.values())
