import chess
import numpy as np
import pytest

from chessworth import compare_explanations, explain, explain_move
from chessworth.studies.shapley.method.explanation import (
    Explanation,
    PieceValue,
    compare_evaluators,
    explain_board,
)
from chessworth.studies.shapley.page.findings import headline
from chessworth.studies.shapley.page.position import waterfall
from chessworth.studies.shapley.page.section import shapley_section
from chessworth.studies.shapley.settings import Example, Sampling
from tests.studies.shapley.test_explanation import QUIET, Material


def made_up(stderr=0.0, **values):
    pieces = [PieceValue(at, "R" if x > 0 else "r", x, stderr, x) for at, x in values.items()]
    total = 0.5 + sum(values.values())
    return Explanation(QUIET, "made up", total, 0.5, not stderr, 8, 0, 0, pieces, [], [])


def test_the_headline_names_one_piece_only_if_it_is_clear():
    clear = headline(made_up(a1=-0.3, b1=0.25))
    assert clear == (
        "The piece that matters most is the Black rook a1, which adds 0.30 to Black's expected "
        "score."
    )
    assert "or the White rook b1: they are too close" in headline(made_up(0.02, a1=-0.3, b1=0.25))
    assert (
        headline(made_up()) == headline(made_up(a1=0.0)) == "No piece changes the expected result."
    )


def totals(figure):
    return np.add(figure.data[0].base, figure.data[0].x)


def test_the_chart_stays_within_0_to_1_or_says_why_not():
    figure, caption, _ = waterfall(made_up(c7=0.58, f3=0.41, a7=-0.27, b7=-0.23))
    assert totals(figure).min() >= 0
    assert totals(figure).max() <= 1
    assert totals(figure)[-1] == pytest.approx(0.99)
    assert "leaves the range" not in caption
    figure, caption, _ = waterfall(made_up(a1=0.7, b1=-0.6))
    assert totals(figure).min() < 0
    assert "leaves the range" in caption


@pytest.mark.parametrize(
    ("knight", "answer"),
    [(3, "the White rook c1. No piece clearly"), (9, "counts for more than the White rook c1")],
)
def test_the_card_follows_the_values(knight, answer):
    board, sampling = chess.Board(QUIET), Sampling()
    explained = [
        (Example(name="<Mine>", fen=QUIET), explain_board(board, Material(knight), sampling))
    ]
    section = shapley_section(
        explained, compare_evaluators(board, Material(), Material(0), sampling)
    )
    assert answer in section.card.answer
    assert "Spinnato" in section.intro
    assert "<Mine>" not in section.body + section.card.picture


PAGES = {
    "position": (lambda out: explain(QUIET, evaluator=Material(), out=out), 1, "White rook c1"),
    "evaluators": (
        lambda out: compare_explanations(QUIET, evaluator=Material(), against=Material(0), out=out),
        3,
        "knight",
    ),
    "move": (
        lambda out: explain_move(QUIET, "Rc8+", evaluator=Material(), out=out),
        4,
        "1.Rc8+ is",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", PAGES)
def test_pages_in_a_browser(tmp_path, visit, name, width):
    write, boards, lead = PAGES[name]
    found = write(tmp_path / "page.html")
    page = visit(tmp_path / "page.html", width)
    assert lead in page.locator(".lead").first.inner_text()
    assert page.locator("svg.board:visible").count() == boards
    page.wait_for_selector(".chart .point")
    assert page.locator(".chart .point").count() == 8
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for table in page.locator("table").all():
        result = table.locator("td").nth(1).bounding_box()
        assert result["x"] + result["width"] <= width
    if name != "position":
        change = found.changes[0]
        cell = page.locator(f".grid:has(.chart) [data-square={change.square}] text")
        assert float(cell.text_content()) == pytest.approx(change.change, abs=5e-4)
