import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile

import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.games.text import read_text, zstd

TEXT = "fen;note\nMüller – €\nlast\n"


def zipped(*contents, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr("__MACOSX/._0.pgn", b"\0\5\x16\7")
        for index, content in enumerate(contents):
            archive.writestr(f"{index}.pgn", content)
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("games.pgn"))
    return buffer.getvalue()


PACKERS = {
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
    "gz": gzip.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": zipped,
    "stored.zip": lambda data: zipped(data, method=zipfile.ZIP_STORED),
}


@pytest.fixture
def text_of(tmp_path):
    def run(data):
        (tmp_path / "file").write_bytes(data)
        return read_text(tmp_path / "file")

    return run


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_encodings_and_line_ends(text_of, encoding, end):
    text = "a header that is long enough to show its encoding\n" + TEXT
    assert text_of(text.replace("\n", end).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [2**16 - 11, 2**16 - 10, 300_000])
def test_the_first_accent_may_come_anywhere(text_of, encoding, before):
    text = ("plain text\n" * 30_000)[:before] + TEXT * 3
    assert text_of(text.encode(encoding)) == text


def test_the_marks_of_joined_files_are_dropped(text_of):
    assert text_of(TEXT.encode("utf-8-sig") * 2 + b"\x1a") == TEXT * 2


@pytest.mark.parametrize("kind", PACKERS)
def test_compression_is_told_from_the_content(text_of, kind):
    assert text_of(PACKERS[kind](TEXT.encode("utf-16"))) == TEXT


@pytest.mark.parametrize("kind", ["zst", "gz", "bz2", "xz"])
def test_joined_streams_and_a_second_layer(text_of, kind):
    assert text_of(gzip.compress(PACKERS[kind](TEXT.encode()) * 3)) == TEXT * 3


def test_the_skippable_frames_of_pzstd(text_of):
    frame = b"\x50\x2a\x4d\x18\4\0\0\0size" + zstd.compress(TEXT.encode())
    assert text_of(frame * 2) == TEXT * 2


@pytest.mark.parametrize("kind", PACKERS)
def test_a_damaged_or_truncated_archive_is_an_error(text_of, kind):
    data = PACKERS[kind](random.Random(0).randbytes(4000).hex().encode())
    with pytest.raises(ChessworthError, match="cut short"):
        text_of(data[:2000])
    with pytest.raises(ChessworthError, match="damaged archive"):
        text_of(data[:2000] + b"damage" + data[2006:])


@pytest.mark.parametrize("kind", ["zst", "gz", "bz2", "xz"])
@pytest.mark.parametrize("kept", [7, -1])
def test_a_cut_is_noticed_at_either_end_of_a_later_stream(text_of, kind, kept):
    data = PACKERS[kind](TEXT.encode())
    with pytest.raises(ChessworthError, match="cut short"):
        text_of(data + data[:kept])


@pytest.mark.parametrize("kind", ["zst", "gz", "bz2", "xz"])
def test_a_truncated_archive_keeps_its_whole_games(read, capsys, kind):
    rng = random.Random(0)
    game = '[Event "{}"]\n\n1. e4 {{{}}} e5 2. Nf3 Nc6 1-0\n\n'
    text = "".join(game.format(n, rng.randbytes(1000).hex()) for n in range(200))
    data = PACKERS[kind](text.encode())
    result = read(data[: len(data) * 2 // 3])
    assert 60 < result.counts.games < 140
    assert set(result.games["plies"]) == {4}
    assert result.rejected["reason"].to_list() == ["cut short: the archive is truncated"]
    assert "games.pgn is truncated" in capsys.readouterr().err


def test_each_file_of_a_zip_is_a_source(read, text_of, capsys):
    data = zipped(b"1. e4 *", b"Thank you for downloading.", "1. d4 *".encode("utf-16"))
    assert read(data, "all.zip").games["source"].to_list() == ["all.zip/0.pgn", "all.zip/2.pgn"]
    assert "skipped: all.zip/1.pgn holds no games" in capsys.readouterr().err
    with pytest.raises(ChessworthError, match="several files"):
        text_of(data)


@pytest.mark.parametrize(
    ("content", "look"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><html>Too many requests</html>", "web page"),
        (b'{"id": "abc", "moves": "e4 e5"}', "JSON"),
        (b'["a game", "another"]', "JSON"),
        (b"8/8/8/4k3/8/8/3PK3/8 w - - 0 1\n", "list of FENs"),
        (b"white,black,result\nA,B,1-0\n", "CSV"),
        (b"Dear coach,\nhere are my games.\n", "text with no tags"),
        (b"%PDF-1.7", "PDF"),
        (random.Random(0).randbytes(5000), "binary"),
        (tarred(), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_games_is_named_for_what_it_is(read, content, look):
    with pytest.raises(ChessworthError, match=f"games.pgn .*eems to be .*{look}"):
        read(content)
