"""The compiled parsers agree with python-chess."""

import random

import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board.fen import parse_fen
from chessworth.board.notation import from_boards, from_fens, from_move
from chessworth.compute.errors import ChessworthError
from chessworth.labelled.fens import fen_column, parse_fens, parse_moves, read_plain_fens


def test_many_fens_are_read_as_each_would_be(random_boards):
    texts = [b.fen(en_passant="fen") if row % 3 else b.epd() for row, b in enumerate(random_boards)]
    fens, positions = parse_fens(texts)
    assert fens == [parse_fen(text).fen() for text in texts]
    assert np.array_equal(positions, from_fens(texts))
    assert read_plain_fens(pl.Series(texts))[2].mean() > 0.99


def test_the_quick_way_accepts_nothing_that_the_parser_reads_otherwise(random_boards):
    rng, texts = random.Random(0), []
    for board in random_boards:
        letters = list(board.fen(en_passant="fen"))
        for _ in range(rng.choice([1, 1, 2])):
            letters[rng.randrange(len(letters))] = rng.choice("pnbrqkPNBRQKBbQq013689/ -w\0é")
        texts.append("".join(letters))
    positions, clocks, is_read = read_plain_fens(pl.Series(texts))
    assert 100 < is_read.sum() < len(texts) / 2
    fens = fen_column(positions[is_read], clocks[is_read]).to_list()
    assert fens == [parse_fen(texts[row]).fen() for row in np.flatnonzero(is_read)]
    assert np.array_equal(positions[is_read], from_fens(fens))


def test_the_first_bad_fen_is_named():
    with pytest.raises(ChessworthError, match="empty"):
        parse_fens([chess.STARTING_FEN, "8/8/8/8/8/8/8/8 w - -", "\ud800"])
    assert parse_fens([])[0] == []


SPECIAL = [
    "r3k2r/1P4P1/8/3pP3/8/2N1N3/1p4p1/R3K2R w KQkq d6",
    "r3k2r/1P4P1/8/8/3Pp3/2n1n3/1p4p1/R3K2R b KQkq d3",
    "4k3/8/8/8/Q6Q/8/1K6/4R2Q b - -",
    "1k6/8/8/8/Q6Q/8/1K6/4R2Q w - -",
]


@pytest.mark.parametrize(
    "spell",
    [
        chess.Board.san,
        chess.Board.lan,
        chess.Board.uci,
        lambda board, move: board.uci(move, chess960=True) + " e7e5",
        lambda board, move: board.san(move).replace("O", "0").replace("=", "") + "!",
    ],
)
def test_every_legal_move_is_read_in_each_notation(random_boards, spell):
    boards = [*random_boards[::60], *map(chess.Board, SPECIAL)]
    pairs = [(board, move) for board in boards for move in board.legal_moves]
    texts = pl.Series([spell(board, move) for board, move in pairs])
    found = parse_moves(texts, from_boards(board for board, _ in pairs))
    assert found.tolist() == [from_move(move) for _, move in pairs]


@pytest.mark.parametrize("text", ["Qe4", "e2e4", "O-O", "", None, "17", "e1e8q", "zz"])
def test_an_ambiguous_or_illegal_move_is_none(text):
    assert parse_moves(pl.Series([text], dtype=pl.String), from_fens(SPECIAL[3:])) == [0]
