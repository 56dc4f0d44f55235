"""Every format gives the same rows, or a message that names the cause."""

import gzip
import io
import json
import random

import chess
import numpy as np
import polars as pl
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.games import text
from chessworth.labelled import reader
from chessworth.labelled.reader import read_fens, read_positions

WON, LOST = "8/8/8/4k3/8/8/3QK3/8 w - -", "8/8/8/4k3/8/8/3QK3/8 b - -"
MATED = "R5k1/8/6K1/8/8/8/8/8 b - -"
SPELLED = {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}


def signed(row):
    return round(2 * row.result - 1) * row.sign


def comma(value):
    return str(value).replace(".", ",").replace("-", "−")


def epd(row):
    clocks = f"hmvc {row.board.halfmove_clock}; fmvn {row.board.fullmove_number};"
    labels = f'ce {row.cp * row.sign:+}; c9 "{SPELLED[row.result]}";'
    return f'{row.fen.rsplit(" ", 2)[0]} id "a; ce 5"; {labels} {clocks} sm {row.move};'


def plain(row):
    score = round(row.cp * row.sign * 2.08)
    return f"fen {row.fen}\nmove {row.move}\nscore {score}\nply 1\nresult {signed(row)}\ne"


FORMS = {
    "kaggle": ("FEN,Evaluation", lambda r: f"{r.fen},{r.cp:+}", "pawns"),
    "mover in pawns": ("eval\tfen", lambda r: f"{r.cp * r.sign / 100}\t{r.fen}", "pawns"),
    "pandas": (",fen,score,move", lambda r: f"{r.game},{r.fen},{r.cp}.0,{r.move}", "pawns move"),
    "r": ('"","position","sf"', lambda r: f'"{id(r)}","{r.fen}",{r.cp}', "pawns"),
    "excel": (
        "\ufeffsep=;\r\nMy positions;;\r\nFEN;Score;Result;\r",
        lambda r: f"{r.fen};{comma(r.cp / 100)};{comma(r.result)};\r",
        "pawns result",
    ),
    "sheets": ("fen,eval", lambda r: f'{r.fen},"{comma(r.cp / 100)}"', "pawns"),
    "no header": ("", lambda r: f"{r.fen},{r.cp * r.sign},{signed(r) + 1}", "pawns result"),
    "two views": ("fen,cp,wdl", lambda r: f"{r.fen},{r.cp * r.sign},{r.result}", "pawns result"),
    "chances": ("fen,cp,wdl,pv,line", lambda r: f"{r.fen},{r.cp},90 900 10,,", "pawns"),
    "results": ("fen,outcome", lambda r: f"{r.fen},{signed(r)}", "result"),
    "spelled": ("fen,score", lambda r: f"{r.fen},{SPELLED[r.result]}", "result"),
    "epd": ("# a note", epd, "pawns result move"),
    "texel": ("", lambda r: f"{r.fen} [{float(r.result)}]", "result"),
    "bare result": ("", lambda r: f"{r.fen} {SPELLED[r.result]}", "result"),
    "texel with score": ("", lambda r: f"{r.fen} [{r.result}] {r.cp}", "pawns result"),
    "pipes": ("", lambda r: f"{r.fen} | {r.cp} | {float(r.result)}", "pawns result"),
    "mover's pipes": (
        "",
        lambda r: f"{r.fen}|{r.cp * r.sign}|{(signed(r) + 1) / 2}",
        "pawns result",
    ),
    "spelled pipes": (
        "",
        lambda r: f"{r.fen} | {r.cp * r.sign} | {SPELLED[r.result]}",
        "pawns result",
    ),
    "plain": ("", plain, "pawns result move"),
}


def assert_rows(frame, rows, columns):
    assert frame["fen"].to_list() == [row.fen for row in rows]
    truth = {
        "pawns": pytest.approx([row.cp / 100 for row in rows], abs=0.003),
        "result": [row.result for row in rows],
        "move": [row.move.uci() for row in rows],
    }
    for name, values in truth.items():
        assert frame[name].to_list() == (values if name in columns else [None] * len(rows)), name


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_whites_labels(rows, write, form, monkeypatch):
    monkeypatch.setattr(reader, "PORTION_SIZE", 50_000)
    header, line, columns = FORMS[form]
    path = write([header, *map(line, rows)])
    assert_rows(read_positions(path), rows, columns)
    assert read_fens(path)[0] == [row.fen for row in rows]


