"""The report and a coach's page, in Chromium with the network off."""

import chess
import polars as pl
import pytest

import chessworth
from chessworth.lab.provenance import file_hash
from tests.conftest import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("repro")]


@pytest.fixture
def report(finished):
    return finished.folder / "reports/index.html"


@pytest.mark.parametrize("width", [1280, 390])
def test_the_report_is_whole_and_fits_the_screen(finished, report, visit, width):
    page = visit(report, width)
    assert report.stat().st_size < 15e6
    sections = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
    assert {*finished.metrics()} == {f"{name}.json" for name in sections[:-2]}
    assert sections[-2:] == ["claims", "provenance"]
    assert page.locator("#claims h3").count() == 5
    assert page.locator(".chart.js-plotly-plot").count() == page.locator(".chart").count() > 5
    assert page.locator("#endgames .errorbar").count() > 3
    provenance = page.inner_text("#provenance")
    assert file_hash(finished.folder / "data/splits/endgames.parquet") in provenance
    assert finished.run("git", "rev-parse", "HEAD~").strip() in provenance
    assert "Stockfish" in provenance
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_each_control_changes_the_board_to_the_published_values(finished, report, visit):
    page = visit(report)
    board = page.locator(".explorer .squares")
    choices = {"piece": "pawn", "colour": "black", "method": "paper", "phase": "middlegame"}
    for name, choice in (choices | {"corpus": "1", "unit": "win"}).items():
        before = board.inner_text()
        page.select_option(f".explorer [name={name}]", choice)
        assert board.inner_text() != before
    values = pl.read_csv(finished.folder / "reports/squares/values.csv", infer_schema_length=None)
    (chance,) = values.filter(corpus="Kasparov", square="f7", **choices)["win_probability"]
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
