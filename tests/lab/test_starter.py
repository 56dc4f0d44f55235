"""What the square study must find in the starter's games, from the committed results."""

import json

import polars as pl
import pytest

from tests.conftest import ROOT


@pytest.fixture(scope="module")
def adjusted():
    values = pl.read_csv(ROOT / "reports/squares/values.csv", infer_schema_length=None)
    return values.filter(corpus="masters", method="adjusted", phase="all", colour="white")


def mean(values, piece, squares="."):
    return values.filter(pl.col("square").str.contains(squares), piece=piece)["value"].mean()


def test_squares_explain_more_than_material():
    metrics = json.loads((ROOT / "reports/metrics/squares.json").read_text())
    assert metrics["adjusted"]["r2_gain"] >= 0.07


def test_pieces_come_in_their_usual_order(adjusted):
    minors = [mean(adjusted, piece) for piece in ("knight", "bishop")]
    assert mean(adjusted, "pawn") < min(minors)
    assert max(minors) < mean(adjusted, "rook") < mean(adjusted, "queen")


def test_central_knights_and_advanced_pawns_are_worth_more(adjusted):
    assert mean(adjusted, "knight", "[de][45]") > mean(adjusted, "knight", "[ah][18]")
    assert mean(adjusted, "pawn", "7") > mean(adjusted, "pawn", "3")
