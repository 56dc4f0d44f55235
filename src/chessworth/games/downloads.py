"""Download the papers' sources: a month of Lichess games, and the Syzygy tables."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from chess.syzygy import tablenames

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import progress
from chessworth.games.text import read_lines
from chessworth.games.transfer import fetch, fetch_checksums

SITES = {
    "lichess": "https://database.lichess.org/standard",
    "syzygy": "https://tablebase.lichess.ovh/tables/standard",
}


@dataclass(frozen=True)
class Download:
    """Files that are on disk and match their published checksums."""

    path: Path
    """The file, or the folder of tables."""
    files: int
    fetched: int
    """How many of them were not there already."""
    bytes: int


def _site(name: str, mirror: str | None) -> str:
    return (mirror or os.environ.get(f"CHESSWORTH_{name.upper()}_MIRROR") or SITES[name]).rstrip(
        "/"
    )


def _holds_games(path: Path) -> bool:
    """Whether it is whole PGN, as a user's selection would be and a damaged download is not."""
    try:
        return sum(line.startswith("[Event ") for line in read_lines(path)) > 0
    except ChessworthError:
        return False


def download_lichess(
    month: str, *, out: str | Path = "data/lichess", mirror: str | None = None, force: bool = False
) -> Download:
    """Fetch the rated games of one month, such as "2014-09", into the folder `out`.

    `mirror`, or else CHESSWORTH_LICHESS_MIRROR, is the address of a folder with sha256sums.txt
    and the months. Calling again resumes. Raises ChessworthError once retries have failed, or,
    unless `force`, if other games have the month's name.
    """
    if not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", month):
        raise ChessworthError(f"{month!r} is not a month. Write it as YYYY-MM, such as 2014-09.")
    site, name = _site("lichess", mirror), f"lichess_db_standard_rated_{month}.pgn.zst"
    digests = fetch_checksums(f"{site}/sha256sums.txt")
    if name not in digests:
        months = sorted(re.findall(r"rated_([0-9-]{7})\.pgn\.zst", " ".join(digests)))
        advice = f"Choose from {months[0]} to {months[-1]}" if months else "Check the mirror"
        raise ChessworthError(f"{site} lists no games for {month}. {advice}.")
    path = Path(out) / name
    fetched = fetch(
        f"{site}/{name}", path, digests[name], is_precious=lambda p: not force and _holds_games(p)
    )
    return Download(path, 1, int(fetched), path.stat().st_size)


def download_syzygy(
    *, out: str | Path = "data/syzygy", pieces: int = 5, mirror: str | None = None
) -> Download:
    """Fetch the win/draw/loss tables for 3 to `pieces` pieces: for 5, 145 files and 378 MB.

    `mirror`, or else CHESSWORTH_SYZYGY_MIRROR, is the address of a folder with sha256 and
    3-4-5-wdl/. Calling again resumes, and replaces damaged tables. Raises ChessworthError once
    retries have failed.
    """
    if pieces not in (3, 4, 5):
        raise ChessworthError(f"pieces is {pieces}. Choose 3, 4 or 5.")
    site, folder = _site("syzygy", mirror), Path(out)
    # Smaller tables first: probing needs them, so a partial download is of use already.
    names = sorted((f"{n}.rtbw" for n in tablenames(piece_count=pieces)), key=lambda n: (len(n), n))
    digests = fetch_checksums(f"{site}/sha256")
    if missing := [name for name in names if name not in digests]:
        raise ChessworthError(f"{site}/sha256 has no checksum for {missing[0]}. Check the mirror.")
    fetched = 0
    with progress("Syzygy tables", len(names)) as advance:
        for name in names:
            fetched += fetch(f"{site}/3-4-5-wdl/{name}", folder / name, digests[name], quiet=True)
            advance(1)
    return Download(folder, len(names), fetched, sum((folder / n).stat().st_size for n in names))
