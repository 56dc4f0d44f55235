import sys
from pathlib import Path

import pytest

from chessworth.board.notation import from_boards

SYZYGY = Path(__file__).parent / "syzygy"
"""Ronald de Man's five WDL tables for three pieces, which are free of copyright."""

FAKE_ENGINE = """#!{python}
import os, sys, time
from pathlib import Path

for line in sys.stdin:
    if line.startswith("uci\\n"):
        print("id name {name}\\nuciok", flush=True)
    elif line.startswith("isready"):
        print("readyok", flush=True)
    elif line.startswith("ucinewgame"):
        searches = 0
    elif line.startswith("position"):
        searches += 1
        fen, once = line, Path(__file__ + ".failed")
    elif line.startswith("go"):
        if {when}:
            once.touch()
            {fault}
        print(f"info depth 1 score cp {{{score}}}\\nbestmove {move}", flush=True)
"""


@pytest.fixture
def fake_engine(tmp_path):
    """An engine whose score is the length of its position command, with a fault to order."""

    def make(when="False", fault="pass", name="Fake", score="len(fen)", move="a1a2"):
        path = tmp_path / "fake engine"
        path.write_text(FAKE_ENGINE.format(python=sys.executable, **locals()))
        path.chmod(0o755)
        return path

    return make


@pytest.fixture(scope="session")
def positions(random_boards):
    return from_boards([board for board in random_boards[::40] if not board.is_game_over()])
