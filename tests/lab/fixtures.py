import contextlib
import os
import pathlib
import signal
import urllib.request

import pytest

import chessworth
from chessworth.lab.mlflow_store import QUIET
from tests.lab.lab import Lab
from tests.waiting import free_port, wait_for

os.environ.update(QUIET)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tiny run is the longest test, so it starts first, and only one worker makes it."""
    for item in items:
        if "finished" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("repro"))
    items.sort(key=lambda item: "finished" not in item.fixturenames)


@pytest.fixture(scope="session")
def finished(stockfish, tmp_path_factory):
    """A tiny project after its first `dvc repro`, committed. Tests that change it take `lab`."""
    lab = Lab(chessworth.init(tmp_path_factory.mktemp("finished") / "lab"))
    lab.shrink()
    spied = Lab(lab.folder)
    paths = [str(pathlib.Path(__file__).with_name("spy")), os.environ.get("PYTHONPATH")]
    spied.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    spied.environment["IMPORTS_LOG"] = str(lab.folder.parent / "imports")
    lab.stages = spied.repro()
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

    def start(lab, *command, path=""):
        port = free_port()
        servers.append(lab.start(*command, f"--port={port}", start_new_session=True))
        wait_for(lambda: answers(f"http://127.0.0.1:{port}{path}"))
        return f"http://127.0.0.1:{port}"

    yield start
    for server in servers:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page asks for anything else or reports an error."""
    context, problems = browser.new_context(offline=True), []

    def open_page(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert problems == []
