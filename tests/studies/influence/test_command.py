import json
import shutil
from xml.etree import ElementTree

import chess
import pytest
from typer.testing import CliRunner

from chessworth import piece_influence, position_influence
from chessworth.board.tactics import gain_on, points
from chessworth.cli.main import build_app
from chessworth.compute.bundled import BUNDLED_TABLES
from chessworth.compute.errors import ChessworthError

FISCHER = "5k2/pp4p1/4pp2/1P6/7p/P3PKP1/5P1b/2B5 b"
QUEENS_GAMBIT = "r1bq1rk1/pp1nbppp/2p1pn2/3p2B1/2PP4/2N1PN2/PP3PPP/2RQKB1R b K"


def influence(*arguments):
    result = CliRunner().invoke(build_app(), ["influence", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_one_piece_as_json(shared):
    position = json.loads((shared / "reference/influence.json").read_text())["positions"][0]
    found, bishop = influence(position["fen"], "--square", "C1", "--json"), position["diagrams"][3]
    assert (found["influence"], found["engagement"]) == (bishop["influence"], bishop["engagement"])
    assert found["constraint_maps"] == position["constraint_maps"]
    assert len(found["contacts"]) == 36


def test_a_position_names_its_worst_and_trapped_pieces():
    assert influence(FISCHER).endswith(
        "Worst placed: black bishop on h2.\nTrapped: black bishop on h2.\n"
    )
    found = influence(chess.STARTING_FEN, "--json")
    assert len(found["pieces"]) == 32
    assert found["trapped"] == []


def test_the_worst_piece_gets_its_blocker_named_and_is_not_sent_to_place():
    text = " ".join(influence(FISCHER).split())
    assert "The black bishop on h2 is blocked by the enemy pawn on g3" in text
    assert "chessworth place" not in text
    assert influence("4k3/8/8/8/8/8/4P3/4K3 w", "--json")["obstructions"] == []


@pytest.mark.parametrize(
    ("fen", "square", "blockers", "moves"),
    [
        (chess.STARTING_FEN, "c1", {"b2", "d2"}, {"d3", "d4"}),
        (chess.STARTING_FEN, "f8", {"e7", "g7"}, {"e6", "e5"}),  # out of turn
        (QUEENS_GAMBIT, "c8", {"b7", "d7"}, {"b6", "b5", "Nb6"}),  # not ...Nb8
        ("4k3/8/8/8/8/8/5PPP/4K2R w K", "h1", {"e1", "h2"}, {"O-O", "Kd2", "Ke2"}),
        ("4k3/8/8/8/p7/Pp6/1P6/N3K3 w", "a1", {"a4", "b3"}, {None}),  # both exits lose the knight
    ],
)
def test_blockers_and_the_freeing_move(fen, square, blockers, moves):
    found = influence(fen, "--square", square, "--json")["obstruction"]
    assert set(found["blockers"]) == blockers
    assert found["move"] in moves


def test_a_freeing_move_raises_the_score_as_promised_and_hangs_nothing(random_boards):
    moves = 0
    for board in random_boards[20::400]:
        for found in position_influence(board.fen()).obstructions:
            home = chess.parse_square(found.square)
            if found.move and board.color_at(home) == board.turn:
                after = board.copy()
                move = after.push_san(found.move)
                home = move.to_square if move.from_square == home else home
                piece = piece_influence(after.fen(), chess.square_name(home))
                assert piece.score == found.score_after
                assert gain_on(after, move.to_square) <= points(board, move.to_square)
                moves += 1
    assert moves >= 3


def test_it_says_whose_table_it_used(tmp_path, monkeypatch):
    assert "usual scores is the package's" in influence(FISCHER)
    monkeypatch.setenv("CHESSWORTH_CACHE", str(tmp_path))
    shutil.copytree(BUNDLED_TABLES, tmp_path / "tables")
    assert "usual scores is your own" in influence(FISCHER)


def test_one_piece_as_text():
    text = influence(FISCHER, "--square", "h2")
    assert "The influence diagram shows" in text
    assert "The engagement diagram shows" in text
    assert "h2xg3" in text
    assert "2 . 3 . . . 2 . b       2 . X . . . X . b" in text


@pytest.mark.parametrize(("arguments", "boards"), [([], 1), (["--square", "h2"], 4)])
def test_pictures(tmp_path, arguments, boards):
    influence(FISCHER, *arguments, "--out", str(tmp_path / "boards.svg"))
    root = ElementTree.parse(tmp_path / "boards.svg").getroot()
    assert len(root.findall(".//*[@data-square='h2']")) == boards
    influence(FISCHER, *arguments, "--out", str(tmp_path / "page.html"))
    assert "Engagement: black bishop on h2" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([FISCHER, "--square", "e4"], "no piece on e4"),
        ([FISCHER, "--square", "z9"], "not a square"),
        (["8/8/8/8/8/8/8/8 w"], "impossible"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ChessworthError, match=message):
        influence(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1280])
def test_one_piece_in_a_browser(tmp_path, visit, width):
    found = influence(FISCHER, "--square", "h2", "--json", "--out", str(tmp_path / "h2.html"))
    page = visit(tmp_path / "h2.html", width)
    assert "The engagement diagram shows" in page.inner_text("main")
    crosses = page.get_by_label("Engagement: black bishop on h2").get_by_text("X", exact=True)
    assert crosses.count() == "".join(found["engagement"]).count("X") > 0
    assert page.locator("details tbody tr:visible").count() == 0
    for summary in page.locator("summary").all():
        summary.press("Enter")
    assert page.locator("details tbody tr:visible").count() == len(found["contacts"])
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.slow
def test_a_position_in_a_browser_unfolds_only_the_pieces_in_trouble(tmp_path, visit):
    influence(FISCHER, "--out", str(tmp_path / "all.html"))
    page = visit(tmp_path / "all.html", 390)
    assert page.get_by_label("Engagement: black bishop on h2").is_visible()
    assert not page.get_by_label("Engagement: white bishop on c1").is_visible()
    assert "pawn on g3" in page.locator(".advice").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