@pytest.mark.parametrize("form", ["kaggle", "mover in pawns", "results"])
def test_shuffled_rows_are_settled_by_their_material(rows, write, form):
    header, line, columns = FORMS[form]
    rows = random.Random(0).sample(rows, 1000)
    assert_rows(read_positions(write([header, *map(line, rows)])), rows, columns)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet(rows, write, pack):
    table = pl.DataFrame(
        [(row.fen, row.cp * row.sign / 100, [1], b"\xff", row.result) for row in rows],
        {"FEN": pl.Categorical, "eval": pl.Float32, "a": pl.List(int), "b": bytes, "result": float},
        orient="row",
    )
    table.write_parquet(data := io.BytesIO())
    assert_rows(read_positions(write(pack(data.getvalue()))), rows, "pawns result")
    with pytest.raises(ChessworthError, match="damaged Parquet"):
        read_positions(write(data.getvalue()[:-100]))


def test_parquet_whose_text_is_damaged_is_refused(write):
    table = pl.DataFrame({"fen": [WON], "cp": [5]})
    table.write_parquet(data := io.BytesIO(), compression="uncompressed")
    with pytest.raises(ChessworthError, match="damaged Parquet"):
        read_positions(write(data.getvalue().replace(b"4k3", b"4\xff3")))


def test_its_own_frames_read_back(rows, write, tmp_path):
    frame = read_positions(write(map(epd, rows[:9]), encoding="utf-16"))
    frame.write_csv(tmp_path / "a.csv")
    assert read_positions(tmp_path / "a.csv").equals(frame)


def test_lichess_takes_the_first_line_of_the_deepest_evaluation(write):
    evals = [
        {"pvs": [{"cp": 10, "line": "a8a7"}], "depth": 20},
        {"pvs": [{"cp": 48, "line": "e8h8 e1e2"}, {"cp": 90, "line": "a8a7"}], "depth": 55},
    ]
    mate = [{"pvs": [{"mate": 7, "line": "e5f5"}], "depth": 9}]
    records = [
        {"fen": "r3k2r/8/8/8/8/8/8/4K3 b kq -", "evals": evals},
        {"fen": LOST, "evals": mate},
    ]
    frame = read_positions(write(gzip.compress("\n".join(map(json.dumps, records)).encode())))
    assert frame.drop("fen").rows() == [(0.48, None, None, "e8g8", 55), (None, 7, None, "e5f5", 9)]


def test_pgn_gives_the_positions_that_have_an_eval(write, capsys):
    game = "1. Nf3 {[%eval 0.2]} Nf6 {[%eval #-3]} 2. e4 Ng8 {[%eval 1.5]} 0-1"
    frame = read_positions(write(['[Result "0-1"]', "", game, "", '[Result "*"]', "", "1. e5 *"]))
    assert frame["fen"].str.tail(4).to_list() == [" 1 1", " 2 2", " 1 3"]
    assert frame.drop("fen", "depth").rows() == [
        (0.2, None, 0, "g8f6"),
        (None, -3, 0, "e2e4"),
        (1.5, None, 0, None),
    ]
    assert "line 7: The game is rejected" in capsys.readouterr().err


@pytest.mark.parametrize(("view", "mates"), [("white", [3, -2, 0]), ("mover", [3, 2, 0])])
def test_mates(write, view, mates):
    path = write(["score,fen", f"#+3,{WON}", f"-M2,{LOST}", f"#-0,{MATED}"])
    frame = read_positions(path, view)
    assert frame["mate"].to_list() == mates
    assert frame["pawns"].is_null().all()


def test_epd_scores_near_the_limit_are_mates(write):
    frame = read_positions(write([f"{WON} ce 32762;", f"{LOST} ce -32763;", f"{MATED} ce -32767;"]))
    assert frame["mate"].to_list() == [3, 2, 0]


@pytest.mark.parametrize("cell", ['"1,250"', "1.250", "1\u00a0250"])
def test_thousands_are_not_taken_for_decimals(write, cell):
    path = write(["fen,cp", f"{WON},{cell}", f"{WON},950", f"{WON},30"])
    assert read_positions(path)["pawns"].to_list() == [12.5, 9.5, 0.3]


