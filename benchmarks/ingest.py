"""PGN to Parquet, against python-chess reading and replaying the same games."""

import io
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import chess.pgn

from benchmarks.measure import STARTER, Result, rate
from chessworth.compute.executors import WORKERS
from chessworth.games.ingest import ingest
from chessworth.games.text import read_text

GAMES = STARTER / "masters.pgn.zst"
COPIES = 10
"""Ours reads the games this many times over, from one file, to run for long enough to time."""


def _python_chess(text: str) -> int:
    stream, count = io.StringIO(text), 0
    while (game := chess.pgn.read_game(stream)) is not None:
        board = game.board()
        for move in game.mainline_moves():
            board.push(move)
        count += 1
    return count


def run() -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, {WORKERS: "1"}):
        copies = Path(scratch, GAMES.name)
        copies.write_bytes(GAMES.read_bytes() * COPIES)
        ours = rate(lambda: ingest([copies], Path(scratch), keep_duplicates=True).games)
    text = read_text(GAMES)
    return {"ingest": Result(ours, rate(lambda: _python_chess(text)), "games/s", at_least=25)}
