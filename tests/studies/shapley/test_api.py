import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluation
from chessworth.studies.shapley.api import compare_explanations, explain, explain_move

PINS = "k7/rqQ3K1/8/8/8/5B2/8/8 w - - 0 1"
GAMES = '1. e4 e5 *\n\n[FEN "4k3/8/8/8/8/8/P6r/4K3 b - - 0 40"]\n\n40... Rxa2 41. Kd1 Kd7 *\n'


class Level:
    name = "<b>level</b>"

    def evaluate(self, positions):
        return Evaluation.of_scores(np.full(len(positions), 0.6))


@pytest.fixture
def games(tmp_path):
    (tmp_path / "games.pgn").write_text(GAMES)
    return tmp_path / "games.pgn"


def test_each_format_is_written(tmp_path):
    for suffix in ("html", "svg", "json"):
        found = explain(PINS, evaluator=Level(), out=tmp_path / f"pins.{suffix}")
    assert json.loads((tmp_path / "pins.json").read_text())["value"] == found.value
    assert ET.parse(tmp_path / "pins.svg").getroot().tag.endswith("svg")
    page = (tmp_path / "pins.html").read_text()
    assert "&lt;b&gt;level" in page
    assert Level.name not in page


@pytest.mark.parametrize(
    ("move", "name"), [("40...", "40...Rxa2"), (41, "41.Kd1"), ("41b", "41...Kd7")]
)
def test_moves_are_numbered_as_in_the_game(games, move, name):
    assert explain_move(str(games), move, game=2, evaluator=Level()).move == name


@pytest.mark.parametrize("move", ["Kh8!", "g7h8"])
def test_a_move_may_follow_a_fen(move):
    assert explain_move(PINS, move, evaluator=Level()).move == "1.Kh8"


def test_bad_input_is_refused_before_an_evaluator_is_opened(games):
    absent = {"evaluator": "no-such-engine"}
    for call, reason in [
        (lambda: explain("k6R/8/8/8/8/8/8/K7 w", **absent), "not to move is in check"),
        (lambda: explain(PINS, out="board.png", **absent), r"\.html, \.svg or \.json"),
        (lambda: explain(PINS, seed=-1, **absent), "seed"),
        (lambda: compare_explanations(PINS, **absent), "nothing to compare"),
        (lambda: explain_move(PINS, "--", **absent), "legal move"),
        (lambda: explain_move(PINS, "Qc1", **absent), "legal move"),
        (lambda: explain_move(games, "e4", **absent), "not a move number"),
        (lambda: explain_move(games, 40, game=2, **absent), r"from 40\.\.\. to 41\.\.\."),
    ]:
        with pytest.raises(ChessworthError, match=reason):
            call()
