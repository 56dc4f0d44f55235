"""Downloads, against a server on this machine. The real sites are out of every test's reach."""

import hashlib
import json
import random
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from chess.syzygy import tablenames

from chessworth.cli.main import main
from chessworth.compute.errors import ChessworthError
from chessworth.games import downloads
from chessworth.games.downloads import download_lichess, download_syzygy

MONTH = "lichess_db_standard_rated_2014-09.pgn.zst"
GAMES = random.Random(0).randbytes(300_000)
TABLES = {f"{name}.rtbw": name.encode() for name in tablenames(piece_count=5)}


def listing(files):
    lines = (f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items())
    return "".join(lines).encode()


class Handler(BaseHTTPRequestHandler):
    """Serves `site.files`. Each request for anything but a checksum list uses up one fault."""

    def do_GET(self):
        site, offset = self.server.site, int(self.headers.get("Range", "bytes=0-")[6:-1])
        fault = None
        if "sha256" not in self.path:
            site.offsets.append(offset)
            fault = site.faults.pop(0) if site.faults else None
        whole = site.files.get(self.path[1:])
        offset = 0 if fault in ("no ranges", "no ranges, cut") else offset
        status = 404 if whole is None else 416 if offset >= len(whole) else 206 if offset else 200
        status = fault if isinstance(fault, int) else status
        body = whole[offset:] if status < 300 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(10**18 if fault == "huge" else len(body)))
        if status == 206:
            self.send_header("Content-Range", f"bytes {offset}-{len(whole) - 1}/{len(whole)}")
        if status == 429:
            self.send_header("Retry-After", "60")
        self.end_headers()
        body = body[::-1] if fault == "corrupt" else body
        self.wfile.write(body[:20_000] if fault in ("cut", "no ranges, cut", "huge") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def site(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    files = {MONTH: GAMES, "sha256sums.txt": listing({MONTH: GAMES}), "sha256": listing(TABLES)}
    files |= {f"3-4-5-wdl/{name}": data for name, data in TABLES.items()}
    url = f"http://127.0.0.1:{server.server_port}"
    server.site = SimpleNamespace(url=url, files=files, faults=[], offsets=[], pauses=[])
    monkeypatch.setattr(downloads, "SITES", dict.fromkeys(downloads.SITES, url))
    monkeypatch.setattr(downloads, "time", SimpleNamespace(sleep=server.site.pauses.append))
    monkeypatch.setenv("no_proxy", "*")
    for name in downloads.SITES:
        monkeypatch.delenv(f"CHESSWORTH_{name.upper()}_MIRROR", raising=False)
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server.site
    server.shutdown()
    server.server_close()


def test_cut_connections_resume_for_as_long_as_they_gain(site):
    site.faults += ["cut"] * 10
    assert download_lichess("2014-09").path.read_bytes() == GAMES
    assert site.offsets == list(range(0, 200_001, 20_000))
    assert download_lichess("2014-09").fetched == 0
    assert len(site.offsets) == 11


def test_a_server_that_cannot_resume(site):
    site.faults += ["cut", "no ranges"]
    assert download_lichess("2014-09").path.read_bytes() == GAMES
    assert site.offsets == [0, 20_000]


def test_busy_servers_are_given_time(site):
    site.faults += [503, 500, 429, 503]
    assert download_lichess("2014-09").path.read_bytes() == GAMES
    assert site.pauses == [0, 2, 60, 8]


@pytest.mark.parametrize("fault", [429, "no ranges, cut"])
def test_giving_up_keeps_the_bytes_for_the_next_run(site, tmp_path, fault):
    site.faults += ["cut"] + [fault] * (downloads.RETRIES + (fault == 429))
    with pytest.raises(ChessworthError, match="again to resume"):
        download_lichess("2014-09", out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [f"{MONTH}.part"]
    assert download_lichess("2014-09", out=tmp_path).path.read_bytes() == GAMES
    assert site.offsets[-1] == 20_000


@pytest.mark.parametrize("part", [GAMES, b"stale", GAMES * 2], ids=["whole", "wrong", "too long"])
def test_whatever_an_earlier_run_left(tmp_path, part):
    (tmp_path / f"{MONTH}.part").write_bytes(part)
    assert download_lichess("2014-09", out=tmp_path).path.read_bytes() == GAMES


def test_a_damaged_month_is_replaced_but_ones_own_games_are_not(tmp_path):
    (path := tmp_path / MONTH).write_bytes(GAMES[:100])
    assert download_lichess("2014-09", out=tmp_path).fetched == 1
    path.write_text('[Event "Mine"]\n\n1. e4 *')
    with pytest.raises(ChessworthError, match="--force"):
        download_lichess("2014-09", out=tmp_path)
    assert download_lichess("2014-09", out=tmp_path, force=True).path.read_bytes() == GAMES


def test_a_wrong_checksum_is_never_kept(site, tmp_path):
    site.faults += ["corrupt"] * 2
    with pytest.raises(ChessworthError, match="checksum"):
        download_lichess("2014-09", out=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_errors_that_no_retry_would_mend(site):
    def fails(message, month="2014-09", **options):
        with pytest.raises(ChessworthError, match=message):
            download_lichess(month, **options)

    fails("YYYY-MM", "../2014")
    fails("Choose from 2014-09 to 2014-09", "2012-01")
    fails("not a web address", mirror="games")
    site.faults += [404, "huge"]
    fails("HTTP 404")
    fails("Free some space")
    site.files["sha256sums.txt"] = b"<html>Log in to use this network</html>"
    fails("not a list of SHA-256")
    assert site.pauses == []


def test_tables_are_all_fetched_and_damaged_ones_replaced(site):
    done = download_syzygy()
    assert (done.files, done.fetched) == (145, 145)
    (done.path / "KRvK.rtbw").write_bytes(b"damaged")
    assert download_syzygy().fetched == 1
    assert {path.name: path.read_bytes() for path in done.path.iterdir()} == TABLES


def test_table_names_are_those_of_the_published_files(shared):
    assert {path.name for path in (shared / "data" / "syzygy").glob("*.rtbw")} <= set(TABLES)


def test_the_command_takes_a_mirror_from_its_option_or_the_environment(site, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["chessworth", "download", *arguments, "--json"])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr()

    monkeypatch.setenv("CHESSWORTH_SYZYGY_MIRROR", f"{site.url}/nowhere")
    status, printed = run("syzygy")
    assert status == 2
    assert "/nowhere/sha256 answers HTTP 404" in printed.err
    _, printed = run("syzygy", "--pieces", "3", "--mirror", f"{site.url}/")
    assert json.loads(printed.out)["files"] == 5
    assert json.loads(run("lichess", "2014-09")[1].out)["bytes"] == len(GAMES)
