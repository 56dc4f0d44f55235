"""The square explorer, in Chromium."""

import chess
import polars as pl
import pytest

import chessworth
from chessworth.search.shipped.named import load_table
from tests.conftest import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]


@pytest.fixture
def report(finished):
    return finished.folder / "reports/index.html"


def test_each_control_changes_the_board_to_the_published_values(finished, report, visit):
    page = visit(report)
    board = page.locator(".explorer .squares")
    choices = {"piece": "pawn", "colour": "black", "method": "paper", "phase": "middlegame"}
    for name, choice in (choices | {"unit": "win"}).items():
        before = board.inner_text()
        page.select_option(f".explorer [name={name}]", choice)
        assert board.inner_text() != before
    values = pl.read_csv(finished.folder / "reports/squares/values.csv", infer_schema_length=None)
    (chance,) = values.filter(corpus="masters", square="f7", **choices)["win_probability"]
    shown = float(board.locator("[data-square=f7]").inner_text())
    assert shown == pytest.approx(100 * chance, abs=0.11)


def test_a_click_or_the_keyboard_shows_a_squares_distribution(report, visit):
    page = visit(report)
    page.click(".explorer [data-square=f3]")
    assert page.inner_text(".chosen") == "The white knight on f3"
    before = page.inner_html(".distribution")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text(".chosen") == "The white knight on e3"
    assert page.inner_html(".distribution") != before
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowDown")
    assert "win probability" in page.inner_text(".ends")


def test_a_players_name_stays_text_in_the_page_and_the_csv(stockfish, visit, tmp_path):
    from chessworth.games.reader import read_game

    name, games = "=1+1</script><script>alert(1)</script>", []
    for number in range(1, 5):
        _, moves = read_game(ROOT / "data/starter/masters.pgn.zst", number)
        games.append(f'[White "{name}"]\n[Black "B"]\n\n{chess.Board().variation_san(moves)} *\n')
    (tmp_path / "games.pgn").write_text("\n".join(games))
    chessworth.square_values(tmp_path / "games.pgn", tmp_path, players="=" + name, nodes=10)
    page = visit(tmp_path / "index.html")
    assert name in page.inner_text("h1")
    assert name in page.inner_text("#explorer-title")
    assert "'" + name in pl.read_csv(tmp_path / "values.csv", infer_schema=False)["corpus"]


def test_a_players_zones_add_up_with_the_masters_and_noise_has_no_colour(finished, report, visit):
    page = visit(report, 390)
    page.select_option(".explorer [name=piece]", "rook")
    tiles, shown = page.locator(".explorer .squares button span"), {}
    for view in ("0", "1-rescaled", "1-difference"):
        page.select_option(".explorer [name=corpus]", view)
        shown[view] = float(page.inner_text(".explorer [data-square=f1]").replace("−", "-"))
    assert shown["1-rescaled"] == pytest.approx(shown["0"] + shown["1-difference"], abs=0.016)
    legend = page.inner_text(".explorer .legend")
    assert "rook's mean difference" in legend
    assert "zones" in legend
    fills = tiles.evaluate_all("all => all.map(tile => tile.style.background)")
    coloured = [fill for fill in fills if fill not in ("rgb(247, 247, 247)", "rgb(210, 210, 210)")]
    assert len(coloured) == page.locator(".explorer .marked").count()
    assert "chessworth coach" in page.inner_text("#squares")


def test_the_tuned_table_is_a_third_method(report, visit):
    page = visit(report)
    for name, choice in {"method": "tuned", "colour": "black", "phase": "endgame"}.items():
        page.select_option(f".explorer [name={name}]", choice)
    expected = load_table("tuned").values[1, 1, chess.C3]
    assert float(page.inner_text(".explorer [data-square=c6]")) == pytest.approx(
        expected, abs=0.006
    )
