import json
import threading

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from chessworth.compute.errors import ChessworthError
from chessworth.studies.fairy.api import fairy_values
from chessworth.studies.fairy.method import games
from chessworth.studies.fairy.method.comparison import intervals_of, played_table
from chessworth.studies.fairy.method.games import Conditions, play_round
from chessworth.studies.fairy.method.pieces import DISTINCT, SCALE, piece
from chessworth.studies.fairy.method.played import (
    ARRAY_PAWN,
    fit_across_rivals,
    fit_odds,
    played_value,
)
from chessworth.studies.fairy.method.published import MULLER_VALUES
from chessworth.studies.fairy.settings import PlayOptions


def simulated(rng, value, pairs=400):
    """Two copies against 6.5 pawns, with an effect of the array that both games of a pair share."""
    odds = rng.integers(-2, 3, pairs).repeat(2)
    lead = 2 * value - 6.5 + ARRAY_PAWN * odds + rng.normal(0, 3, pairs).repeat(2)
    score = rng.random(2 * pairs) < expit(0.5 * lead)
    frame = pl.DataFrame({"odds": odds, "score": score * 1.0, "pair": np.arange(2 * pairs) // 2})
    return frame.with_columns(copies=2, worth=6.5, assumed=3.25)


def test_intervals_cover_a_known_value_95_times_in_100():
    rng = np.random.default_rng(0)
    found = np.array([fit_odds(simulated(rng, 3.0)).value for _ in range(300)])
    assert found[:, 0].mean() == pytest.approx(3.0, abs=0.03)
    assert 0.92 <= ((found[:, 1] < 3) & (found[:, 2] > 3)).mean() <= 0.98


def test_rivals_that_disagree_widen_the_interval():
    level = simulated(np.random.default_rng(0), 3.25, pairs=4000)
    assert fit_across_rivals(level) == fit_odds(level)
    # The same results against dearer rivals would make the piece worth 4.125.
    dearer = level.with_columns(pl.col("pair") + 4000, worth=8.25, assumed=4.0)
    found = fit_across_rivals(pl.concat([level, dearer])).value
    assert (found.low, found.high) == pytest.approx((3.25, 4.125), abs=0.15)


def test_a_clean_sweep_gives_a_finite_value():
    found = fit_odds(simulated(np.random.default_rng(0), 100, pairs=10)).value
    assert 3.25 < found.value < found.high < np.inf


def test_the_result_forgets_a_wrong_start():
    options = PlayOptions(games=400, depth=2)
    for start in (1.0, 7.0):
        found = played_value(piece("x", "N"), start, options)
        assert found.fit.value.exceeds(3.25) is None
        assert found.fit.value.high - found.fit.value.low < 1.5
        assert (found.rounds[0].assumed, found.rounds[0].kept) == (start, False)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["knight", "bishop", "rook", "queen"])
def test_controls_given_in_betza_notation(name):
    found = fairy_values(f"x={DISTINCT[name]}", method="played", games=600)
    low, high = found.intervals["x"]
    assert low < SCALE[name] < high < low + 1.3


def test_a_seed_repeats_on_any_number_of_workers(monkeypatch):
    def value(workers, seed):
        monkeypatch.setenv("CHESSWORTH_WORKERS", str(workers))
        return played_value(piece("camel"), 2.5, PlayOptions(games=100, depth=1, seed=seed)).fit

    assert value(1, 0) == value(3, 0) != value(1, 1)


@pytest.mark.parametrize(
    ("notation", "message"),
    [("bR", "cannot move from the back rank"), ("QNCZGH", "mates at once"), ("NNCCZZ", "at once")],
)
def test_pieces_that_games_cannot_value(notation, message):
    with pytest.raises(ChessworthError, match=message):
        fairy_values(["knight", f"x={notation}"], method="played", games=16)


def test_an_interrupt_stops_the_threads_in_the_middle_of_a_search(monkeypatch):
    """A whole game at this depth would take days."""
    threads = []

    def interrupted(task, pairs, label):
        threads.append(threading.Thread(target=task, args=[range(pairs)], daemon=True))
        threads[0].start()
        threads[0].join(0.1)
        raise KeyboardInterrupt

    play_round(Conditions(piece("camel"), 2.5, 1, 0), range(1))  # compiles
    monkeypatch.setattr(games, "play_pairs", interrupted)
    with pytest.raises(KeyboardInterrupt):
        play_round(Conditions(piece("camel"), 2.5, 14, 0), range(8))
    threads[0].join(60)
    assert not threads[0].is_alive()


def test_games_and_fit_are_those_that_made_the_shipped_values():
    """If this fails, play the shipped values again, as docs/fairy.md says, and update it."""
    found = played_value(piece("pao"), 2.7, PlayOptions(games=16))
    assert found.games["moves"].list.len().sum() == 1150
    assert found.fit.value == pytest.approx((1.9098, 0.2731, 3.5465), abs=1e-4)


@pytest.mark.slow
def test_a_shipped_value_is_played_again_exactly():
    row = played_table().row(by_predicate=pl.col("piece") == "camel", named=True)
    options = PlayOptions(games=row["games"], depth=row["depth"])
    found = played_value(piece("camel"), row["start"], options).fit.value
    assert [round(end, 2) for end in found] == [row["value"], row["low"], row["high"]]


def test_the_shipped_values_are_complete_and_near_outside_ones():
    table = played_table()
    assert dict(table.select("piece", "betza").iter_rows()) | {"pawn": "fmWfcF"} == DISTINCT
    played = intervals_of(table)
    assert all(played[name].exceeds(SCALE[name]) is None for name in SCALE if name != "pawn")
    assert np.mean([abs(played[name].value - to) for name, to in MULLER_VALUES.items()]) <= 0.4


def test_mullers_figures_are_quoted_rightly(shared):
    values = json.loads((shared / "reference/fairy-played.json").read_text())["values"]
    assert {piece(name).rays: value for name, value in MULLER_VALUES.items()} == {
        piece(name).rays: value for name, value in values.items()
    }
