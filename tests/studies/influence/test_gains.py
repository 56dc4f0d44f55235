import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_boards
from chessworth.compute.errors import ChessworthError
from chessworth.lab.models import load_evaluator
from chessworth.learning.saved import SavedModel
from chessworth.studies.influence.method.features import FUNCTION, measure
from chessworth.studies.influence.method.gains import compare
from chessworth.studies.influence.page.section import influence_section
from tests.studies.influence import oracle

PENALTIES = (1.0, 1e6)


@pytest.fixture(scope="module")
def measured(random_boards):
    terms, usual = measure(from_boards(random_boards))
    return {**terms, "squares": np.zeros((len(random_boards), 1))}, usual


def labelled(terms, engagement):
    """Labels that are material, noise and `engagement` pawns for each open second-order square."""
    rows = len(terms["turn"])
    pawns = terms["count"] @ [1, 3, 3, 5, 9, 0] + engagement * terms["engaged2"].sum(axis=1)
    pawns += np.random.default_rng(0).normal(0, 0.2, rows)
    group = np.arange(rows) // 10
    split = np.take(["train", "train", "train", "validation", "test"], group % 5)
    return pl.DataFrame({"pawns": pawns, "group": group, "split": split})


def compared(terms, frame):
    return compare(terms, frame, np.ones(frame.height, bool), PENALTIES)


@pytest.fixture(scope="module")
def planted(measured):
    return compared(measured[0], labelled(measured[0], 0.1))


def test_terms_are_whites_counts_less_blacks(measured, random_boards):
    index = len(random_boards) - 200  # in the second shard
    letters = oracle.letters(random_boards[index])
    expected = np.zeros((2, 6))
    for home, letter in letters.items():
        for row, diagram in enumerate(oracle.diagrams(letters, home)):
            count = list(diagram.values()).count("2")
            expected[row, "pnbrqk".index(letter.lower())] += count if letter.isupper() else -count
    terms, usual = measured
    assert [terms[name][index].tolist() for name in ("reached2", "engaged2")] == expected.tolist()
    assert usual.counts.sum() == sum(len(board.piece_map()) for board in random_boards)


def test_a_planted_effect_is_found(planted):
    assert planted.function.weights["engaged2"] == pytest.approx(np.full(6, 0.1), abs=0.02)
    assert all(found.gain.low > 0 for found in planted.gains.values())


def test_verdicts_follow_the_data(measured, planted):
    terms, usual = measured
    nothing = compared(terms, labelled(terms, 0))
    assert nothing.function.penalty == max(PENALTIES)
    assert {c.verdict for c in influence_section(planted, planted, usual).claims} == {"supported"}
    assert "supported" not in {c.verdict for c in influence_section(nothing, nothing, usual).claims}


def test_the_headline_and_the_card_are_against_mobility(measured, planted):
    terms, usual = measured
    section, fair = influence_section(planted, planted, usual), planted.gains["mobility"]
    assert f"improve on mobility: R² goes from {fair.before:.3f}" in section.findings[0]
    assert fair.gain.shown("+.3f") in section.findings[0]
    assert section.card.answer.startswith("Yes.")
    nothing = compared(terms, labelled(terms, 0))
    section = influence_section(nothing, nothing, usual)
    assert "improve" not in section.findings[0]
    assert not section.card.answer.startswith("Yes.")


def test_test_labels_do_not_touch_the_fit(measured, planted):
    frame = labelled(measured[0], 0.1)
    spoiled = frame.with_columns(
        pawns=pl.when(split="test").then(-pl.col("pawns")).otherwise("pawns")
    )
    weights = compared(measured[0], spoiled).function.weights
    assert all((weights[term] == planted.function.weights[term]).all() for term in FUNCTION)


def test_an_empty_split_is_refused(measured):
    frame = labelled(measured[0], 0).with_columns(split=pl.lit("train"))
    with pytest.raises(ChessworthError, match="Add games"):
        compared(measured[0], frame)


def test_the_saved_function_is_an_evaluator_blind_to_colour(
    measured, planted, random_boards, tmp_path
):
    SavedModel("influence", {}, planted.function.weights).save(tmp_path / "model")
    evaluator, frame = load_evaluator(tmp_path / "model"), labelled(measured[0], 0.1)
    pawns = evaluator.evaluate(from_boards(random_boards)).pawns
    is_test = (frame["split"] == "test").to_numpy()
    errors = (pawns - frame["pawns"].to_numpy())[is_test] ** 2
    goes_on = np.array([not board.is_game_over() for board in random_boards])
    assert errors[goes_on[is_test]] == pytest.approx(planted.function.test_errors[goes_on[is_test]])
    mates = np.array([board.is_checkmate() for board in random_boards])
    assert set(np.abs(pawns[mates])) == {21}
    mirrored = from_boards(map(chess.Board.mirror, random_boards[:300]))
    assert evaluator.evaluate(mirrored).pawns == pytest.approx(-pawns[:300])
    assert evaluator.evaluate(from_boards([])).score.shape == (0,)


def test_damaged_weights_are_refused(planted, tmp_path):
    weights = {**planted.function.weights, "count": np.ones(3)}
    SavedModel("influence", {}, weights).save(tmp_path / "model")
    with pytest.raises(ChessworthError, match="damaged"):
        load_evaluator(tmp_path / "model")
