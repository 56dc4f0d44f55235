import json

import pytest
from typer.testing import CliRunner

from chessworth.cli.main import build_app

PINS = "k7/rqQ3K1/8/8/8/5B2/8/8 w"


def invoke(*arguments):
    return CliRunner().invoke(build_app(), ["explain", *arguments, "--nodes", "100"])


def test_json_has_the_promised_keys(stockfish):
    found = json.loads(invoke(PINS, "--json").stdout)
    assert (found["base"], found["exact"], found["evaluations"]) == (0.5, True, 16)
    assert found["pieces"][0].keys() >= {"square", "piece", "value", "stderr"}
    assert sum(piece["value"] for piece in found["pieces"]) == pytest.approx(found["value"] - 0.5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            [],
            [
                "The piece that matters most",
                "Removal effect",
                "Strongest interactions",
                "Not Shapley values",
            ],
        ),
        (["--against-nodes", "200"], ["Disagreements", "100 nodes", "200 nodes"]),
        (["--against-option", "MultiPV=2"], ["Disagreements", "MultiPV=2"]),
        (["--move", "Bxb7+"], ["Black queen b7, taken", "White bishop f3-b7"]),
    ],
)
def test_tables(stockfish, options, expected):
    output = invoke(PINS, *options).stdout
    assert [text for text in expected if text not in output] == []


def test_a_pgn_needs_a_move():
    assert "--move 17" in str(invoke("games.pgn").exception)


def test_a_move_opens_with_its_reasons(stockfish):
    brief, whole = (invoke(PINS, "--move=Bxb7+", *more).stdout for more in (["--reasons-only"], []))
    assert brief.startswith("1.Bxb7+ is")
    assert "is taken by 1.Bxb7+" in brief
    assert whole.startswith(brief)
    assert "Changes" in whole.removeprefix(brief)
    found = json.loads(invoke(PINS, "--move=Bxb7+", "--json").stdout)
    assert found.keys() >= {"line", "reasons", "move", "first", "second", "changes"}
    assert found["reasons"][0].keys() >= {"square", "piece", "weight"}


def test_reasons_need_a_move():
    assert "--move" in str(invoke(PINS, "--reasons-only").exception)
