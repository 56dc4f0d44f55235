import chess
import pytest

import chessworth

pytestmark = pytest.mark.slow


def board_on(page):
    cells = page.eval_on_selector_all(
        "#board [data-square]", "all => all.map(cell => [cell.dataset.square, cell.dataset.symbol])"
    )
    return {chess.parse_square(at): chess.Piece.from_symbol(s) for at, s in cells if s != "."}


def after(*line):
    board = chess.Board()
    for san in line:
        board.push_san(san)
    return board.piece_map()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [1280, 390])
def test_stepping_through_a_review(stockfish, blunders, tmp_path, visit, width):
    found = chessworth.review(blunders, 1, out=tmp_path / "game.html", nodes=3000)
    game, page = [move.san for move in found.moves], visit(tmp_path / "game.html", width)
    assert "<img src=x" in page.inner_text("h1")
    assert page.locator("img, a").count() == 0
    assert fits(page)

    page.keyboard.press("ArrowRight")
    page.get_by_label("Forward").click()
    assert board_on(page) == after("e4", "e5")
    assert page.locator("#board .badge").count() > 20
    box = page.locator("#board").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 100)
    page.mouse.up()
    assert board_on(page) == after("e4")

    width = page.locator("#graph").bounding_box()["width"]
    page.locator("#graph").click(position={"x": width * 5 / 6, "y": 20})
    assert board_on(page) == after(*game[:5])
    assert "queen on h5" in page.inner_text("#comments")
    assert page.locator("#board .arrow").count() == 0
    page.keyboard.press("ArrowLeft")
    assert page.locator("#board .arrow").count() == 2
    page.keyboard.press("ArrowRight")
    page.locator("#comments [data-side]:visible").first.click()
    page.keyboard.press("ArrowRight")
    assert board_on(page) == after(*game[:4], *found.moves[4].line[:2])
    page.keyboard.press("End")
    assert board_on(page) == after(*game)
    assert "Queen from d1" in page.inner_text(".track.gone")
    page.locator(".track svg:visible").last.click()
    assert page.evaluate("scrollY") > 0
    assert page.locator("#board").bounding_box()["y"] >= 0


def test_the_coaching_page_keeps_tags_as_text(stockfish, blunders, tmp_path, visit):
    chessworth.coach(blunders, "Anna", tmp_path / "out", nodes=2000)
    page = visit(tmp_path / "out/index.html", 390)
    assert "Against <img src=x onerror=alert(1)>" in page.inner_text("main")
    links = page.eval_on_selector_all("a", "all => all.map(link => link.protocol)")
    assert set(links) == {"file:", "https:"}
    assert fits(page)


@pytest.mark.parametrize("width", [1280, 390])
def test_a_full_coaching_page(stockfish, shared, tmp_path, visit, width):
    games = shared / "data/games/lichess-evals.pgn.zst"
    found = chessworth.coach(
        games, "DrNykterstein", tmp_path, latest=100, labels="eval", nodes=1000
    )
    page = visit(tmp_path / "index.html", width)
    assert [one.locator("svg").count() for one in page.locator(".lesson").all()] == [3] * 3
    assert page.locator(".topics td:first-child").count() == len(found.topics)
    assert page.locator(".topics .better").count() >= 1
    assert fits(page)
