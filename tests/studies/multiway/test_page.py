import chess
import pytest

from chessworth.board.notation import to_fens
from chessworth.studies.multiway.api import multiway
from chessworth.studies.multiway.method.layout import layout
from chessworth.studies.multiway.page.section import multiway_section

QUEEN = "8/6Q1/8/8/8/5K2/7k/8 w"


@pytest.mark.parametrize(
    ("fen", "depth", "verdicts"),
    [
        (QUEEN, 4, ["supported", "supported"]),
        ("8/8/8/4k3/8/8/3PK3/8 w", 5, ["contradicted", "undecided"]),
    ],
)
def test_verdicts_follow_the_graph(fen, depth, verdicts):
    claims = multiway_section(multiway(fen, depth), "", "graph.html").claims
    assert [claim.verdict for claim in claims] == verdicts


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 390])
def test_the_page_shows_the_board_under_the_pointer(browser, tmp_path, width):
    found = multiway(QUEEN, 2, out=tmp_path / "graph.html")
    page, errors = browser.new_page(viewport={"width": width, "height": 1400}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "graph.html").as_uri())
    canvas, fens = page.locator("canvas"), to_fens(found.graph.positions)
    box = canvas.bounding_box()
    middle, side = (box["width"] / 2, box["height"] / 2), 0.94 * min(box["width"], box["height"])

    for vertex in (5, len(fens) - 1):
        x, y = middle + (layout(found.graph, 0)[vertex] - 0.5) * side
        canvas.hover(position={"x": x - 1, "y": y - 1})
        assert fens[vertex] == page.inner_text(".fen") + " 0 1"
        drawn = page.eval_on_selector_all(
            '[data-piece]:not([data-piece=""])', "all => all.map(g => ({...g.dataset}))"
        )
        assert {chess.parse_square(g["square"]): g["piece"] for g in drawn} == {
            square: piece.symbol()
            for square, piece in chess.Board(fens[vertex]).piece_map().items()
        }
    canvas.press("ArrowRight")
    assert "The first position" in page.inner_text(".facts")

    assert "checkmate" in page.inner_text(".key")
    for change in (
        lambda: page.select_option("select", "value"),
        page.get_by_label("Zoom in").click,
    ):
        before = canvas.evaluate("canvas => canvas.toDataURL()")
        change()
        page.wait_for_function(
            "old => document.querySelector('canvas').toDataURL() != old", arg=before
        )
    assert "White mates" in page.inner_text(".key")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert errors == []
    page.close()
