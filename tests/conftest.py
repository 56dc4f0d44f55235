"""Fixtures for what a machine may lack. Each skips, with the reason, when it is absent."""

import random
import shutil
from pathlib import Path

import chess
import pytest
from hypothesis import settings

from chessworth.compute.errors import ChessworthError

pytest_plugins = ["tests.lab.fixtures"]

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    """Keep tests away from the user's label cache, scheduler, tracking server and sweep storage."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHESSWORTH_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in (
            "CHESSWORTH_SCHEDULER",
            "DASK_SCHEDULER_ADDRESS",
            "MLFLOW_TRACKING_URI",
            "CHESSWORTH_SWEEP_STORAGE",
            "DVC_ROOT",
        ):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the reference data in ../shared")
    return folder


@pytest.fixture(scope="session")
def stockfish():
    from chessworth.evaluators.settings import find_stockfish

    try:
        return find_stockfish()
    except ChessworthError:
        pytest.skip("needs Stockfish; run `make setup`")


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, driven by Playwright, that can resolve no host but this machine."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    flags = [
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def random_boards():
    """About 3,000 positions from seeded random games, from the first move to bare endings."""
    rng = random.Random(0)
    boards = []
    for _ in range(12):
        board = chess.Board()
        while board.ply() < 300 and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
            boards.append(board.copy(stack=False))
    return boards
