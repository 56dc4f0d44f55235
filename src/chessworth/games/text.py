"""The bytes and the text in a user's file, which may be plain, zst, gz, bz2, xz or zip."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import charset_normalizer

from chessworth.compute.errors import ChessworthError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Advance: TypeAlias = Callable[[int], None]
"""Is told how many more bytes were taken from the disk."""
Member: TypeAlias = tuple[str, io.BufferedReader]
"""A file's name and its bytes."""

MAX_LINE = 1_000_000
"""Characters in one line."""
MAX_LAYERS = 3
"""Compression inside compression, as when a browser gzips a download again."""
DEFAULT_ENCODING = "Windows-1252"
"""Of text that is not Unicode. Guessing among such encodings turns Sørensen into Sřrensen."""

_CHUNK = 1 << 16
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ZIP = b"PK\x03\x04"
_LARGE_WINDOW = {int(zstd.DecompressionParameter.window_log_max): 31}
_INFLATERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]": bz2.open,
    # The second is a skippable frame, which opens the files that pzstd writes.
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": lambda file: zstd.open(file, options=_LARGE_WINDOW),
}
_DAMAGE = (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)
_NOT_TEXT = {
    rb"%PDF": "a PDF document. Save its content as plain text",
    rb"\{\\rtf": "a rich-text document. Save it as plain text",
    rb"\xd0\xcf\x11\xe0": "an office document. Save it as plain text",
    rb"\x89PNG|\xff\xd8\xff": "a picture. Give a text file",
    rb"PAR1": "a Parquet table. Give a text file, or try `chessworth positions`",
    rb"BINP": "a Stockfish binpack, which `chessworth positions` reads",
    rb"SQLite format": "an SQLite database. Export it as text",
    rb"7z\xbc\xaf": "a 7z archive. Unpack it first",
    rb"Rar!": "a RAR archive. Unpack it first",
    rb"(?s).{257}ustar": "a tar archive. Unpack it first",
    _ZIP: "a zip archive inside an archive or a pipe. Unpack it first",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


class TruncatedError(ChessworthError):
    """An archive ends too early. Everything that came before this error is sound."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is cut short. Download or copy it again.")


class NotTextError(ChessworthError):
    """A file holds something other than plain text."""


def _damaged(name: str, error: Exception) -> ChessworthError:
    return ChessworthError(f"{name} is a damaged archive ({error}). Download or copy it again.")


def _ignore(size: int) -> None:
    pass


class _Checked(io.RawIOBase):
    """A stream whose errors name the file. One that is cut short first gives all that it has."""

    def __init__(self, file: Any, name: str, advance: Advance) -> None:
        self._file = file
        self._name = name
        self._advance = advance
        self._cut = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = 0
        try:
            while not self._cut and size < len(buffer):
                if not (count := self._file.readinto1(memoryview(buffer)[size:])):
                    break
                size += count
        except (EOFError, TruncatedError):
            self._cut = True
        except _DAMAGE as error:
            raise _damaged(self._name, error) from None
        if self._cut and not size:
            raise TruncatedError(self._name)
        self._advance(size)
        return size


def _inflated(file: Any, name: str, advance: Advance) -> io.BufferedReader:
    """Undo the compression that the first bytes show, whatever the file's name says."""
    reader: io.BufferedReader = io.BufferedReader(_Checked(file, name, advance), _CHUNK)
    for _ in range(MAX_LAYERS):
        for magic, inflate in _INFLATERS.items():
            if re.match(magic, reader.peek()):
                reader = io.BufferedReader(_Checked(inflate(reader), name, _ignore), _CHUNK)
                break
    return reader


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    return member.is_dir() or "__MACOSX" in path.parts or path.name.startswith(".")


def _zip_members(file: io.BufferedReader, label: str, advance: Advance) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise TruncatedError(label) from None  # it has lost its index, which comes last
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise ChessworthError(f"{label} seems to be an office document. Save it as plain text.")
    for member in archive.infolist():
        if _is_clutter(member):
            continue
        name = f"{label}/{member.filename}"
        try:
            content = archive.open(member)
        except RuntimeError:  # includes NotImplementedError, for an unknown method
            raise ChessworthError(
                f"{name} has a password or an unusual compression. Unpack it first."
            ) from None
        except (*_DAMAGE, ValueError) as error:
            raise _damaged(name, error) from None

        def advance_packed(size: int, member: zipfile.ZipInfo = member) -> None:
            advance(size * member.compress_size // max(member.file_size, 1))

        yield name, _inflated(content, name, advance_packed)


def members(path: Path, advance: Advance = _ignore) -> Generator[Member, None, None]:
    """Yield the name and bytes of the file, or of each file in a zip, as "games.zip/a.pgn".

    Read each before asking for the next. Reading a damaged archive raises ChessworthError, and
    reading one that is cut short raises TruncatedError.
    """
    if not path.exists() or path.is_dir():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise ChessworthError(f"{path} {problem}. Give the path of a file.")
    label = path.name.encode(errors="replace").decode()
    with path.open("rb") as file:
        if file.seekable() and file.peek().startswith(_ZIP):
            yield from _zip_members(file, label, advance)
        else:
            yield label, _inflated(file, label, advance)


class Text:
    """A stream of bytes as pieces of text, with "\\n" for line ends and no byte-order marks.

    UTF-8, UTF-16 and UTF-32 are recognised. Other text is read in `encoding`, or else as
    Windows-1252. What is not text raises NotTextError, which says what it seems to be.
    """

    def __init__(self, file: io.BufferedReader, name: str, encoding: str | None = None) -> None:
        self._file = file
        self._name = name
        self._legacy = encoding or DEFAULT_ENCODING
        self.encoding = "ascii"
        """The one taken, once the text has shown that it needs one."""

    def __iter__(self) -> Iterator[str]:
        for magic, kind in _NOT_TEXT.items():
            if re.match(magic, self._file.peek()):
                raise NotTextError(f"{self._name} seems to be {kind}.")
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        for count, piece in enumerate(self._decoded()):
            opening = "" if count else piece[:4096].rstrip("\0")
            if len(_CONTROL.findall(opening)) > len(opening) / 50:
                raise NotTextError(
                    f"{self._name} seems to be a binary file, such as a ChessBase or Scid "
                    "database. Export it as text."
                )
            # Marks turn up in the middle of joined files, and DOS ended files with Ctrl-Z.
            yield newlines.decode(piece).replace("\ufeff", "").replace("\x1a", "")
        yield newlines.decode("", final=True)

    def _decoded(self) -> Iterator[str]:
        chunks = iter(lambda: self._file.read1(_CHUNK), b"")
        # A collection's first accent may come after megabytes of ASCII, which settle nothing.
        for sample in chunks:
            if not sample.isascii() or b"\0" in sample:
                break
            yield sample.decode()
        else:
            return
        while len(sample) < 2 * _CHUNK and not sample[-1:].isascii() and self._file.peek():
            sample += self._file.read1(4)  # so as not to end in the middle of a character
        candidates = _UNICODE if b"\0" in sample else ["utf_8"]  # wider forms have zero bytes
        found = charset_normalizer.from_bytes(sample, cp_isolation=candidates).best()
        self.encoding = found.encoding if found else self._legacy
        rest = itertools.chain([sample], chunks)
        try:
            yield from codecs.iterdecode(rest, self.encoding, "replace")
        except UnicodeError:
            raise NotTextError(
                f"{self._name} is not in {self.encoding}. Check --encoding."
            ) from None


def _has_several(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return sum(not _is_clutter(member) for member in archive.infolist()) > 1


@contextmanager
def open_bytes(path: Path, advance: Advance = _ignore) -> Iterator[io.BufferedReader]:
    """The bytes of a file, inflated if it is compressed. A zip must hold exactly one file."""
    with closing(members(path, advance)) as files:
        first = next(files, None)
        if first is None or ("/" in first[0] and _has_several(path)):
            problem = "several files" if first else "no files"
            raise ChessworthError(f"{path} holds {problem}. Unpack it and give one file.")
        yield first[1]


def read_text(path: Path, encoding: str | None = None) -> str:
    """The whole of a user's text file, as `Text` reads it, compressed or not.

    A file that is missing, damaged, cut short or not text raises ChessworthError.
    """
    with open_bytes(path) as file:
        return "".join(Text(file, path.name, encoding))


def read_lines(
    path: Path, encoding: str | None = None, advance: Advance = _ignore
) -> Iterator[str]:
    """As `read_text`, a line at a time with its end, so that a wrong file is refused early."""
    rest = ""
    with open_bytes(path, advance) as file:
        for piece in Text(file, path.name, encoding):
            *lines, rest = (rest + piece).split("\n")
            yield from (line + "\n" for line in lines)
            if len(rest) > MAX_LINE:
                raise ChessworthError(
                    f"{path} has a line of more than {MAX_LINE:,} characters. "
                    "Give a list or a table."
                )
    if rest:
        yield rest
