import json
from xml.etree import ElementTree

import chess
import pytest
from typer.testing import CliRunner

from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError

FISCHER = "5k2/pp4p1/4pp2/1P6/7p/P3PKP1/5P1b/2B5 b"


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


def test_the_worst_piece_is_sent_to_place():
    assert f'chessworth place "{FISCHER} - - 0 1" --square h2' in influence(FISCHER)
    assert "chessworth place" not in influence("4k3/8/8/8/8/8/4P3/4K3 w")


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
    assert "--square h2" in page.locator("code").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
