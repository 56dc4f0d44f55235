from xml.etree import ElementTree

import chess
import pytest

from chessworth.board.notation import to_fens
from chessworth.studies.multiway.api import multiway
from chessworth.studies.multiway.page import explorer, section
from chessworth.studies.multiway.page.explorer import arriving_moves, layout, mating_lines

QUEEN = "8/6Q1/8/8/8/5K2/7k/8 w"


@pytest.mark.parametrize(
    ("fen", "depth", "verdicts"),
    [
        (QUEEN, 4, ["supported", "supported"]),
        ("8/8/8/4k3/8/8/3PK3/8 w", 5, ["contradicted", "undecided"]),
    ],
)
def test_verdicts_follow_the_graph(fen, depth, verdicts):
    claims = section.claims(multiway(fen, depth))
    assert [claim.verdict for claim in claims] == verdicts


def test_the_card_shows_its_ending_and_colours_the_squares_of_the_king():
    card = section.card(multiway(QUEEN, 4))
    squares = ElementTree.fromstring(card.picture).findall("*[@data-square]")
    occupied = {g.get("data-square") for g in squares if g.find("{*}g") is not None}
    coloured = {chess.parse_square(g.get("data-square")) for g in squares if "".join(g.itertext())}
    assert occupied == {"g7", "f3", "h2"}
    assert "the white king's square" in card.answer
    assert {chess.square_distance(square, chess.F3) for square in coloured} == {0, 1, 2}


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 390])
def test_the_page_shows_the_board_under_the_pointer(browser, tmp_path, width):
    found = multiway(QUEEN, 2, out=tmp_path / "graph.html")
    page, errors = browser.new_page(viewport={"width": width, "height": 1400}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "graph.html").as_uri())
    canvas, fens = page.locator("canvas"), to_fens(found.graph.positions)

    for vertex in (5, len(fens) - 1):
        canvas.hover(position=spot(canvas, found, vertex))
        assert fens[vertex] == page.inner_text(".fen") + " 0 1"
        drawn = page.eval_on_selector_all(
            '[data-symbol]:not([data-symbol="."])', "all => all.map(g => ({...g.dataset}))"
        )
        assert {chess.parse_square(g["square"]): g["symbol"] for g in drawn} == {
            square: piece.symbol()
            for square, piece in chess.Board(fens[vertex]).piece_map().items()
        }
    canvas.press("ArrowDown")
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


def test_lines_are_legal_and_end_in_mate_though_vertices_are_mirrored():
    found = multiway(QUEEN, 4)
    fens, sans = to_fens(found.graph.positions), arriving_moves(found.graph)
    for vertex in range(1, len(fens), 7):
        board = chess.Board(fens[found.graph.parents[vertex]])
        board.push_san(sans[vertex])
        assert fens[vertex].startswith(board.epd())
    lines = mating_lines(found.graph, found.plies_to_mate, True, len(fens))
    assert len(lines) == (found.plies_to_mate > 0).sum() > 10
    for vertex, line in lines.items():
        board = chess.Board(fens[vertex])
        for move in line:
            board.push_san(move.san)
            assert move.fen.startswith(board.epd())
        assert board.is_checkmate()
        assert len(line) == found.plies_to_mate[vertex]


def test_a_large_graph_is_drawn_as_far_as_the_last_ply_that_fits(monkeypatch, tmp_path):
    monkeypatch.setattr(explorer, "PAGE_VERTICES", 1000)
    whole, drawn = multiway(QUEEN, 4, out=tmp_path / "graph.html"), multiway(QUEEN, 3)
    left_out = whole.summary.vertices - drawn.summary.vertices
    assert (
        f"stops at ply 3, which leaves out {left_out:,} " in (tmp_path / "graph.html").read_text()
    )


def spot(canvas, found, vertex):
    box = canvas.bounding_box()
    middle, side = (box["width"] / 2, box["height"] / 2), 0.94 * min(box["width"], box["height"])
    return dict(zip("xy", middle + (layout(found.graph, 0)[vertex] - 0.5) * side - 1, strict=True))


@pytest.mark.slow
def test_a_click_holds_a_line_that_can_be_stepped_to_mate(visit, tmp_path):
    found = multiway(QUEEN, 2, out=tmp_path / "graph.html")
    page, fens = visit(tmp_path / "graph.html"), to_fens(found.graph.positions)
    canvas = page.locator("canvas")
    assert page.locator(".live text").count() == 16
    assert page.locator(".line button").all_inner_texts() == ["1.Qg2#"]
    page.get_by_label("Forward").click()
    assert "Black is checkmated" in page.inner_text(".facts")

    canvas.click(position=spot(canvas, found, len(fens) - 1))
    canvas.hover(position=spot(canvas, found, 5))
    assert fens[-1].startswith(page.inner_text(".fen"))
    page.click("h1")
    page.keyboard.press("ArrowLeft")
    assert fens[found.graph.parents[-1]].startswith(page.inner_text(".fen"))

    found = multiway("8/8/8/8/6Q1/5K2/8/7k w", 2, out=tmp_path / "graph.html")
    page.reload()
    fens = to_fens(found.graph.positions)
    stalemate = next(v for v, fen in enumerate(fens) if chess.Board(fen).is_stalemate())
    canvas.click(position=spot(canvas, found, stalemate))
    assert "Stalemate" in page.inner_text(".facts")
    page.get_by_text("Reset").click()
    assert "The first position" in page.inner_text(".facts")
    canvas.click(position={"x": 2, "y": 2})  # far from every vertex
    assert "The first position" not in page.inner_text(".facts")


@pytest.mark.slow
def test_an_evaluators_graph_names_dead_draws_and_survives_back(stockfish, visit, tmp_path):
    path = tmp_path / "graph.html"
    multiway("8/8/8/8/3K4/8/6Q1/7k b", 1, evaluator="stockfish", out=path)
    page = visit(path)
    page.locator("canvas").press("ArrowDown")
    assert "A dead draw" in page.inner_text(".facts")
    assert "expected score: 0.500" in page.inner_text(".facts")
    page.select_option("select", "distance")
    key = page.inner_text(".key")
    page.goto("about:blank")
    page.go_back()
    assert page.input_value("select") == "distance"
    page.wait_for_function("key => document.querySelector('.key').innerText == key", arg=key)
