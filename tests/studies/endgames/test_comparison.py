"""The comparison and its verdicts, on predictions whose errors are known."""

from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import to_board
from chessworth.board.position import PAWNS, from_frame, piece_count
from chessworth.compute.errors import ChessworthError
from chessworth.studies.endgames.figures import comparison_svg
from chessworth.studies.endgames.method.classes import classify
from chessworth.studies.endgames.method.comparison import compare
from chessworth.studies.endgames.method.distributions import PEOPLE, distributions, pawn_test
from chessworth.studies.endgames.method.random_play import random_endgames
from chessworth.studies.endgames.page.findings import pawn_verdict
from chessworth.studies.endgames.page.section import endgames_section


@pytest.fixture(scope="module")
def held_out(classified):
    return classified.filter(split="test")


@pytest.fixture(scope="module")
def random(walks):
    return classify(random_endgames(150, seed=0), walks)


def predictions(test, **misses):
    """Each arm misses every position by its own amount, and by twice that on a quarter."""
    return pl.DataFrame(
        {
            "arm": arm,
            "share": share,
            "seed": seed,
            "train_positions": int(1000 * share),
            "parameters": 10,
            "cuts": [] if arm == "single" else [9.0],
            "member": ((test["degree"] > 9) & (arm != "single")).cast(int).to_list(),
            "prediction": (test["score"] + miss * factor + 0.001 * seed).to_list(),
        }
        for arm, miss in misses.items()
        for share, factor in ((1.0, 1), (0.25, 2))
        for seed in (-1, 0, 1)
    )


def test_errors_accuracy_and_breakdowns(held_out):
    found = compare(predictions(held_out, single=0.2, degree=0.1), held_out)
    arms = found.arms.rows_by_key("arm", named=True, unique=True)
    expected = {"single": 0.04, "degree": 0.01, "single_small": 0.16, "degree_small": 0.04}
    assert {arm: row["mse"] for arm, row in arms.items()} == pytest.approx(expected, abs=1e-5)
    assert (arms["single"]["accuracy"], arms["single_small"]["accuracy"]) == (1, 0)
    assert found.difference("degree", "single")["ratio"] == pytest.approx(0.25, abs=1e-3)
    assert found.by_material.filter(arm="degree")["positions"].sum() == held_out.height
    assert found.by_member["positions"][1] == (held_out["degree"] > 9).sum()
    assert "degree_small" in "".join(ElementTree.fromstring(comparison_svg(found)).itertext())


@pytest.mark.parametrize(
    ("miss", "words", "verdicts"),
    [
        (0.1, "helps", ["contradicted", "supported", "supported"]),
        (0.2, "has no clear effect", ["undecided", "supported", "undecided"]),
        (0.3, "hurts", ["supported", "supported", "contradicted"]),
    ],
)
def test_the_verdict_follows_the_numbers(classified, held_out, random, miss, words, verdicts):
    found = compare(predictions(held_out, single=0.2, degree=miss), held_out)
    section = endgames_section(found, distributions(classified, random))
    assert words in section.findings[0]
    assert [claim.verdict for claim in section.claims[:3]] == verdicts


def test_an_arm_may_share_its_name_with_a_column(classified, held_out, random):
    found = compare(predictions(held_out, single=0.2, material=0.1), held_out)
    html = endgames_section(found, distributions(classified, random)).html
    assert "<th class=number>single</th><th class=number>material</th>" in html
    assert "<td class=number>0.0400</td><td class=number>0.0100</td>" in html


def test_predictions_for_other_positions_are_refused(held_out):
    with pytest.raises(ChessworthError, match="other positions"):
        compare(predictions(held_out[1:], single=0.2), held_out)


def test_random_play_reaches_valid_endgames_and_repeats(random):
    positions = from_frame(random)
    assert set(piece_count(positions)) == {3, 4, 5}
    assert all(to_board(position).is_valid() for position in positions)
    assert (from_frame(random_endgames(150, seed=0)) == positions).all()


def test_quartiles_and_histograms_are_of_the_positions(classified, random):
    spread = distributions(classified, random)
    row = spread.quartiles.filter(measure="degree", source=PEOPLE).select("q1", "q2", "q3").row(0)
    assert row == pytest.approx(np.quantile(classified["degree"], [0.25, 0.5, 0.75]))
    bars = spread.histograms.filter(measure="degree", source=PEOPLE)
    assert bars["value"].dot(bars["share"]) == pytest.approx(classified["degree"].mean())


@pytest.mark.parametrize(
    ("per_pawn", "for_random", "verdict"), [(-4, 0, "supported"), (0, 3, "contradicted")]
)
def test_pawns_explain_a_gap_only_if_they_cause_it(
    classified, random, per_pawn, for_random, verdict
):
    def planted(frame, extra):
        pawns = np.bitwise_count(from_frame(frame)[:, PAWNS]).astype(int)
        return frame.with_columns(degree=20 + per_pawn * pawns + extra)

    found = pawn_test(planted(classified, 0), planted(random, for_random))
    assert found.gap_at_equal_pawns.value == pytest.approx(for_random, abs=1e-9)
    assert pawn_verdict(found) == verdict
