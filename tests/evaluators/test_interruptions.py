"""Real `chessworth evaluate` processes that are killed, interrupted, or share a store."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from chessworth.board.notation import from_fens
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.store import Label, open_store
from tests.waiting import wait_for


@pytest.fixture
def fens(random_boards):
    return [board.fen() for board in random_boards[:240]]


@pytest.fixture
def start(stockfish, fens, tmp_path):
    (tmp_path / "fens.txt").write_text("\n".join(fens))
    started = []

    def launch(nodes=2000):
        command = ["-m", "chessworth", "evaluate", "--fens", "fens.txt", "--json", "--nodes"]
        process = subprocess.Popen(
            [sys.executable, *command, str(nodes)],
            cwd=tmp_path,
            env={**os.environ, "CHESSWORTH_CACHE": str(tmp_path), "CHESSWORTH_WORKERS": "2"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        started.append(process)
        return process

    yield launch
    for process in started:
        process.kill()


def stored(path):
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute("SELECT count(*) FROM labels").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_run_keeps_its_work_and_resumes_to_the_same_labels(start, fens, tmp_path):
    store, process = tmp_path / "labels.sqlite", start()
    wait_for(lambda: stored(store))
    engines = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    wait_for(lambda: all(map(gone, engines)))
    kept, positions = stored(store), from_fens(fens)

    resumed, undisturbed = Engine(nodes=2000, store=store), Engine(nodes=2000)
    assert (
        resumed.evaluate(positions).pawns.tolist() == undisturbed.evaluate(positions).pawns.tolist()
    )
    assert 0 < resumed.searched == undisturbed.searched - kept


def test_ctrl_c_leaves_no_engine_running(start):
    process = start(nodes=10**10)
    wait_for(lambda: len(psutil.Process(process.pid).children()) == 2)
    engines = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert all(map(gone, engines))


def test_two_runs_share_a_new_store(start, fens, tmp_path):
    first, second = (json.loads(run.communicate()[0]) for run in [start(500), start(500)])
    assert first == second
    engine = Engine(nodes=500, store=tmp_path / "labels.sqlite")
    assert engine.evaluate(from_fens(fens)).pawns.tolist() == [value["pawns"] for value in first]
    assert engine.searched == 0


def test_a_damaged_or_newer_store_is_named_and_left_alone(tmp_path):
    path = tmp_path / "labels.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ChessworthError, match="Upgrade"), open_store(path, "engine", 1):
        pass
    path.write_bytes(b"no database" * 100)
    with pytest.raises(ChessworthError, match="damaged"), open_store(path, "engine", 1):
        pass
    assert path.read_bytes() == b"no database" * 100


def test_a_full_store_keeps_what_it_had(tmp_path):
    def overfill(store):
        store.put({b"first": Label(1, None, 2)})
        store._database.execute("PRAGMA max_page_count = 5")  # SQLite's own "disk is full"
        store.put({bytes([n]) * 64: Label(1, None, 2) for n in range(256)})

    path = tmp_path / "labels.sqlite"
    with (
        pytest.raises(ChessworthError, match="disk is full"),
        open_store(path, "'; --", 1) as store,
    ):
        overfill(store)
    assert stored(path) == 1
