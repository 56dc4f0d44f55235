"""The comparison and its verdicts, on predictions whose errors are known."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import to_board
from chessworth.board.position import PAWNS, from_frame, piece_count
from chessworth.compute.errors import ChessworthError
from chessworth.pages.html.page import page
from chessworth.studies.endgames.figures import comparison_svg
from chessworth.studies.endgames.method.comparison import compare
from chessworth.studies.endgames.method.distributions import (
    PEOPLE,
    distributions,
    pawn_test,
    random_endgames,
)
from chessworth.studies.endgames.method.standing import standing
from chessworth.studies.endgames.page.findings import pawn_verdict
from chessworth.studies.endgames.page.section import endgames_section
from chessworth.studies.endgames.stages.classify import classify


@pytest.fixture(scope="module")
def held_out(classified):
    return classified.filter(split="test")


@pytest.fixture(scope="module")
def random(walks):
    return classify(random_endgames(150, seed=0), walks)


def predictions(test, seeds=(-1, 0, 1), **misses):
    """Each arm misses every position by its own amount, and by twice that on a quarter."""
    return pl.DataFrame(
        {
            "arm": arm,
            "share": share,
            "seed": seed,
            "train_positions": int(1000 * share),
            "parameters": 10,
            "cuts": [9.0] if routed else [],
            "member": ((test["degree"] > 9) & routed).cast(int).to_list(),
            "prediction": (test["score"] + miss * factor + 0.001 * seed).to_list(),
        }
        for arm, miss in misses.items()
        for routed in [arm.startswith(("degree", "material"))]
        for share, factor in ((1.0, 1), (0.25, 2))[: 2 if arm in ("single", "degree") else 1]
        for seed in seeds
    )


@pytest.fixture(scope="module")
def stands(held_out):
    """The net calls every position a draw. One ply on, it is right whenever the mover wins."""
    truth = held_out["score"].to_numpy().astype(float)
    draws = np.full(len(truth), 0.5)
    baselines = {"material": 1 - truth, "engine": truth}
    return standing("single", [draws, truth.clip(0.5)], baselines, "Engine <1>", held_out)


@pytest.fixture(scope="module")
def section_of(classified, random, held_out, stands):
    spread = distributions(classified, random)

    def section(gates=None, **misses):
        found = compare(predictions(held_out, **misses), held_out, {"single": "Plain net"})
        return endgames_section(found, spread, replace(stands, arm=found.baseline), gates or {})

    return section


def test_errors_accuracy_and_breakdowns(held_out, stands):
    found = compare(predictions(held_out, single=0.2, degree=0.1), held_out)
    arms = found.arms.rows_by_key("arm", named=True, unique=True)
    expected = {"single": 0.04, "degree": 0.01, "single_small": 0.16, "degree_small": 0.04}
    assert {arm: row["mse"] for arm, row in arms.items()} == pytest.approx(expected, abs=1e-5)
    assert (arms["single"]["accuracy"], arms["single_small"]["accuracy"]) == (1, 0)
    assert found.difference("degree", "single")["ratio"] == pytest.approx(0.25, abs=1e-3)
    assert found.by_material.filter(arm="degree")["positions"].sum() == held_out.height
    assert found.by_member["positions"][1] == (held_out["degree"] > 9).sum()
    words = "".join(ElementTree.fromstring(comparison_svg(found, stands)).itertext())
    assert "degree_small" in words
    assert "Engine <1>" in words


def test_each_arm_meets_its_like_its_control_and_its_namesake(held_out):
    names = ["single", "single_tuned", "degree_tuned", "heads", "heads_control", "heads_narrow"]
    found = compare(predictions(held_out, **dict.fromkeys(names, 0.1)), held_out)
    assert set(found.differences.select("arm", "against").rows()) == {
        *((arm, "single") for arm in ("single_tuned", "heads", "heads_control", "heads_narrow")),
        ("single", "single_small"),
        ("degree_tuned", "single_tuned"),
        ("heads", "heads_control"),
        ("heads_narrow", "heads"),
    }


def test_seeds_that_share_a_subset_are_paired(held_out):
    """Each seed's subset moves both arms alike, by far more than they differ."""
    rows = predictions(held_out, seeds=(-50, 0, 50), single=0.2, degree=0.21)
    found = compare(rows, held_out)
    assert found.difference("degree_small", "single_small")["verdict"] == "worse"
    assert found.difference("degree", "single")["verdict"] == "undecided"


