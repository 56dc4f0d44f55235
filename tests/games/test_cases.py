"""Files as people have them: dates, encodings, and the cases in ../shared with their results."""

import json
import re
import shlex

import polars as pl
import pytest
from typer.testing import CliRunner

from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError
from chessworth.games.api import ingest
from chessworth.games.reading import read_one_game
from chessworth.games.tags import day_span
from chessworth.studies.squares.method.labels import LabelSquares, label_pawns

CASES = [
    *("result-0-0.pgn", "timecontrol-minutes.pgn", "scid-symbols.pgn", "stale-castling-tag.pgn"),
    *("brace-in-comment.pgn", "odds-variant.pgn", "move-number-zero.pgn", "date-with-time.pgn"),
    *("epd-operations.epd", "fen-url.txt"),
]


@pytest.mark.parametrize("name", CASES)
def test_the_shared_cases(shared, stockfish, tmp_path, name):
    folder = shared / "data/input-cases"
    case = json.loads((folder / "expected.json").read_text())[name]
    paths = {"FILE": str(folder / name), "DIR": str(tmp_path)}
    words = [paths.get(word, word) for word in shlex.split(case["command"])[1:]]
    found = json.loads(CliRunner().invoke(build_app(), words, catch_exceptions=False).stdout)
    if words[0] == "ingest":
        found |= pl.read_parquet(tmp_path / "games.parquet").row(0, named=True)
    else:
        found = {"exit": 0, "fens": [value["fen"] for value in found]}
    assert {key: found[key] for key in case["right"]} == case["right"]


@pytest.mark.parametrize("mark", ["#0", "#-0"])
@pytest.mark.parametrize(
    ("moves", "pawns"), [("1. f3 e5 2. g4 Qh4#", -10), ("1. e4 f6 2. d4 g5 3. Qh5#", 10)]
)
def test_a_mate_in_zero_is_won_by_whoever_gave_it(read, moves, mark, pawns):
    positions = read(f"{moves} {{[%eval {mark}]}} *").positions
    labels = label_pawns(positions, LabelSquares(source="eval", first_ply=0), None)
    assert labels["pawns"].to_list() == [pawns]


@pytest.mark.parametrize(
    "text",
    [
        *("2019.06.14", "2019-6-14 20:05:11", "2019-06-14T20:05:11+1000", "20190614"),
        *("6/14/2019, 8:05:11 PM", "14/06/2019 20:05", "14.6.2019 20.05", "14. 6. 2019"),
        *("June 14th, 2019 at 8 pm", "Fri Jun 14 20:05:11 2019", "14-Jun-2019", "2019 Jun 14"),
    ],
)
def test_one_day_as_programs_write_it(text):
    assert day_span(text) == (20190614, 20190614)


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("2019.??.??", (20190101, 20191231)),
        ("2019.06.00", (20190601, 20190631)),
        ("01/02/2024", (20240102, 20240201)),
        ("01.02.2024", (20240201, 20240201)),
        ("????.??.??", None),
        ("6/14/19", None),
    ],
)
def test_a_vague_date_is_not_guessed(text, span):
    assert day_span(text) == span


def test_games_dropped_for_an_unreadable_tag_are_counted(read, capsys):
    tags = [
        ("2020.01.01", "300"),
        ("soon", "300"),
        ("2019.??.??", "300"),
        ("2020.01.01", "quick"),
        ("soon", "60"),  # no date would have saved it
        ("2001.01.01", "300"),
    ]
    text = "".join(f'[Date "{day}"]\n[TimeControl "{pace}"]\n\n1. e4 *\n\n' for day, pace in tags)
    counts = read(text, since="2019-06", time_controls="blitz").counts
    assert (counts.games, counts.filtered) == (1, 5)
    dates, controls = capsys.readouterr().err.splitlines()
    assert "2 games whose Date is missing or cannot be read, such as 'soon'" in dates
    assert "1 game whose TimeControl" in controls


@pytest.mark.parametrize(
    ("name", "encoding"), [("Свидлер, Пётр", "cp1251"), ("Dvořák, Šťastný", "cp1250")]
)
def test_a_file_that_is_not_unicode_says_how_it_was_read(read, capsys, name, encoding):
    game = f'[Site "é"]\r\n[White "{name}"]\r\n\r\n1. e4 *\r\n'
    legacy, surname = game.encode(encoding, "replace"), name.split(",")[0]
    garbled = name.encode(encoding).decode("cp1252", "replace")
    advice = f"taken as Windows-1252, in which a name reads '{garbled}'.*--encoding.*{surname}"
    read(legacy)
    assert re.search(advice, capsys.readouterr().err)
    with pytest.raises(ChessworthError, match=f"No player matches.*{advice}"):
        read(legacy, players=surname)
    for content in (legacy, game.encode()):
        assert read(content, encoding=encoding, players=surname).games["white"].item() == name
        assert "warning" not in capsys.readouterr().err


def test_a_wide_encoding_that_does_not_fit_is_named(read):
    with pytest.raises(ChessworthError, match="is not in utf-16"):
        read('[White "Müller"]\n\n1. e4 *'.encode("cp1252"), encoding="utf-16")


def test_a_file_that_stops_being_utf_8_says_so(read, capsys):
    game = '[White "Müller"]\n\n1. e4 *\n\n'
    read(game.encode() + b" \n" * 40_000 + game.encode("cp1252"))
    assert "UTF-8 only in part" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["klingon", "", "base64"])
def test_an_unknown_encoding_is_refused(read, name):
    with pytest.raises(ChessworthError, match="such as cp1251"):
        read("1. e4 *", encoding=name)


def test_a_dataset_is_not_emptied_nor_a_users_file_replaced_unless_forced(tmp_path):
    (path := tmp_path / "a.pgn").write_text("1. e4 *")
    ingest(path, tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(ChessworthError, match=r"keeps its 1\..*--force"):
        ingest(path, tmp_path, min_rating=3000)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    assert ingest(path, tmp_path, min_rating=3000, force=True).games == 0
    pl.DataFrame({"mine": [1]}).write_parquet(tmp_path / "games.parquet")
    with pytest.raises(ChessworthError, match=r"games\.parquet has changed"):
        ingest(path, tmp_path)


def test_one_game_is_found_by_its_place(tmp_path):
    (path := tmp_path / "a.pgn").write_text("1. e5 * 1. e4 * 1. d5 * 1. d4 d5 *")
    games, positions = read_one_game(path, 4)
    assert (games["number"].to_list(), positions["ply"].to_list()) == ([4], [0, 1, 2])
    with pytest.raises(ChessworthError, match="'d5' is illegal"):
        read_one_game(path, 3)
