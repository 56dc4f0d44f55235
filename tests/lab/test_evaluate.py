"""Opening an evaluator by its path, and evaluating long lists."""

import json

import numpy as np
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluation
from chessworth.games import text
from chessworth.lab import evaluators, output


@pytest.mark.parametrize("line", ['[Event "A game"]\n', "1,2,3\n", "x"])
def test_a_wrong_file_is_refused_from_its_start(tmp_path, monkeypatch, line):
    (path := tmp_path / "large.txt").write_text(line * (8_000_000 // len(line)))
    members, taken = text.members, []
    monkeypatch.setattr(text, "members", lambda path, advance: members(path, taken.append))
    with pytest.raises(ChessworthError, match=r"large\.txt"):
        evaluators.open_evaluator(path)
    assert 0 < sum(taken) < 2_000_000


def test_long_results_keep_their_order_and_print_like_short_ones(
    random_boards, monkeypatch, capsys
):
    class Pawns:
        name = "pawns"

        def evaluate(self, positions):
            return Evaluation.of_scores(np.bitwise_count(positions[:, 0]) / 16)

    monkeypatch.setattr(evaluators, "_STEP", 7)
    monkeypatch.setattr("chessworth.compute.progress.LOG_INTERVAL", 0)
    boards = random_boards[::100]
    values = evaluators.evaluate([board.fen() for board in boards], evaluator=Pawns())
    assert [value.score for value in values] == [board.pawns.bit_count() / 16 for board in boards]
    assert f"Evaluating: {len(boards)} of {len(boards)}" in capsys.readouterr().err
    printed = []
    for many in (1000, 1):
        monkeypatch.setattr(output, "MANY_ROWS", many)
        output.print_json(values)
        records = json.loads(capsys.readouterr().out)
        output.print_table(["FEN", "Score"], [[v.fen, str(v.score)] for v in values], title="All")
        printed.append((records, capsys.readouterr().out))
    assert printed[0] == printed[1]


@pytest.mark.parametrize(
    ("file", "advice"),
    [("weights.npz", "lacks its model.json"), ("a/model.json", "Name one"), ("a.txt", "Syzygy")],
)
def test_a_folder_that_is_no_evaluator_gets_fitting_advice(tmp_path, file, advice):
    (tmp_path / "a").mkdir()
    (tmp_path / file).touch()
    with pytest.raises(ChessworthError, match=advice):
        evaluators.open_evaluator(tmp_path)
