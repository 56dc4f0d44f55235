"""What the square study must find in the starter's games."""

import polars as pl
import pytest

import chessworth
from tests.conftest import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("starter")]


@pytest.fixture(scope="module")
def study(stockfish, tmp_path_factory):
    games, out = ROOT / "data/starter/masters.pgn.zst", tmp_path_factory.mktemp("squares")
    return chessworth.square_values(games, out, max_games=1200, ply_step=9, nodes=100)


def mean(study, piece, squares="."):
    """Of this study's own values, and not those of the bundled masters beside them."""
    own = study.values.filter(pl.col("corpus") != "masters")
    values = own.filter(pl.col("square").str.contains(squares))
    rows = values.filter(method="adjusted", phase="all", colour="white", piece=piece)
    return rows["value"].mean()


def test_squares_explain_more_than_material(study):
    assert study.metrics["adjusted"]["r2_gain"] >= 0.03


def test_pieces_come_in_their_usual_order(study):
    minors = [mean(study, piece) for piece in ("knight", "bishop")]
    assert mean(study, "pawn") < min(minors)
    assert max(minors) < mean(study, "rook") < mean(study, "queen")


def test_central_knights_and_advanced_pawns_are_worth_more(study):
    assert mean(study, "knight", "[de][45]") > mean(study, "knight", "[ah][18]")
    assert mean(study, "pawn", "7") > mean(study, "pawn", "3")