@pytest.mark.parametrize(
    ("miss", "words", "verdicts"),
    [
        (0.1, "helps", ["contradicted", "supported", "supported"]),
        (0.2, "has no clear effect", ["undecided", "supported", "undecided"]),
        (0.3, "hurts", ["supported", "supported", "contradicted"]),
    ],
)
def test_the_verdict_follows_the_numbers(section_of, miss, words, verdicts):
    section = section_of(single=0.2, degree=miss)
    assert words in section.findings[0]
    assert [claim.verdict for claim in section.claims[:3]] == verdicts
    assert "one seed" not in "".join(section.findings)


def test_the_headline_gives_both_verdicts(section_of):
    section = section_of(single=0.2, degree=0.3, single_tuned=0.1, degree_tuned=0.1)
    assert re.search("untuned.* hurts.*After equal tuning it has no clear", section.findings[0])
    assert re.search("raises the error by 125% as first proposed.* no clear", section.card.answer)


def test_the_cards_picture_has_a_bar_for_each_figure_in_its_words(section_of):
    card = section_of(single=0.2, degree=0.22, single_tuned=0.1, degree_tuned=0.1).card
    drawn = re.findall(r">(\d+%?)</text>", card.picture)
    *accuracies, rise = re.findall(r"\d+%", card.answer)
    assert sorted(drawn[:4]) == sorted(accuracies)
    assert (rise, drawn[4:]) == ("21%", ["100", "121", "100"])


@pytest.mark.parametrize(
    ("misses", "sentence"),
    [
        ({"single": 0.2, "mine": 0.1}, "The arm mine is better than single"),
        ({"single": 0.2, "walk_tuned": 0.3}, "walk_tuned is worse than single"),
        ({"degree": 0.2, "walk": 0.1}, "The arm walk is better than degree"),
        ({"single_tuned": 0.2, "degree_tuned": 0.3}, "After equal tuning, routing by degree hurts"),
    ],
)
def test_any_set_of_arms_is_described_by_what_was_compared(section_of, misses, sentence):
    assert sentence in section_of(**misses).findings[0]


def test_a_difference_from_one_seed_says_so(section_of):
    section = section_of(seeds=[0], single=0.2, degree=0.1)
    assert "from one seed" in section.findings[0]
    assert "better, from one seed" in section.html
    assert "a single training" in section.card.answer


def test_one_arm_is_enough_for_a_section(section_of):
    section = section_of(best=0.1)
    assert "Engine &lt;1&gt;" in section.html
    assert "legal moves" not in section.card.answer


def test_an_arm_may_share_its_name_with_a_column(section_of):
    html = section_of(single=0.2, material=0.1).html
    assert '<th class="number">single</th><th class="number">material</th>' in html
    assert '<td class="number">0.0400</td><td class="number">0.0100</td>' in html


def test_errors_by_depth_and_by_ending(stands, held_out):
    lost, drawn, won = ((held_out["score"] == score).mean() for score in (0, 0.5, 1))
    assert stands.by_depth["accuracy"].to_list() == pytest.approx([drawn, 1 - lost])
    assert stands.by_depth["difference"][1] == pytest.approx(-won / 4)
    assert stands.baselines["accuracy"].to_list() == pytest.approx([drawn, 1])
    endings = stands.by_ending
    assert endings["ahead"].dot(endings["positions"]) == pytest.approx(lost * held_out.height)
    assert stands.mistakes["ending"].n_unique() == 3
    assert 0.5 not in stands.mistakes["truth"]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_the_section_in_a_browser(section_of, visit, tmp_path, width):
    section = section_of(single=0.2, degree=0.3, features=0.2, single_tuned=0.1, degree_tuned=0.1)
    (path := tmp_path / "page.html").write_text(page(section.title, section.body))
    shown = visit(path, width)
    shown.wait_for_function("document.querySelectorAll('.chart .plot-container').length == 6")
    assert shown.locator(".mistake svg").count() == 3
    assert shown.evaluate("document.documentElement.scrollWidth") <= width
    result = shown.locator("table").first.get_by_role("columnheader", name="MSE").bounding_box()
    assert result["x"] + result["width"] <= width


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
