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
