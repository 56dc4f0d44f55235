"""Fetch files over HTTP: resumed, retried and checked."""

import hashlib
import re
import shutil
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TypeAlias, TypeVar

import requests
import urllib3

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import progress, warn

Value = TypeVar("Value")
Meter: TypeAlias = AbstractContextManager[Callable[[int], None]]

ATTEMPTS = 7
"""Failures in a row, with no new byte gained, before giving up."""
FIRST_PAUSE = 1.0
"""Seconds before the first retry. Each later pause is twice as long."""
LONGEST_PAUSE = 300.0
TIMEOUT = 30.0

_MEGABYTE = 1 << 20
_MAX_LIST = 20 * _MEGABYTE


class _RetryError(Exception):
    def __init__(self, cause: str, pause: float = 0) -> None:
        super().__init__(cause)
        self.pause = pause


def _get(url: str, offset: int = 0) -> requests.Response:
    headers = {"User-Agent": "chessworth", "Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={offset}-"} if offset else {}
    response = requests.get(url, headers=headers, stream=True, timeout=TIMEOUT)
    status = response.status_code
    if status in (200, 206) or (offset and status == 416):
        return response
    response.close()
    if status in (408, 429) or status >= 500:
        wait = response.headers.get("Retry-After", "")
        raise _RetryError(f"HTTP {status}", float(wait) if wait.isdecimal() else 0)
    raise ChessworthError(f"{url} answers HTTP {status}. Check the name, or try another mirror.")


def _retried(url: str, attempt: Callable[[], Value], gained: Callable[[], int] = int) -> Value:
    failures, best = 0, gained()
    while True:
        try:
            return attempt()
        except requests.exceptions.SSLError:
            cause, asked = "the secure connection failed", 0.0
        except ValueError:  # requests' errors for a malformed address are these
            raise ChessworthError(
                f"{url} is not a web address. A mirror starts with http:// or https://."
            ) from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            cause, asked = "the connection failed or was cut", 0.0
        except _RetryError as error:
            cause, asked = str(error), error.pause
        failures, best = (1, gained()) if gained() > best else (failures + 1, best)
        if failures == ATTEMPTS:
            raise ChessworthError(
                f"Cannot get {url}: {cause}, {ATTEMPTS} times in a row. Run the command again to "
                "resume, or try another mirror."
            )
        pause = min(max(FIRST_PAUSE * 2 ** (failures - 1), asked), LONGEST_PAUSE)
        warn(f"{url}: {cause}; trying again in {pause:g} s.")
        time.sleep(pause)


def fetch_checksums(url: str) -> dict[str, str]:
    """SHA-256 digests by file name, from a list as `sha256sum` writes it."""

    def attempt() -> bytes:
        text = b""
        with _get(url) as response:
            for chunk in response.iter_content(_MEGABYTE):
                if len(text := text + chunk) > _MAX_LIST:
                    return b""
        return text

    text = _retried(url, attempt).decode(errors="replace")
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
    with _get(url, offset) as response:
        if response.status_code == 416:
            return  # there is no more; the checksum will tell whether that is right
        if response.status_code == 200:
            offset = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {offset}-"):
            part.unlink(missing_ok=True)
            raise _RetryError("the server sent the wrong part")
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
    is_precious: Callable[[Path], bool] = lambda path: False,
) -> bool:
    """Make `path` the file with this digest; return whether it had to be downloaded.

    Bytes gather in NAME.part, where a later call resumes, and get the name only once checked.
    """
    if path.is_file() and _digest(path) == sha256:
        return False
    if path.is_file() and is_precious(path):
        raise ChessworthError(
            f"{path} is not the published file, and seems to be your own. Move it, or give "
            "--force to replace it."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    for _ in range(2):  # the first try may have resumed from bad bytes
        _retried(url, lambda: _extend(url, part, quiet), lambda: _size(part))
        if _digest(part) == sha256:
            part.replace(path)
            return True
        part.unlink()
    raise ChessworthError(
        f"{url} failed its SHA-256 checksum twice, and was not kept. Try another mirror."
    )