@pytest.mark.parametrize("view", ["white", "mover"])
def test_scores_against_the_material_never_get_the_wrong_sign(rows, write, view):
    lines = [f"{r.fen},{-r.cp * (r.sign if view == 'mover' else 1)}" for r in rows]
    frame = read_positions(write(["fen,eval", *lines]))
    assert frame["pawns"].to_list() == pytest.approx([-row.cp / 100 for row in rows])
    late = [line for line, row in zip(lines, rows, strict=True) if row.board.ply() > 30]
    with pytest.raises(ChessworthError, match="--view"):
        read_positions(write(["fen,eval", *random.Random(0).sample(late, 300)]))


@pytest.mark.parametrize("unit", [10, 328, 1000])
def test_an_unknown_unit_must_be_given(rows, write, unit):
    path = write(["fen,eval", *(f"{row.fen},{row.cp * unit / 100}" for row in rows)])
    with pytest.raises(ChessworthError, match="--unit"):
        read_positions(path)
    assert_rows(read_positions(path, unit=unit), rows, "pawns")


def test_a_bad_unit_is_named(write):
    with pytest.raises(ChessworthError, match=r"^unit: must be pawns, cp, or .*, got 'metres'$"):
        read_positions(write([WON]), unit="metres")


@pytest.mark.parametrize(("losses", "stray"), [(8, []), (300, [-2])])
def test_results_keep_their_numbering_if_losses_are_rare_or_a_cell_strays(write, losses, stray):
    results = [0, 1] * 500 + [-1] * losses + stray
    frame = read_positions(write(["fen,result", *(f"{WON},{result}" for result in results)]))
    assert frame["result"].to_list() == [0.5, 1] * 500 + [0] * losses


def test_a_standard_is_followed_unless_the_data_denies_it(rows, write, capsys):
    frame = read_positions(write([f"{LOST} ce -900;"]), view="white", unit="pawns")
    assert frame["pawns"].to_list() == [9]
    assert capsys.readouterr().err.count("is unused") == 2
    path = write(f"{row.fen} ce {row.cp};" for row in rows)
    with pytest.raises(ChessworthError, match=r"look like White's.*--view"):
        read_positions(path)
    assert_rows(read_positions(path, "white"), rows, "pawns")


LICHESS = json.dumps({"fen": WON, "evals": [{"pvs": [{"cp": 5}], "depth": 1}]})


@pytest.mark.parametrize(
    ("good", "bad", "reason"),
    [
        (f"{WON},500,1", f"{WON},five,1", "The score 'five' cannot be read"),
        (f"{WON},500,1", f"{WON},inf,1", "The score 'inf' cannot be read"),
        (f"{WON},500,1", f"{WON},,", "no score and no result"),
        (f"{WON},500,1", f"{WON},5,5,1", "more cells"),
        (f"{WON},500,1", f"{WON},500,7", "The result 7.0 is none of 0, 0.5, 1"),
        (f"{WON},500,1", f'"{WON[2:]},500,1', "is not a FEN"),
        (f"{WON} [1.0]", "8/8/8/4k3/8/8/3Q4/8 w - - [1.0]", "a king is missing"),
        (f"{WON} ce 5;", f"{WON} ce 5; {LOST} ce 3;", "malformed|not a FEN"),
        (LICHESS, LICHESS[:-5], "no JSON"),
        (LICHESS, '{"fen": 1, "evals": []}', "It lacks"),
        pytest.param(LICHESS, "[" * 100_000, "nested more than 200 deep", id="deep"),
    ],
)
def test_a_bad_row_is_listed_and_the_rest_are_kept(write, capsys, good, bad, reason):
    assert read_positions(write([*[good] * 8, "", bad, good])).height == 9
    assert pl.Series([capsys.readouterr().err]).str.contains(f"line 10: .*(?:{reason})").item()


