"""The mathematics, on games given as tables."""

import itertools
from math import comb

import numpy as np
import pytest
from scipy.special import expit

from chessworth.studies.shapley.method.estimate import Surrogate, draw, estimate, smallest_budget
from chessworth.studies.shapley.method.game import interactions, members, shapley_values


def rough_game(players, seed=0):
    """Material, tactics between pairs and noise, as an engine gives."""
    rng = np.random.default_rng(seed)
    present = members(np.arange(2**players), players)
    tactics = ((present @ rng.normal(0, 0.3, (players, players))) * present).sum(axis=1)
    return expit(present @ rng.normal(0, 1.5, players) + tactics + rng.normal(0, 0.4, 2**players))


def test_exact_values_are_mean_gains_over_all_orders():
    table, gains = rough_game(5), np.zeros(5)
    for order in itertools.permutations(range(5)):
        coalitions = np.cumsum([0, *(1 << player for player in order)])
        gains[list(order)] += np.diff(table[coalitions])
    assert shapley_values(table) == pytest.approx(gains / 120)


def test_an_interaction_is_what_only_the_pair_adds():
    present = members(np.arange(16), 4)
    found = interactions(present @ [0.1, 0.2, 0.3, 0.4] - 0.25 * present[:, 1] * present[:, 3])
    assert found.pop((1, 3)) == pytest.approx(-0.25)
    assert list(found.values()) == pytest.approx([0] * 5)


@pytest.mark.parametrize(("players", "budget"), [(5, 31), (8, 255), (9, 101), (30, 174), (30, 999)])
def test_a_sample_fills_its_budget_with_distinct_coalitions(players, budget):
    sample = draw(players, budget, seed=1)
    both = {*sample.coalitions, *(sample.coalitions ^ 2**players - 1)}
    assert len(both) == budget // 2 * 2
    assert both >= {0, *(1 << player for player in range(players))}
    assert (np.bitwise_count(sample.coalitions) == sample.sizes).all()
    assert sample.totals.sum() == 2 ** (players - 1)
    assert sample.totals[2] == comb(players, 2)


@pytest.mark.parametrize("players", [5, 8])
def test_the_surrogate_knows_its_own_values(players):
    table, pairs = rough_game(players), draw(players, 24, seed=0).coalitions
    surrogate = Surrogate(players, pairs, table[pairs], table[::-1][pairs])
    halves = surrogate.gaps(np.arange(2**players)) / 2
    assert surrogate.values() == pytest.approx(shapley_values(halves), abs=1e-12)


@pytest.mark.parametrize("players", [5, 6, 11])
def test_estimates_add_up_even_on_the_smallest_budget(players):
    table = rough_game(players)
    values, errors = estimate(table.take, players, smallest_budget(players), seed=0)
    assert values.sum() == pytest.approx(table[-1] - table[0], abs=1e-12)
    assert (errors > 0).all()


def test_intervals_cover_the_exact_values_and_there_is_no_bias():
    table, runs = rough_game(11), 60
    values, errors = np.stack([estimate(table.take, 11, 300, seed) for seed in range(runs)], axis=1)
    misses = values - shapley_values(table)
    assert 0.92 < np.mean(np.abs(misses) <= 1.96 * errors) < 0.98
    assert np.abs(misses.mean(axis=0) / misses.std(axis=0)).max() < 3.5 / np.sqrt(runs)


@pytest.mark.slow
def test_intervals_cover_with_thirty_players():
    """Ten games of three players, added up, have known values and are no logistic curve."""
    tables = np.array([rough_game(3, seed) for seed in range(10)]) / 10
    exact = np.concatenate([shapley_values(table) for table in tables])

    def worth(coalitions):
        return sum(table[coalitions >> 3 * part & 7] for part, table in enumerate(tables))

    values, errors = np.stack([estimate(worth, 30, 1000, seed) for seed in range(30)], axis=1)
    assert 0.92 < np.mean(np.abs(values - exact) <= 1.96 * errors) < 0.98
