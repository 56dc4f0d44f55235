import io
from typing import NamedTuple

import chess
import chess.pgn
import pytest

from chessworth.games.text import read_text
from tests.conftest import ROOT
from tests.labelled.writers import material


class Labelled(NamedTuple):
    """A position of a master game, with White's labels."""

    game: int
    board: chess.Board
    fen: str
    move: chess.Move
    cp: int
    result: float

    @property
    def sign(self):
        return 1 if self.board.turn else -1


@pytest.fixture(scope="session")
def rows():
    """Thirty games. The score is the material, and a lead for the side that will win."""
    text = io.StringIO(read_text(ROOT / "data/starter/masters.pgn.zst"))
    found = []
    for number in range(30):
        game = chess.pgn.read_game(text)
        result = {"1-0": 1, "0-1": 0}.get(game.headers["Result"], 0.5)
        board = game.board()
        for move in game.mainline_moves():
            cp = 100 * material(board) + round((result - 0.5) * 2 * board.ply()) + 13
            found.append(Labelled(number, board.copy(stack=False), board.fen(), move, cp, result))
            board.push(move)
    return found


@pytest.fixture
def write(tmp_path):
    """Writes lines or bytes to a file, whose name says nothing of its format."""

    def write(content, name="data", encoding="utf-8"):
        data = content if isinstance(content, bytes) else "\n".join(content).encode(encoding)
        (path := tmp_path / name).write_bytes(data)
        return path

    return write
