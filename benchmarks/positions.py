"""Reading labelled positions into packed ones, against a loop that makes python-chess boards.

The loop is spared the check that each position is possible, and the packing. Our side also settles
the view and the unit, and reads EPD's best moves.
"""

import csv
import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import chess
import chess.pgn

from benchmarks.measure import STARTER, Result, rate
from chessworth.games.text import read_text
from chessworth.labelled.reader import LabelSettings, open_labelled
from tests.labelled.writers import block, chain, material

GAMES, COPIES = 150, 40
Game = list[tuple[chess.Board, chess.Move, int]]


def _games() -> list[Game]:
    """Each position with its move, and a score for the mover that follows the material."""
    text, games = io.StringIO(read_text(STARTER / "masters.pgn.zst")), []
    while len(games) < GAMES:
        board, rows = chess.Board(), []
        for move in chess.pgn.read_game(text).mainline_moves():
            score = (100 * material(board) + board.ply() % 23) * (1 if board.turn else -1)
            rows.append((board.copy(stack=False), move, score))
            board.push(move)
        games.append(rows)
    return games


def _ours(data: bytes) -> float:
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()

        def read() -> int:
            with open_labelled(Path(file.name), LabelSettings()) as labelled:
                return sum(map(len, labelled.parts))

        return rate(read)


def _csv_loop(text: str) -> Callable[[], int]:
    return lambda: len([(chess.Board(fen), int(cp)) for fen, cp in csv.reader(text.splitlines())])


def _epd_loop(text: str) -> Callable[[], int]:
    return lambda: len([chess.Board.from_epd(line) for line in text.splitlines()])


def run() -> dict[str, Result]:
    games = _games()
    rows = [row for game in games for row in game]
    table = "".join(f"{board.fen()},{score:+}\n" for board, _, score in rows)
    epd = "".join(
        f"{board.epd()} acd 20; bm {board.san(move)}; ce {score:+};\n"
        for board, move, score in rows
    )
    chains = b"".join(chain(game, 0) for game in games)
    csv_loop, epd_loop = rate(_csv_loop(table)), rate(_epd_loop(epd), repeats=2)
    return {
        "positions_csv": Result(
            _ours(f"FEN,Evaluation\n{table * COPIES}".encode()), csv_loop, "rows/s", at_least=20
        ),
        "positions_epd": Result(_ours((epd * COPIES).encode()), epd_loop, "rows/s", at_least=20),
        "positions_binpack": Result(
            _ours(block(chains * COPIES) * 3), csv_loop, "rows/s", at_least=50
        ),
    }
