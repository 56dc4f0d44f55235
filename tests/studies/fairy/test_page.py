from dataclasses import replace
from xml.etree import ElementTree

import polars as pl
import pytest

from chessworth.compute.bundled import reference_table
from chessworth.compute.frames import read_parquet
from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import page
from chessworth.studies.fairy.api import fairy_values
from chessworth.studies.fairy.figures import move_board
from chessworth.studies.fairy.method.calibration import SAMPLE_TABLE
from chessworth.studies.fairy.method.comparison import compare_methods, intervals_of, played_table
from chessworth.studies.fairy.method.pieces import piece
from chessworth.studies.fairy.method.published import ENGINE_VALUES, TOTALS
from chessworth.studies.fairy.page.section import fairy_section


@pytest.fixture(scope="module")
def found():
    return compare_methods(
        read_parquet(reference_table(SAMPLE_TABLE)).gather_every(50), intervals_of(played_table())
    )


def section(found, **changes):
    return fairy_section(replace(found, **changes), played_table())


def test_the_articles_own_error(found):
    errors = found.errors(ENGINE_VALUES)
    assert round(errors["article"], 2) == 0.76
    assert f"{errors['left_out']:.2f}, and the article's 0.76" in section(found).findings[3]


def test_verdicts_follow_the_numbers(found):
    def verdicts(**changes):
        return [claim.verdict for claim in section(found, **changes).claims]

    assert verdicts()[0] == "undecided"
    assert verdicts(totals=found.totals | TOTALS)[0] == "supported"
    for right, cases, verdict in [
        (5, 40, "supported"),
        (2, 40, "contradicted"),
        (5, 3, "undecided"),
    ]:
        assert verdicts(matches=pl.DataFrame({"men": 32, "right": [right] * cases}))[1] == verdict


@pytest.mark.parametrize(
    ("archbishop", "words", "verdict"),
    [(8, "below", "contradicted"), (8.7, "too close", "undecided"), (10, "above", "supported")],
)
def test_no_order_is_claimed_where_intervals_overlap(found, archbishop, words, verdict):
    compounds = {"archbishop": archbishop, "marshall": 9}
    played = found.played | {name: Interval(v, v - 0.2, v + 0.2) for name, v in compounds.items()}
    drawn = section(found, played=played)
    assert words in drawn.findings[1]
    assert drawn.claims[2].verdict == verdict
    assert ("too close" in drawn.card.certainty) == (verdict == "undecided")


def test_the_board_of_moves_tells_moves_from_captures():
    board = ElementTree.fromstring(move_board(piece("pao")))
    marks = {g.get("data-square"): "".join(g.itertext())[-1:] for g in board}
    assert [marks[square] for square in ("d3", "d5", "d6", "d7", "b4")] == ["○", "○", "", "×", "×"]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_the_section_in_a_browser(found, visit, tmp_path, width):
    drawn = section(found)
    (tmp_path / "fairy.html").write_text(page(drawn.title, drawn.card.picture + drawn.body))
    opened = visit(tmp_path / "fairy.html", width)
    opened.wait_for_selector(".chart .main-svg")
    assert opened.evaluate("document.documentElement.scrollWidth") <= width
    assert "Neoliminal" in opened.inner_text("main")


@pytest.mark.slow
def test_a_game_can_be_stepped_through(visit, tmp_path):
    name = "<i>x</script>"
    fairy_values(f"{name}=BN", method="played", games=40, depth=2, out=tmp_path / "played.html")
    opened = visit(tmp_path / "played.html", 390)

    def symbols():
        return opened.locator("[data-symbol]").evaluate_all("all => all.map(g => g.dataset.symbol)")

    start = symbols()
    assert opened.inner_text("h2") == name
    assert (start.count("X"), start.count("k")) == (1, 1)
    opened.click("[data-step=forward]")
    assert opened.inner_text("output").startswith("1. ")
    assert sum(before != after for before, after in zip(start, symbols(), strict=True)) == 2
    opened.click("h1")
    for _ in range(2):
        opened.keyboard.press("ArrowLeft")
    assert (symbols(), opened.inner_text("output")) == (start, "Start")
    assert opened.evaluate("document.documentElement.scrollWidth") <= 390
