"""A real scheduler and real worker processes, on this machine."""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import chessworth
from chessworth.board.notation import from_boards
from chessworth.board.walks import walk_scores
from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import run_shards
from chessworth.evaluators.engine import Engine
from tests.evaluators.test_interruptions import stored
from tests.waiting import free_port, wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and a function that starts workers, each in its own folder."""
    distributed = pytest.importorskip("distributed")
    workers = []

    def start(count, **environment):
        for number in range(len(workers), len(workers) + count):
            (folder := tmp_path / f"worker{number}").mkdir()
            options = ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
            command = [sys.executable, "-m", "dask", "worker", address, *options]
            workers.append(subprocess.Popen(command, cwd=folder, env={**os.environ, **environment}))
        wait_for(lambda: len(local.scheduler.workers) == len(workers))
        return workers

    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address="127.0.0.1:0"
    ) as local:
        address = local.scheduler_address
        yield address, start
        for worker in workers:
            worker.kill()
            worker.wait()


def test_results_are_identical_with_a_worker_killed_halfway(
    cluster, stockfish, random_boards, tmp_path, monkeypatch
):
    address, start = cluster
    positions, store = from_boards(random_boards), tmp_path / "labels.sqlite"
    labels, walks = Engine(nodes=1000).evaluate(positions), walk_scores(positions, walks=4)
    workers = start(2)
    at_kill = []

    def kill_one():
        wait_for(lambda: stored(store) > len(positions) // 3)
        workers[0].kill()
        at_kill.append(stored(store))

    monkeypatch.setenv("CHESSWORTH_SCHEDULER", address)
    threading.Thread(target=kill_one, daemon=True).start()
    remote = Engine(nodes=1000, store=store).evaluate(positions)
    assert at_kill[0] < stored(store)
    assert np.array_equal(remote.pawns, labels.pawns)
    assert np.array_equal(remote.best_move, labels.best_move)
    np.testing.assert_equal(walk_scores(positions, walks=4), walks)
    assert not any((tmp_path / "worker1").iterdir())


def test_a_worker_with_another_engine_is_refused(
    cluster, stockfish, random_boards, tmp_path, monkeypatch
):
    address, start = cluster
    other = tmp_path / "other"
    other.write_text(f"#!/bin/sh\n'{stockfish}' | sed -u 's/^id name .*/id name Other 1/'\n")
    other.chmod(0o755)
    start(1, CHESSWORTH_STOCKFISH=str(other))
    monkeypatch.setenv("CHESSWORTH_SCHEDULER", address)
    with pytest.raises(ChessworthError, match="has Other 1"):
        Engine(nodes=100).evaluate(from_boards(random_boards[:4]))


def test_a_worker_with_other_code_is_refused_until_it_restarts(cluster, tmp_path, monkeypatch):
    address, start = cluster
    copy = tmp_path / "installed" / "chessworth"
    shutil.copytree(Path(chessworth.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
    walks = copy / "board" / "walks.py"
    source = walks.read_text()
    walks.write_text(source + "ANOTHER_VERSION = True\n")
    start(1, PYTHONPATH=str(copy.parent))
    monkeypatch.setenv("CHESSWORTH_SCHEDULER", address)
    for _ in range(2):  # the second time its files are right, but not what it has loaded
        with pytest.raises(ChessworthError, match=r"runs other code \(board/walks\.py\)"):
            list(run_shards(abs, [-1]))
        walks.write_text(source)


def test_a_run_says_where_it_sends_work_and_uses_late_workers(cluster, monkeypatch, capsys):
    address, start = cluster
    start(1)
    monkeypatch.setenv("CHESSWORTH_SCHEDULER", address)
    parents, joined = set(), False
    for _, parent in run_shards(subprocess.getoutput, ["sleep 0.05; echo $PPID"] * 2000):
        parents.add(int(parent))
        if not joined:
            workers, joined = start(3), True  # more than the shards in flight for the first
        if len(parents) == 4:
            break
    assert parents == {worker.pid for worker in workers}
    assert f"Sending work to the Dask scheduler at {address}" in capsys.readouterr().err


def test_a_scheduler_that_dies_is_a_plain_error(tmp_path, monkeypatch, capfd):
    pytest.importorskip("distributed")
    address = f"tcp://127.0.0.1:{free_port()}"
    dask, quiet = [sys.executable, "-m", "dask"], {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    local = ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    ready = tmp_path / "scheduler.json"
    scheduler = subprocess.Popen(
        [*dask, "scheduler", f"--host={address}", f"--scheduler-file={ready}", *local], **quiet
    )
    worker = subprocess.Popen(
        [*dask, "worker", address, "--no-nanny", "--host=127.0.0.1", *local], **quiet
    )
    monkeypatch.setenv("CHESSWORTH_SCHEDULER", address)
    try:
        wait_for(ready.exists)
        results = run_shards(time.sleep, [0.05] * 1000)
        next(results)
        scheduler.kill()
        with pytest.raises(ChessworthError, match=r"scheduler at .* has gone"):
            list(results)
    finally:
        for process in (scheduler, worker):
            process.kill()
            process.wait()
    assert "Traceback" not in capfd.readouterr().err
