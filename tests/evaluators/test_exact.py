import csv
import io
import shutil

import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_fens
from chessworth.board.position import to_frame
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.exact import Syzygy
from chessworth.evaluators.judging import move_values
from chessworth.evaluators.table import LabelTable
from chessworth.games.text import read_text
from chessworth.studies.endgames.method.labels import LabelEndgames, label_endgames, open_tables
from tests.conftest import ROOT
from tests.evaluators.conftest import SYZYGY

WON, LOST = "8/6Q1/8/8/8/5K2/7k/8 w - -", "8/6Q1/8/8/8/5K2/7k/8 b - -"
ROOKS = "8/8/4k3/4p3/r7/8/8/1R2K3 w - -"


def games_of(fens):
    return to_frame(from_fens(fens)).with_columns(game=pl.int_range(pl.len()), ply=0)


def table_of(folder, text):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return LabelTable(path)


def test_syzygy_gives_the_starters_values():
    text = read_text(ROOT / "data/starter/endgame-wdl.csv.zst")
    rows = list(csv.DictReader(io.StringIO(text)))
    rows = [row for row in rows if sum(map(str.isalpha, row["fen"].split()[0])) == 3] + rows[::500]
    ours = Syzygy(SYZYGY).wdl(from_fens(row["fen"] for row in rows))
    known = ~np.isnan(ours)
    assert 400 < known.sum() < len(rows)
    assert ours[known].tolist() == np.array([int(row["wdl"]) for row in rows])[known].tolist()


def test_syzygy_does_not_answer_by_a_winning_capture_alone():
    fen = "8/8/4k3/8/r7/8/8/R3K3 w - -"  # Rxa4 wins, but there is no KRvKR table
    assert not Syzygy(SYZYGY).evaluate(from_fens([fen])).known[0]


def test_syzygy_values_moves():
    board = chess.Board("8/8/8/8/8/8/1q6/K6k w")
    assert [(v.san, v.score) for v in move_values(board, Syzygy(SYZYGY))] == [("Kxb2", 0.5)]


def test_a_damaged_syzygy_table_is_named(tmp_path):
    shutil.copyfile(SYZYGY / "KQvK.rtbw", tmp_path / "KQvK.rtbw")
    assert Syzygy(tmp_path).evaluate(from_fens([WON, LOST])).score.tolist() == [1, 1]
    (tmp_path / "KQvK.rtbw").write_bytes((tmp_path / "KQvK.rtbw").read_bytes()[:100])
    with pytest.raises(ChessworthError, match=r"KQvK\.rtbw .* damaged"):
        Syzygy(tmp_path).wdl(from_fens([WON]))


@pytest.mark.parametrize(
    "text",
    [
        f"fen,wdl\n{WON},2\n{LOST},-2",
        f"\ufeffMy endings;;\r\n;;\r\nWDL; FEN ;note\r\n2,0;{WON};a\r\n;;\r\n−2;{LOST} 3 9;b\r\n",
        f'sep=,\n"fen","wdl"\n"{WON}","+2"\nfen,wdl\n"{LOST[:-4]}","-2.0"\n',
        f"fen;wdl\n{WON};2,00E+00\n{LOST};-2e0\n",
        f"fen\twdl\n{WON}\t2\n{LOST}\t-2\n".encode("utf-16"),
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    wdl = table_of(tmp_path, text).wdl(from_fens([WON, LOST, ROOKS]))
    np.testing.assert_equal(wdl, [2, -2, np.nan])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{WON},2", "needs a header"),
        ("fen,wdl\n", "no rows"),
        (f"fen,wdl\n{WON},0.5", "line 2: wdl"),
        (f"fen,wdl\n{WON},", "line 2: wdl"),
        (f"fen,wdl\n{WON},2\n{WON},0", "line 3: .* another value"),
        (f"fen,wdl\n{WON[2:]},2", "line 2: .* not a FEN"),
    ],
)
def test_bad_tables_name_the_line(tmp_path, text, reason):
    with pytest.raises(ChessworthError, match=reason):
        table_of(tmp_path, text)


@pytest.mark.parametrize(("cursed_as_draw", "scores"), [(True, [0.5, 0]), (False, [1, 0])])
def test_scores_are_for_the_mover(tmp_path, cursed_as_draw, scores):
    table = table_of(tmp_path, f"fen,wdl\n{WON},1\n{LOST},-2")
    games = games_of([chess.STARTING_FEN, WON, LOST, "8/8/8/8/8/5K2/7k/8 w"])
    labels, _ = label_endgames(games, LabelEndgames(cursed_as_draw=cursed_as_draw), [table])
    assert labels["score"].to_list() == scores


def test_a_folder_serves_label_tables_and_syzygy(tmp_path):
    shutil.copyfile(SYZYGY / "KQvK.rtbw", tmp_path / "KQvK.rtbw")
    table_of(tmp_path, f"fen,wdl\n{ROOKS},0")
    labels, _ = label_endgames(games_of([ROOKS, WON]), LabelEndgames(), open_tables(tmp_path))
    assert labels["source"].to_list() == ["table.csv", f"Syzygy ({tmp_path.name})"]


def test_missing_values_are_counted_and_too_many_stop_the_run(tmp_path):
    games, tables = games_of([WON, ROOKS]), [table_of(tmp_path, f"fen,wdl\n{WON},2")]
    with pytest.raises(ChessworthError, match=r"(?s)KRPvKR.*chessworth download syzygy"):
        label_endgames(games, LabelEndgames(), tables)
    labels, counts = label_endgames(games, LabelEndgames(max_missing=0.5), tables)
    assert (labels.height, counts["missing"]) == (1, 1)


def test_engine_labels_are_marked_and_checked(stockfish, tmp_path):
    drawn = "8/8/8/8/8/8/1q6/K6k w - -"
    tables = [table_of(tmp_path, f"fen,wdl\n{WON},2\n{drawn},2")]  # the second value is false
    games = games_of([WON, drawn, LOST])
    labels, counts = label_endgames(games, LabelEndgames(), tables, Engine(nodes=1000))
    assert labels.select("wdl", "exact").row(2) == (-2, False)
    assert (counts["by_engine"], counts["engine_agreement"]) == (1, 0.5)
