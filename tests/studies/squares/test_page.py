"""The square explorer, in Chromium."""

from dataclasses import replace

import chess
import numpy as np
import polars as pl
import pytest

import chessworth
from chessworth.games.reader import read_game
from chessworth.pages.boards import GREY
from chessworth.pages.html.page import page
from chessworth.search.shipped.named import load_table
from chessworth.studies.squares.method.sample import PIECE, ZONE
from chessworth.studies.squares.method.scores import cross_validate
from chessworth.studies.squares.method.study import study, values_table
from chessworth.studies.squares.page.section import report_section
from chessworth.studies.squares.settings import Squares
from tests.studies.squares.conftest import STARTER

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("explorer")]


@pytest.fixture(scope="module")
def results(games, truth, label):
    """Masters, and thirty games of a player whose knights gain much around f3."""
    sample = label(games.where(games.group >= 400), truth, 1)
    masters = study(sample, "masters", "made", Squares())
    liked = (PIECE == 1) & (ZONE[chess.F3] == ZONE)
    few = label(games.where(games.group < 30), truth + 2.5 * liked, 2)
    few = replace(few, side=np.where(few.group % 2, 1, -1))
    player = study(few, "Player", "made", Squares(), masters.tables)
    metrics = cross_validate(sample, Squares()) | {"paper": {"mse": 1, "r2": 0}}
    return masters, player, metrics


@pytest.fixture(scope="module")
def report(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "index.html"
    path.write_text(page("Squares", report_section(*results).body))
    return path


def shown(page, square):
    return float(page.text_content(f".explorer [data-square={square}] text").replace("−", "-"))


def test_each_control_changes_the_board_to_the_published_values(results, report, visit):
    page = visit(report)
    choices = {"piece": "pawn", "colour": "black", "method": "paper", "phase": "middlegame"}
    for name, choice in (choices | {"unit": "win"}).items():
        before = page.inner_html(".explorer .board")
        page.select_option(f".explorer [name={name}]", choice)
        assert page.inner_html(".explorer .board") != before
    (chance,) = values_table([results[0].tables]).filter(square="f7", **choices)["win_probability"]
    assert shown(page, "f7") == pytest.approx(100 * chance, abs=0.11)


def test_a_click_or_the_keyboard_shows_a_squares_distribution(report, visit):
    page = visit(report)
    page.click(".explorer [data-square=f3]")
    assert page.inner_text(".chosen") == "The white knight on f3"
    before = page.inner_html(".distribution")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text(".chosen") == "The white knight on e3"
    assert page.inner_html(".distribution") != before
    page.focus(".explorer [name=unit]")
    page.keyboard.press("ArrowDown")
    assert "win probability" in page.inner_text(".ends")


def test_a_players_name_stays_text_in_the_page_and_the_csv(stockfish, visit, tmp_path):
    name, games = "=1+1</script><script>alert(1)</script>", []
    for number in range(1, 5):
        _, moves = read_game(STARTER, number)
        games.append(f'[White "{name}"]\n[Black "B"]\n\n{chess.Board().variation_san(moves)} *\n')
    (tmp_path / "games.pgn").write_text("\n".join(games))
    chessworth.square_values(tmp_path / "games.pgn", tmp_path, players="=" + name, nodes=10)
    page = visit(tmp_path / "index.html")
    assert name in page.inner_text("h1")
    assert name in page.inner_text("#explorer-title")
    assert "'" + name in pl.read_csv(tmp_path / "values.csv", infer_schema=False)["corpus"]


def test_a_players_views_agree_with_the_csv_and_noise_has_no_colour(results, report, visit):
    page = visit(report, 390)
    rows = values_table([corpus.tables for corpus in results[:2]])
    theirs, own = rows.filter(
        method="adjusted", phase="all", colour="white", piece="knight", square="f3"
    ).to_dicts()
    views = {
        "reference": theirs["value"],
        "alone": own["value"],
        "rescaled": theirs["value"] + own["difference"],
        "difference": own["difference"],
    }
    for view, expected in views.items():
        page.select_option(".explorer [name=corpus]", view)
        assert shown(page, "f3") == pytest.approx(expected, abs=0.007)
        assert "values.csv" in page.inner_text(".explorer .legend")
    legend = page.inner_text(".explorer .legend")
    assert "knight's mean difference" in legend
    assert "zones" in legend
    tiles = page.locator(".explorer .tile")
    fills = tiles.evaluate_all("all => all.map(tile => tile.getAttribute('fill'))")
    coloured = [fill for fill in fills if fill not in ("rgb(247 247 247)", GREY)]
    assert len(coloured) == page.locator(".explorer .tile[stroke]").count() > 0


def test_the_packages_tuned_table_is_a_third_method(report, visit):
    page = visit(report)
    for name, choice in {"method": "tuned", "colour": "black", "phase": "endgame"}.items():
        page.select_option(f".explorer [name={name}]", choice)
    expected = load_table("tuned").values[1, 1, chess.C3]
    assert shown(page, "c6") == pytest.approx(expected, abs=0.006)