def test_a_cut_archive_keeps_its_whole_lines(rows, write, capsys):
    data = gzip.compress("\n".join(map(epd, rows)).encode())
    frame = read_positions(write(data[: len(data) // 2]))
    assert_rows(frame, rows[: frame.height], "pawns result move")
    assert f"line {frame.height + 1}: The file is cut short" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "guess"),
    [
        ([], "empty"),
        (["<html>"], "a web page"),
        (["a,b", "1,2"], "a table with no FEN column"),
        ([json.dumps([{"fen": WON}])], "JSON, but not Lichess's"),
        ([WON, LOST], "no scores or results"),
        (["fen,rating,plays", f"{WON},1500,70"], "several columns of numbers"),
        (["fen,old eval,new eval", f"{WON},15,70"], "`old eval` or `new eval`"),
        (['[Event "A"]', "", "1. e4 *"], r"PGN with no \[%eval\]"),
        (bytes(range(256)) * 9, "binary"),
        ([f"{WON} [1.0]", "x" * 1_100_000], "a line of more than 1,000,000 characters"),
    ],
)
def test_a_file_with_no_usable_row_is_refused_with_a_guess(write, content, guess):
    with pytest.raises(ChessworthError, match=guess):
        read_positions(write(content))


@pytest.mark.parametrize("line", ["1,2,3\n", "x"])
def test_a_wrong_file_is_refused_from_its_start(write, monkeypatch, line):
    path = write(line.encode() * (8_000_000 // len(line)), "large.txt")
    members, taken = text.members, []
    monkeypatch.setattr(text, "members", lambda path, advance: members(path, taken.append))
    with pytest.raises(ChessworthError, match=r"large\.txt"):
        read_fens(path)
    assert 0 < sum(taken) < 2_000_000


@pytest.mark.parametrize(
    "lines",
    [
        ["# mine\r", f"{WON}\r", "\r", f'"{LOST}",\r'],
        ["name;FEN", f"first;{WON}", f"second;{LOST}"],
        ["Fen", WON, "fen", LOST],
        [f"# {MATED}", f'{WON} bm Qd3; id "a, b";', f"{LOST} ;D1 4 ;D2 90"],
        [f"https://lichess.org/analysis/{WON.replace(' ', '_')}", f'[FEN "{LOST}"]'],
        [f'[FEN "{WON}"]', f'[FEN "{LOST}"]'],
        [f"{WON},no,labels,7,8", f"{LOST},at,all,9,10"],
    ],
)
def test_lists_of_fens_need_no_labels(write, lines):
    assert read_fens(write(lines))[0] == [f"{WON} 0 1", f"{LOST} 0 1"]


def test_a_bad_fen_in_a_list_is_an_error_with_its_line(write):
    with pytest.raises(ChessworthError, match=r"line 501: .* empty"):
        read_fens(write([*[chess.STARTING_FEN] * 500, "8/8/8/8/8/8/8/8 w -"]))


@pytest.mark.parametrize(
    ("name", "height", "row", "labels"),
    [
        ("kaggle-chessData.csv", 5000, 0, (-0.68, None, None, None)),
        ("kaggle-tactic_evals.csv", 57, 6, (4.28, None, None, "h4g4")),
        ("lichess-evals.jsonl", 2, 0, (0.48, None, None, "f7g7")),
        ("lichess-evals-flat.csv", 108, 5, (None, 23, None, "g8f7")),
        ("epd-ce.epd", 8, 4, (1.31, None, None, "c7d7")),
        ("texel-book.txt", 3000, 1, (None, None, 0, None)),
    ],
)
def test_the_samples(shared, name, height, row, labels):
    frame = read_positions(shared / "data/labelled" / name)
    assert frame.height == height
    assert frame.row(row)[1:5] == pytest.approx(labels)


def test_parts_of_a_real_file_are_read_rightly_or_not_at_all(shared, write):
    truth = read_positions(shared / "data/labelled/kaggle-chessData.csv").drop_nulls("pawns")
    rng, settled = np.random.default_rng(0), 0
    for trial in range(40):
        size = int(rng.choice([10, 40, 200, 1000]))
        part = truth.sample(size, seed=trial) if trial % 2 else truth[rng.integers(3000) :][:size]
        sign = np.where(part["fen"].str.contains(" b ") & (trial % 4 < 2), -1, 1)
        scores = (part["pawns"] * sign * rng.choice([1, 100])).round(2)
        try:
            frame = read_positions(
                write(
                    pl.DataFrame([part["fen"], scores]).write_csv().replace("pawns", "x").encode()
                )
            )
        except ChessworthError:
            continue
        np.testing.assert_allclose(frame["pawns"], part["pawns"])
        settled += 1
    assert settled >= 20


def test_the_reported_lists(shared):
    for folder in (shared / "data/reported", shared / "data/input-cases"):
        cases = json.loads((folder / "expected.json").read_text())
        lists = {
            name: case["right"]["fens"] for name, case in cases.items() if "fens" in case["right"]
        }
        assert lists
        assert {name: read_fens(folder / name)[0] for name in lists} == lists
