"""The bytes inside a file, whether it is plain, zst, gz, bz2, xz or zip. Content decides."""

import bz2
import itertools
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeAlias

import zstandard

from chessworth.compute.errors import ChessworthError

Chunks: TypeAlias = Iterator[bytes]

CHUNK = 1 << 16
MAX_LAYERS = 3
"""Compression inside compression, as when a browser gzips a download again."""

# Small bites bound what one call can inflate to. bzip2 alone needs a limit on its output.
_BITE = 1 << 12
_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b": partial(zlib.decompressobj, 31),
    b"\xfd7zXZ\x00": lzma.LZMADecompressor,
    **{b"BZh%d" % level: bz2.BZ2Decompressor for level in range(1, 10)},
    # The second is a skippable frame, which opens the files that pzstd writes.
    **dict.fromkeys(
        (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
        lambda: zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj(),
    ),
}
_DAMAGE = (zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile)


class TruncatedError(ChessworthError):
    """An archive ends too early. Everything that came before this error is sound."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is cut short. Download or copy it again.")


def _damaged(name: str, error: Exception) -> ChessworthError:
    return ChessworthError(f"{name} is a damaged archive ({error}). Download or copy it again.")


def peek(chunks: Chunks, size: int) -> tuple[bytes, Chunks]:
    """At least the first `size` bytes, if there are so many, and the whole stream again."""
    head = b""

    def failing(error: TruncatedError) -> Chunks:
        yield head
        raise error

    try:
        while len(head) < size and (chunk := next(chunks, None)) is not None:
            head += chunk
    except TruncatedError as error:
        return head, failing(error)
    return head, itertools.chain([head], chunks)


def _inflate(chunks: Chunks, start: Callable[[], Any], name: str) -> Chunks:
    """Decompress one stream after another, as `cat a.gz b.gz` leaves them."""
    stream = start()
    for chunk in chunks:
        for offset in range(0, len(chunk), _BITE):
            data = chunk[offset : offset + _BITE]
            while data := data.lstrip(b"\0") if stream.eof else data:
                stream = start() if stream.eof else stream
                try:
                    if isinstance(stream, bz2.BZ2Decompressor):
                        yield stream.decompress(data, CHUNK)
                        while not (stream.eof or stream.needs_input):
                            yield stream.decompress(b"", CHUNK)
                    else:
                        yield stream.decompress(data)
                except (*_DAMAGE, OSError) as error:
                    raise _damaged(name, error) from None
                data = stream.unused_data if stream.eof else b""
    if not stream.eof:
        raise TruncatedError(name)


def _unpacked(chunks: Chunks, name: str) -> Chunks:
    for _ in range(MAX_LAYERS):
        head, chunks = peek(chunks, 8)
        for magic, start in _DECOMPRESSORS.items():
            if head.startswith(magic):
                chunks = _inflate(chunks, start, name)
    return chunks


def _is_clutter(member: str) -> bool:
    path = PurePosixPath(member)
    return member.endswith("/") or "__MACOSX" in path.parts or path.name.startswith(".")


def _zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Chunks:
    try:
        with archive.open(member) as file:
            yield from iter(partial(file.read, CHUNK), b"")
    except RuntimeError:  # includes NotImplementedError, for an unknown method
        raise ChessworthError(
            f"{name} has a password or an unusual compression. Unpack it first."
        ) from None
    except (*_DAMAGE, EOFError, OSError, ValueError) as error:
        raise _damaged(name, error) from None


def _cut_zip(file: BinaryIO, name: str) -> Iterator[tuple[str, Chunks]]:
    """The members of a zip file that has lost its index, found from the header before each."""

    def stored(size: int) -> Chunks:
        while size:
            if not (chunk := file.read(min(size, CHUNK))):
                raise TruncatedError(name)
            size -= len(chunk)
            yield chunk

    def deflated() -> Chunks:
        stream = zlib.decompressobj(-15)
        while not stream.eof:
            if not (chunk := file.read(_BITE)):
                raise TruncatedError(name)
            try:
                yield stream.decompress(chunk)
            except zlib.error as error:
                raise _damaged(name, error) from None
        file.seek(-len(stream.unused_data), 1)

    file.seek(0)
    # A descriptor of up to 24 bytes may stand between a member and the next header.
    while (gap := (ahead := file.read(54)).find(_ZIP, 0, 28)) >= 0 and len(ahead) >= gap + 30:
        flags, method, size, name_size, extra = struct.unpack_from("<6xHH8xI4xHH", ahead, gap)
        file.seek(gap + 30 - len(ahead), 1)
        member = file.read(name_size + extra)[:name_size].decode(errors="replace")
        if flags & 1 or method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            break
        chunks = deflated() if method else stored(size)
        if not _is_clutter(member):
            yield member, chunks
        for _ in chunks:  # whatever the caller left unread
            pass
    raise TruncatedError(name)


def _zip_members(file: BinaryIO, name: str) -> Iterator[tuple[str, Chunks]]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        yield from _cut_zip(file, name)
        return
    if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
        raise ChessworthError(f"{name} seems to be an office document. Save it as plain text.")
    for member in archive.infolist():
        if not _is_clutter(member.filename):
            yield member.filename, _zip_member(archive, member, name)


def members(
    path: Path, advance: Callable[[int], None] = lambda size: None
) -> Iterator[tuple[str, Chunks]]:
    """Yield the name and bytes of the file, or of each file in a zip, as "games.zip/a.pgn".

    Read each before asking for the next. `advance` is told of the bytes taken from the disk. A
    damaged archive raises ChessworthError; one that is cut short first gives what it has.
    """
    if not path.exists() or path.is_dir():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise ChessworthError(f"{path} {problem}. Give the path of a file.")
    label, reached = path.name.encode(errors="replace").decode(), 0

    def counted(chunks: Chunks, size: Callable[[bytes], int]) -> Chunks:
        for chunk in chunks:
            advance(size(chunk))
            yield chunk

    def moved(_: bytes) -> int:
        nonlocal reached
        before, reached = reached, max(reached, file.tell())
        return reached - before

    with path.open("rb") as file:
        if file.seekable() and file.peek(4).startswith(_ZIP):
            for member, chunks in _zip_members(file, label):
                name = f"{label}/{member}"
                yield name, _unpacked(counted(chunks, moved), name)
        else:
            yield label, _unpacked(counted(iter(partial(file.read, CHUNK), b""), len), label)
