import json
from collections import Counter

import chess
import numpy as np
import pytest

from chessworth.board.notation import from_boards
from chessworth.studies.influence.method.activity import activity
from chessworth.studies.influence.method.diagrams import describe, mobility_table
from chessworth.studies.influence.method.features import SHAPE, ScoreDistribution
from tests.studies.influence import oracle

UNSEEN = ScoreDistribution(np.zeros(SHAPE, np.int64))


@pytest.fixture(scope="module")
def published(shared):
    return json.loads((shared / "reference/influence.json").read_text())["positions"]


def by_square(board):
    return {piece.square: piece for piece in describe(board, UNSEEN).pieces}


def rows(marks):
    return ["".join(marks.get(8 * r + f, ".") for f in range(8)) for r in range(7, -1, -1)]


def test_every_published_cell(published):
    diagrams = [(chess.Board(p["fen"]), diagram) for p in published for diagram in p["diagrams"]]
    assert len(diagrams) == 6
    for board, diagram in diagrams:
        expected = [diagram["influence"], diagram["engagement"]]
        ours = by_square(board)[diagram["square"]]
        assert [ours.influence, ours.engagement] == expected
        plain = oracle.diagrams(oracle.letters(board), chess.parse_square(diagram["square"]))
        assert [rows(marks) for marks in plain] == expected


def test_the_published_constraint_maps(published):
    found = describe(chess.Board(published[0]["fen"]), UNSEEN)
    assert found.constraint_maps == published[0]["constraint_maps"]


def test_the_published_bishop_table(published):
    table = mobility_table(chess.Board(published[0]["fen"]), chess.C1)
    assert sorted((row.order, row.start, row.square, row.status) for row in table) == sorted(
        (row["order"], row["from"], row["to"], row["status"])
        for row in published[0]["bishop_c1_table"]
    )


def test_diagrams_and_scores_agree_with_the_oracle(random_boards):
    for board in random_boards[::50]:
        letters = oracle.letters(board)
        for name, piece in by_square(board).items():
            home = chess.parse_square(name)
            expected = [rows(marks) for marks in oracle.diagrams(letters, home)]
            assert [piece.influence, piece.engagement] == expected, (board.fen(), name)
            assert piece.score == oracle.score(letters, home)


def test_tables_agree_with_the_oracle(random_boards):
    names = chess.SQUARE_NAMES
    for board in random_boards[5::200]:
        for home in board.piece_map():
            contacts = oracle.contacts(oracle.letters(board), home)
            early = {contact.square for contact in contacts if contact.order < 3}
            expected = Counter(
                (c.order, names[c.start], names[c.square], oracle.status(c), c.constrained)
                for c in contacts
                if c.order < 3 or c.square not in early
            )
            table = mobility_table(board, home)
            found = Counter((c.order, c.start, c.square, c.status, c.constrained) for c in table)
            assert found == expected, (board.fen(), home)


def test_constraint_maps_agree_with_python_chess(random_boards):
    for board in random_boards[::100]:
        for name, diagram in describe(board, UNSEEN).constraint_maps.items():
            colour, marks = name == "white", {}
            for square in chess.SQUARES:
                if kinds := [board.piece_type_at(at) for at in board.attackers(colour, square)]:
                    marks[square] = (" PNNRQK" if colour else " pnnrqk")[min(kinds)]
            assert diagram == rows(marks)


def test_routes_name_moves_captures_and_clearances():
    board = chess.Board("4k3/8/8/1p6/8/8/P7/RN1nK3 w")
    routes = {(row.square, *row.route) for row in mobility_table(board, chess.A1)}
    assert ("a8", "a2-a4", "clear a4") in routes
    assert ("d8", "clear b1", "a1xd1") in routes
    assert ("c8", "clear b1", "a1-c1") in routes


def test_nothing_follows_the_capture_of_a_king():
    table = mobility_table(chess.Board("k7/8/8/8/8/8/8/R3K3 b"), chess.A1)
    assert any(row.square == "a8" and row.status == "enemy" for row in table)
    assert not any(row.start == "a8" for row in table)


def test_a_pawn_stops_on_the_last_rank():
    pawn = by_square(chess.Board("7k/P7/8/8/8/8/8/K7 w"))["a7"]
    assert pawn.influence == rows({chess.A7: "P", chess.A8: "1"})


def test_a_centred_queen_on_an_open_board_fits_the_buffer():
    board = chess.Board("7K/k7/8/8/4Q3/8/8/8 w")
    assert by_square(board)["e4"].score == oracle.score(oracle.letters(board), chess.E4)


@pytest.mark.parametrize(
    ("fen", "trapped"),
    [
        (chess.STARTING_FEN, []),
        # Spassky against Fischer, Reykjavik 1972, game 1, after 29...Bxh2 30.g3 h5 31.Ke2 h4 32.Kf3
        ("5k2/pp4p1/4pp2/1P6/7p/P3PKP1/5P1b/2B5 b", ["h2"]),
        ("6k1/1n3ppp/3p4/1ppPp3/1P2P3/2P5/5PPP/6K1 b", ["b7"]),
    ],
)
def test_trapped_pieces(fen, trapped):
    assert describe(chess.Board(fen), UNSEEN).trapped == trapped


def test_usual_scores_are_medians_and_percentiles(random_boards):
    positions = from_boards(board for board in random_boards if len(board.piece_map()) > 26)
    found = activity(positions)
    usual = ScoreDistribution.from_frame(ScoreDistribution.of(positions, found).to_frame())
    knights = found.quarters[found.pieces["kind"] == 1]
    assert usual.median(1, 30) == np.quantile(knights, 0.5, method="inverted_cdf") / 4
    assert usual.percentile(1, 27, 30) == pytest.approx(
        50 * ((knights < 30).mean() + (knights <= 30).mean())
    )
    assert usual.median(1, 26) is None
    assert usual.percentile(1, 26, 30) is None
