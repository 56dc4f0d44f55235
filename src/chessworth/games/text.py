"""Text files as people save them: compressed or not, in any usual encoding, with any line ends."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.games.archives import Chunks, members, peek
from chessworth.games.limits import MAX_LINE

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_BINARY = {
    b"%PDF": "a PDF document. Save its content as plain text",
    b"{\\rtf": "a rich-text document. Save it as plain text",
    b"\xd0\xcf\x11\xe0": "an office document. Save it as plain text",
    b"\x89PNG": "a picture. Give a text file",
    b"\xff\xd8\xff": "a picture. Give a text file",
    b"PAR1": "a Parquet table. Give a text file",
    b"SQLite format": "an SQLite database. Export it as text",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"Rar!": "a RAR archive. Unpack it first",
    b"PK\x03\x04": "a zip archive inside an archive or a pipe. Unpack it first",
}
_FOREIGN_WORD = re.compile(rb"[\xc0-\xff]{4,30}")
_WINDOWS_1252 = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]


class NotTextError(ChessworthError):
    """A file holds something other than plain text."""


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _WINDOWS_1252[error.object[error.start]], error.start + 1


# Byte by byte, because collections are often joined from files in both encodings.
codecs.register_error("chessworth-1252", _as_windows_1252)


def _encoding(head: bytes, name: str) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    for magic, kind in _BINARY.items():
        if head.startswith(magic):
            raise NotTextError(f"{name} seems to be {kind}.")
    if head[257:262] == b"ustar":
        raise NotTextError(f"{name} seems to be a tar archive. Unpack it first.")
    sample = head[:4096].rstrip(b"\0")
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    if sum(byte < 9 or 13 < byte < 26 for byte in sample) > len(sample) / 50:
        raise NotTextError(
            f"{name} seems to be a binary file, such as a ChessBase or Scid database. "
            "Export it as text."
        )
    return "utf-8"


def _recoded(chunks: Chunks, encoding: str) -> Chunks:
    """UTF-8 from lines in `encoding`. Those that are UTF-8 already stay, as in joined files."""

    def recode(line: bytes) -> bytes:
        try:
            line.decode()
        except UnicodeDecodeError:
            return line.decode(encoding, "replace").encode(errors="replace")
        return line

    rest = b""
    for chunk in chunks:
        lines = (rest + chunk).splitlines(keepends=True)
        unfinished = lines and not lines[-1].endswith(b"\n") and len(lines[-1]) < MAX_LINE
        rest = lines.pop() if unfinished else b""
        yield b"".join(map(recode, lines))
    yield recode(rest)


def _watched(chunks: Chunks, name: str, report: Callable[[str], None]) -> Chunks:
    """Report the first word that can be neither UTF-8 nor a Western language's."""
    for chunk in chunks:
        if not chunk.isascii() and (word := _FOREIGN_WORD.search(chunk)):
            report(
                f"{name} is not in UTF-8, and {word[0].decode('cp1252')!r} looks garbled. Name "
                f"its encoding: `--encoding cp1251` would read {word[0].decode('cp1251')!r}."
            )
            yield chunk
            yield from chunks
            return
        yield chunk


def decode(
    chunks: Chunks, name: str, encoding: str | None = None, report: Callable[[str], None] = warn
) -> Iterator[str]:
    """Stream bytes as text with "\\n" for line ends and no byte-order marks.

    UTF-8, UTF-16 and UTF-32 are recognised. Other bytes are read in `encoding`, or else as
    Windows-1252. What is not text raises NotTextError, which says what it seems to be.
    """
    head, chunks = peek(chunks, 4096)
    found = _encoding(head, name)
    if found == "utf-8":
        chunks = _recoded(chunks, encoding) if encoding else _watched(chunks, name, report)
    errors = "chessworth-1252" if found == "utf-8" else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(found)(errors), True)
    for chunk in chunks:
        # Marks turn up in the middle of joined files, and DOS ended files with Ctrl-Z.
        yield decoder.decode(chunk).replace("\ufeff", "").replace("\x1a", "")
    yield decoder.decode(b"", final=True)


def _pieces(path: Path) -> Iterator[str]:
    for count, (name, chunks) in enumerate(members(path)):
        if count:
            raise ChessworthError(f"{path} holds several files. Unpack it and give one of them.")
        yield from decode(chunks, name, report=lambda message: None)


def read_text(path: Path) -> str:
    """The whole of a user's text file, as `decode` reads it, from zst, gz, bz2, xz or zip too.

    A file that is missing, damaged, cut short or not text raises ChessworthError.
    """
    return "".join(_pieces(path))


def read_lines(path: Path) -> Iterator[str]:
    """As `read_text`, a line at a time with its end, so that a wrong file is refused early."""
    rest = ""
    for piece in _pieces(path):
        *lines, rest = (rest + piece).split("\n")
        yield from (line + "\n" for line in lines)
        if len(rest) > MAX_LINE:
            raise ChessworthError(
                f"{path} has a line of more than {MAX_LINE:,} characters. Give a list or a table."
            )
    if rest:
        yield rest
