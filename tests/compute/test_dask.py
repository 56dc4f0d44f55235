"""A real scheduler and real worker processes, on this machine."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from chessworth.board.notation import from_boards
from chessworth.board.walks import walk_scores
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from tests.evaluators.test_interruptions import stored
from tests.waiting import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and a function that starts workers, each in its own folder."""
    distributed = pytest.importorskip("distributed")
    workers = []

    def start(count, **environment):
        for number in range(count):
            (folder := tmp_path / f"worker{number}").mkdir()
            options = ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
            command = [sys.executable, "-m", "dask", "worker", address, *options]
            workers.append(subprocess.Popen(command, cwd=folder, env={**os.environ, **environment}))
        wait_for(lambda: len(local.scheduler.workers) == count)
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
