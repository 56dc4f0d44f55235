import re

import chess
import numpy as np
import pytest

from chessworth import ChessworthError
from chessworth.board.notation import from_boards, to_move
from chessworth.compute.bundled import BUNDLED_TABLES
from chessworth.compute.frames import read_parquet
from chessworth.search.book.openings import book, openings
from chessworth.search.shipped.named import TABLE_NAMES, load_table
from tests.search.plain import evaluate

FEN = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N4p/PPPBBPPP/R3K2R w KQkq - 0 1"


@pytest.mark.parametrize("name", TABLE_NAMES)
def test_a_table_survives_its_file_and_evaluates_as_python_chess_does(name, tmp_path):
    table, board = load_table(name), chess.Board(FEN)
    (tmp_path / "t.csv").write_text(table.csv())
    again = load_table(tmp_path / "t.csv")
    assert np.abs(again.values - table.values).max() <= 0.00051
    pawns = evaluate(board, again.values) / 24_000
    assert again.evaluate(from_boards([board, board.mirror()])).pawns == pytest.approx(
        [pawns, -pawns]
    )


def test_pesto_has_its_published_values():
    values = load_table("pesto").values
    assert values[0, 1, chess.A8] == pytest.approx((337 - 167) / 100)
    assert values[1, 0, chess.A7] == pytest.approx((94 + 178) / 100)


def test_the_studied_tables_keep_their_squares():
    survey = read_parquet(BUNDLED_TABLES / "squares.parquet").filter(piece="knight")

    def value(method, phase, colour, square):
        return survey.filter(method=method, phase=phase, colour=colour, square=square)["value"][0]

    adjusted, paper = (load_table(name).values[:, 1, chess.C3] for name in ("adjusted", "paper"))
    assert adjusted[1] == pytest.approx(value("adjusted", "endgame", "white", "c3"))
    both = value("paper", "middlegame", "white", "c3") + value("paper", "middlegame", "black", "c6")
    assert paper[0] == pytest.approx(3 + both / 2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("pawn,c2,abc,1", "line 4: the middlegame value 'abc'"),
        ("pawn,c2,1,nan", "line 4: the endgame value"),
        ("pawn,c2,1,1e30", "line 4: the endgame value"),
        ("pawn,c9,1,1", "line 4: 'c9' is no square"),
        ("camel,c2,1,1", "line 4: 'camel' is none of"),
        ("pawn,c2,1", "line 4: the endgame value ''"),
        ("pawn,c2,1,5,1", "line 4: it has 5 cells"),
        ("pawn,a2,1,1", "line 4: the pawn on a2 is on line 2 too"),
        ("", "no row for the pawn on c2"),
    ],
)
def test_a_malformed_table_is_refused_with_its_row(row, message, tmp_path):
    lines = load_table("pesto").csv().splitlines()
    lines[3] = row
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(ChessworthError, match=message):
        load_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("encoding", "delimiter", "point"), [("utf-8-sig", ", ", "."), ("utf-16", ";", ",")]
)
def test_a_spreadsheets_table_is_read(encoding, delimiter, point, tmp_path):
    text = load_table("pesto").csv().title() + "Pawn,A1,0,0\n,,,\n"
    text = text.replace(",", delimiter).replace(".", point)
    (tmp_path / "t.csv").write_text(text, encoding, newline="\r\n")
    assert (load_table(tmp_path / "t.csv").values == load_table("pesto").values).all()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
        lambda text: "My table,,,\n,,,\n" + text,
        lambda text: text.replace("-", "\N{MINUS SIGN}"),
        lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text),
    ],
    ids=["sep", "title", "minus", "quoted"],
)
def test_a_spreadsheets_habits_change_no_value(saved, tmp_path):
    (tmp_path / "t.csv").write_text(saved(load_table("pesto").csv()), "utf-8")
    assert (load_table(tmp_path / "t.csv").values == load_table("pesto").values).all()


def test_openings_are_legal_distinct_and_kept_from_tuning():
    def position(line):
        board = chess.Board()
        for code in line.tolist():
            move = to_move(code)
            assert board.is_pseudo_legal(move)
            board.push(move)
        return board.epd()

    lines = np.concatenate([book(tuning=False), book(tuning=True)])
    assert len(set(map(position, lines))) == len(lines)
    assert len(np.unique(openings(1000, 1), axis=0)) == 1000
    assert (openings(10, 1) == openings(20, 1)[:10]).all()
    assert (openings(10, 1) != openings(10, 2)).any()
