import random

import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board.rules import playable
from chessworth.compute.errors import ChessworthError
from chessworth.labelled import binpack
from chessworth.labelled.reader import read_positions
from tests.labelled.writers import block, chain

STARTS = [
    "r3k2r/1P4P1/8/3pP3/8/8/1p4p1/R3K2R w KQkq d6 0 30",
    "r3k2r/p1p1p1p1/8/1P1P4/4pP1p/8/P1P3P1/R3K2R b Qk f3 0 9",
]


@pytest.fixture(scope="module")
def games():
    """Short random games, rich in castling, promotions and en passant."""
    rng, games = random.Random(0), []
    for number in range(80):
        board, rows = chess.Board(STARTS[number % 2]), []
        while len(rows) <= number % 12 and (moves := list(board.legal_moves)):
            rare = [move for move in moves if board.is_castling(move) or board.is_en_passant(move)]
            move = rng.choice(moves + 6 * rare)
            rows.append((board.copy(stack=False), move, rng.randint(-30, 30) ** 3))
            board.push(move)
        games.append(rows)
    return games


def test_chains_decode_as_they_were_written(games, write):
    blocks = (block(b"".join(chain(rows, 1) for rows in part)) for part in (games[:9], games[9:]))
    frame = read_positions(write(b"".join(blocks)))
    boards, moves, scores = zip(*(row for rows in games for row in rows), strict=True)
    assert frame["fen"].to_list() == [board.fen() for board in boards]
    assert frame["move"].to_list() == [move.uci() for move in moves]
    signs = np.array([1 if board.turn else -1 for board in boards])
    assert frame["pawns"].to_numpy() == pytest.approx(signs * scores / 208)
    assert frame["result"].to_list() == [rows[0][0].turn for rows in games for _ in rows]


def test_marks_for_no_score_and_for_mates(games, write):
    scores = [32002, 31997, -31998, 50]
    rows = [(*row[:2], score) for row, score in zip(games[10], scores, strict=False)]
    frame = read_positions(write(block(chain(rows, 0))), unit=100)
    assert frame["pawns"].to_list() == [None, None, None, -0.5]
    assert frame["mate"].to_list() == [None, -2, -1, None]


def test_a_cut_file_keeps_its_whole_chains(games, write, capsys):
    data = block(chain(games[4], 0) + chain(games[11], 0))
    assert read_positions(write(data[:-3])).height == len(games[4])
    assert "block 1: The file is cut short" in capsys.readouterr().err


def test_a_block_past_the_limit_is_refused(games, write):
    with pytest.raises(ChessworthError, match="damaged binpack: block 2"):
        read_positions(write(block(chain(games[0], 0)) + b"BINP\xff\xff\xff\x7f"))


def test_damage_never_gives_an_impossible_position(games):
    rng, data = random.Random(0), b"".join(chain(rows, 0) for rows in games[:12])
    damaged = 0
    for _ in range(2000):
        changed = bytearray(data)
        changed[rng.randrange(len(data))] = rng.randrange(256)
        found = binpack.decode(bytes(changed))
        assert playable(found.positions).all()
        damaged += not found.is_whole
    assert damaged > 500


def test_the_sample_decodes_whole(shared):
    folder = shared / "data/labelled"
    frame = read_positions(folder / "stockfish.binpack")
    assert frame.height == 434_921
    truth, found = pl.read_csv(folder / "stockfish-every-200th.csv"), frame.gather_every(200)
    assert found["fen"].equals(truth["fen"].str.replace(" 0$", " 1"))
    assert found["move"].equals(truth["move"])
    signs = np.where(truth["fen"].str.contains(" w "), 1, -1)
    assert (found["result"] == (truth["result"] * signs + 1) / 2).all()
    scores = np.where(truth["score"].abs() > 31_000, np.nan, truth["score"] * signs / 208)
    np.testing.assert_allclose(found["pawns"], scores)
    assert read_positions(folder / "stockfish-every-200th.csv")["pawns"].equals(found["pawns"])
