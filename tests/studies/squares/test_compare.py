from dataclasses import replace

import chess
import numpy as np
import polars as pl
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.studies.squares.method.compare import compared, holm
from chessworth.studies.squares.method.labels import EVAL_COMMENTS
from chessworth.studies.squares.method.sample import PIECE, ZONE
from chessworth.studies.squares.method.study import find_player, study
from chessworth.studies.squares.method.tables import ValueTables
from chessworth.studies.squares.page.findings import comparison_findings
from chessworth.studies.squares.settings import Squares


@pytest.fixture(scope="module")
def reference(games, truth, label):
    return study(label(games.where(games.group >= 250), truth, 1), "masters", "made", Squares())


@pytest.fixture(scope="module")
def player(games, truth, label):
    sample = label(games.where(games.group < 250), truth, 2)
    return replace(sample, side=np.where(sample.group % 2, 1.0, -1.0))


def with_bonus(sample, bonus):
    white, black = sample.own()
    return replace(sample, pawns=sample.pawns + (white - black) @ bonus)


def marked(sample, reference):
    values = study(sample, "player", "made", Squares(), reference.tables).tables.values
    assert values["beyond_noise"].is_not_null().sum() > 500
    return values.filter("beyond_noise")


def test_the_papers_values_are_each_states_mean_for_its_owner(
    frame, games, truth, label, reference
):
    labels = label(games.where(games.group >= 250), truth, 1).pawns
    rows = frame.filter(games.group >= 250).with_columns(pawns=labels)
    there = rows.filter((pl.col("knight_squares") & ~pl.col("white_squares") & chess.BB_F4) != 0)
    table = reference.tables.table("paper")
    found = table.filter(colour="black", piece="knight", square="f4").row(0, named=True)
    assert found["value"] == pytest.approx(-there["pawns"].mean())
    assert (found["games"], sum(found["histogram"])) == (there["game"].n_unique(), there.height)


def test_published_values_keep_the_interface(reference, tmp_path):
    reference.tables.save(tmp_path / "reference.parquet")
    values = ValueTables.load(tmp_path / "reference.parquet").published()
    assert values.filter(pl.col("square").str.contains("1|8"), piece="pawn").is_empty()
    adjusted = values.filter(method="adjusted", phase="all")
    assert adjusted.filter(piece="king")["base"].abs().max() == 0
    part = (adjusted["value"] - adjusted["base"]).to_numpy()
    assert adjusted["win_probability"].to_numpy() == pytest.approx(
        1 / (1 + 10 ** (-part / 4)), abs=1e-3
    )
    white, black = (adjusted.filter(colour=c, piece="rook") for c in ("white", "black"))
    assert white.filter(square="d7")["value"].item() == black.filter(square="d2")["value"].item()
    assert white["key"].sum() == 3
    assert values.filter("key", ~pl.col("enough_games")).is_empty()


def test_strength_that_grows_through_the_game_is_not_style(player, reference):
    strong = replace(player, pawns=player.pawns + player.side * np.minimum(player.ply / 25, 4))
    assert marked(strong, reference).is_empty()


@pytest.mark.slow
def test_a_planted_square_is_found_for_the_player_alone(player, reference):
    bonus = 1.5 * (np.arange(384) == 64 + chess.E4)
    found = marked(with_bonus(player, bonus), reference).filter(method="adjusted", colour="white")
    assert set(found.select("piece", "square").iter_rows()) == {("knight", "e4")}
    assert found["difference"].to_numpy() == pytest.approx(1.5, abs=0.5)


@pytest.fixture(scope="module")
def habit(player, reference):
    """Thirty games, and their study. Advanced rooks gain much, and so do knights around f3."""
    gains = ((PIECE == 3) & (ZONE >= 6)) | ((PIECE == 1) & (ZONE[chess.F3] == ZONE))
    few = with_bonus(player.where(player.group < 30), 2.5 * gains)
    return few, study(few, "player", "made", Squares(), reference.tables)


def test_thirty_games_are_pooled_into_zones_and_show_a_strong_habit(habit):
    values = habit[1].tables.table("adjusted")
    rooks = values.filter(colour="white", piece="rook")
    assert rooks["value"].n_unique() == rooks["zone"].n_unique() == 9
    assert rooks.filter(pl.col("zone").str.contains("opponent"))["difference_low"].max() > 0


@pytest.mark.parametrize(
    ("source", "reference_source", "alike"),
    [("made", "made", True), ("other", "made", False), (EVAL_COMMENTS, EVAL_COMMENTS, False)],
)
def test_a_difference_is_marked_only_between_like_labels(
    habit, reference, source, reference_source, alike
):
    sample, fitted = habit
    theirs = replace(reference.tables, source=reference_source)
    found = compared(replace(fitted.tables, source=source), sample, theirs, 10)
    assert found.values["beyond_noise"].any() == alike
    assert found.values["difference"].equals(fitted.tables.values["difference"])
    sentences = " ".join(comparison_findings(replace(fitted, tables=found), theirs))
    assert ("No difference is marked" in sentences) != alike


def test_holm_steps_down_and_stops_at_the_first_failure():
    assert holm(np.array([0.04, 0.012, 0.03, 0.016])).tolist() == [False, True, False, True]


def test_the_players_side_follows_every_spelling_and_no_namesake():
    table = pl.DataFrame(
        {
            "game": [0, 1, 2, 3],
            "white": ["Carlsen,M", "Anand,V", "Carlsen,H", "Carlsen,H"],
            "black": ["Anand,V", "Carlsen, Magnus", "Carlsen,M", "Anand,V"],
        }
    )
    found = find_player(table, ["magnus carlsen"])
    assert found.sides.rows() == [(0, 1), (1, -1), (2, -1)]
    assert found.spellings == {"Carlsen,M": 2, "Carlsen, Magnus": 1}
    with pytest.raises(ChessworthError, match="both White and Black"):
        find_player(table.head(1), ["Carlsen", "Anand"])
