import contextlib
import os
import pathlib
import signal
import urllib.request

import pytest

import chessworth
from chessworth.pipeline.mlflow_store import QUIET
from tests.pipeline.lab import Lab
from tests.waiting import free_port, wait_for

os.environ.update(QUIET)


def pytest_collection_modifyitems(items):
    """The tiny run is the longest test, so it starts first."""
    here = pathlib.Path(__file__).parent
    items.sort(key=lambda item: here not in item.path.parents)


@pytest.fixture(scope="session")
def finished(stockfish, tmp_path_factory):
    """A tiny project after its first `dvc repro`, committed. Tests that change it take `lab`."""
    lab = Lab(chessworth.init(tmp_path_factory.mktemp("finished") / "lab"))
    lab.shrink()
    lab.link_source()
    lab.stages = lab.repro()
    lab.run("git", "add", "--all")
    lab.run("git", "commit", "--message", "Run")
    return lab


@pytest.fixture
def lab(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


@pytest.fixture
def serve():
    """Start a server command on a free port of this machine, and give its address when it is up."""
    servers = []

    def answers(url):
        assert servers[-1].poll() is None
        with contextlib.suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return True

    def start(lab, *command):
        port = free_port()
        servers.append(lab.start(*command, f"--port={port}", start_new_session=True))
        wait_for(lambda: answers(f"http://127.0.0.1:{port}"))
        return f"http://127.0.0.1:{port}"

    yield start
    for server in servers:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
