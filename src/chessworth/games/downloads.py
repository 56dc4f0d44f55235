"""Fetch files over HTTP, retried, resumed and checked: Lichess's months and the Syzygy tables."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

import requests
import urllib3
from chess.syzygy import tablenames
from requests.adapters import HTTPAdapter

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import progress, warn
from chessworth.games.text import read_lines

Value = TypeVar("Value")
Meter: TypeAlias = AbstractContextManager[Callable[[int], None]]

SITES = {
    "lichess": "https://database.lichess.org/standard",
    "syzygy": "https://tablebase.lichess.ovh/tables/standard",
}
TIMEOUT = 30.0
RETRIES = 6
RATE_LIMIT_PAUSE = 60
"""Seconds to wait after a 429 that names no time, as Lichess asks."""

_MEGABYTE = 1 << 20
_MAX_LIST = 20 * _MEGABYTE


class StatusError(ChessworthError):
    """A server's refusal that no retry would mend."""

    def __init__(self, url: str, status: int) -> None:
        super().__init__(f"{url} answers HTTP {status}. Check the name, or try another mirror.")
        self.status = status


class BrokenReplyError(Exception):
    """A reply that stopped early, or was not the part asked for."""


class _Retry(urllib3.Retry):
    """Says why it waits, and waits out a rate limit."""

    def sleep(self, response: urllib3.BaseHTTPResponse | None = None) -> None:
        asked = self.get_retry_after(response) if response else None
        if asked is None and response and response.status == 429:
            asked = RATE_LIMIT_PAUSE
        pause = self.get_backoff_time() if asked is None else min(asked, 5 * RATE_LIMIT_PAUSE)
        cause = (
            f"the server answers HTTP {response.status}" if response else "the connection failed"
        )
        warn(f"{cause}; trying again in {pause:g} s.")
        time.sleep(pause)


_RETRY = _Retry(
    total=RETRIES,
    connect=3,
    other=1,
    backoff_factor=1,
    status_forcelist=[408, 429, *range(500, 600)],
    raise_on_status=False,
)


def _giving_up(url: str, cause: str) -> ChessworthError:
    return ChessworthError(
        f"Cannot get {url}: {cause}, several times in a row. Run the command again to resume, or "
        "try another mirror."
    )


@contextmanager
def get(url: str, headers: Mapping[str, str]) -> Iterator[requests.Response]:
    """A reply whose body is yet to be read, once a busy or silent server has had its retries."""
    contact = os.environ.get("CHESSWORTH_CONTACT")
    agent = f"chessworth (contact: {contact})" if contact else "chessworth"
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        try:
            response = session.get(
                url, headers={"User-Agent": agent, **headers}, stream=True, timeout=TIMEOUT
            )
        except ValueError:  # requests' errors for a malformed address are these
            raise ChessworthError(
                f"{url} is not a web address. A mirror starts with http:// or https://."
            ) from None
        except requests.exceptions.SSLError:
            raise _giving_up(url, "the secure connection failed") from None
        except requests.RequestException:
            raise _giving_up(url, "the connection failed") from None
        with response:
            status = response.status_code
            if _RETRY.is_retry("GET", status):
                raise _giving_up(url, f"the server answers HTTP {status}")
            if status not in (200, 206) and not (status == 416 and "Range" in headers):
                raise StatusError(url, status)
            yield response


def resumed(url: str, attempt: Callable[[], Value], gained: Callable[[], int] = int) -> Value:
    """Repeat an attempt whose reply breaks off. Each time that `gained` grows, count afresh."""
    retry, best = _RETRY, gained()
    while True:
        try:
            return attempt()
        except (BrokenReplyError, requests.RequestException, urllib3.exceptions.HTTPError):
            if gained() > best:
                retry, best = _RETRY, gained()
        try:
            retry = retry.increment("GET", url)
        except urllib3.exceptions.MaxRetryError:
            raise _giving_up(url, "the reply broke off") from None
        retry.sleep()


def read_reply(url: str, limit: int) -> bytes:
    """The whole of a reply of at most `limit` bytes."""

    def attempt() -> bytes:
        content = bytearray()
        with get(url, {}) as response:
            for chunk in response.iter_content(_MEGABYTE):
                content += chunk
                if len(content) > limit:
                    raise ChessworthError(f"{url} sends over {limit:,} bytes. Check the mirror.")
        return bytes(content)

    return resumed(url, attempt)


def fetch_checksums(url: str) -> dict[str, str]:
    """SHA-256 digests by file name, from a list as `sha256sum` writes it."""
    text = read_reply(url, _MAX_LIST).decode(errors="replace")
    entries = re.findall(r"^([0-9a-fA-F]{64})[ \t]+\*?(?:\S*/)?(\S+)\s*$", text, re.MULTILINE)
    if not entries:
        raise ChessworthError(f"{url} is not a list of SHA-256 checksums. Check the mirror.")
    return {name: digest.lower() for digest, name in entries}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _extend(url: str, part: Path, quiet: bool) -> None:
    """Add the rest of the file to `part`, or start again if the server cannot resume."""
    offset = _size(part)
    headers = {"Accept-Encoding": "identity"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
    with get(url, headers) as response:
        if response.status_code == 416:
            return  # there is no more; the checksum will tell whether that is right
        if response.status_code == 200:
            offset = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {offset}-"):
            part.unlink(missing_ok=True)
            raise BrokenReplyError
        length = response.headers.get("Content-Length", "")
        rest = int(length) if length.isdecimal() else 0
        if rest > shutil.disk_usage(part.parent).free + _size(part) - offset:
            raise ChessworthError(
                f"{part.stem} needs {rest // _MEGABYTE:,} MB more than has been fetched, and "
                f"{part.parent} has less. Free some space or choose another folder."
            )
        meter: Meter = nullcontext(lambda amount: None)
        if not quiet:
            meter = progress(f"{part.stem} (MB)", (offset + rest) // _MEGABYTE if rest else None)
        with meter as advance, part.open("ab" if offset else "wb") as file:
            advance(offset // _MEGABYTE)
            # Not iter_content, which drops the bytes of a chunk that is cut.
            while chunk := response.raw.read1(_MEGABYTE):
                file.write(chunk)
                advance((offset + len(chunk)) // _MEGABYTE - offset // _MEGABYTE)
                offset += len(chunk)


def fetch(
    url: str,
    path: Path,
    sha256: str,
    quiet: bool = False,
    is_users_own: Callable[[Path], bool] = lambda path: False,
) -> bool:
    """Make `path` the file with this digest; return whether it had to be downloaded.

    Bytes gather in NAME.part, where a later call resumes, and get the name only once checked.
    """
    if path.is_file() and _digest(path) == sha256:
        return False
    if path.is_file() and is_users_own(path):
        raise ChessworthError(
            f"{path} is not the published file, and seems to be your own. Move it, or give "
            "--force to replace it."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    for _ in range(2):  # the first try may have resumed from bad bytes
        resumed(url, lambda: _extend(url, part, quiet), lambda: _size(part))
        if _digest(part) == sha256:
            part.replace(path)
            return True
        part.unlink()
    raise ChessworthError(
        f"{url} failed its SHA-256 checksum twice, and was not kept. Try another mirror."
    )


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
        f"{site}/{name}", path, digests[name], is_users_own=lambda p: not force and _holds_games(p)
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
