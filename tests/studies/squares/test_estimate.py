import numpy as np
import pytest
from scipy import sparse, stats

from chessworth.studies.squares.method.estimate import game_means, win_probability


def means(counts, values):
    return game_means(sparse.csr_array(counts), sparse.csr_array(counts * values))


def test_a_game_is_one_observation_however_long_it_is():
    values = np.random.default_rng(0).normal(size=(300, 1))
    low, high = stats.ttest_1samp(values[:, 0], 0).confidence_interval()
    for length in (1.0, 50.0):
        found = means(np.full((300, 1), length), values)
        assert found.margin[0] == pytest.approx((high - low) / 2, rel=0.001)
        assert found.games[0] == 300


@pytest.mark.parametrize("games", [3, 10, 100])
def test_intervals_cover_with_games_of_unequal_length(games):
    rng = np.random.default_rng(games)
    counts = rng.geometric(0.1, (games, 1000)).astype(float)
    found = means(counts, rng.normal(1, rng.uniform(0.7, 1.3, 1000), counts.shape))
    assert 0.92 < np.mean(np.abs(found.value - 1) < found.margin) < 0.99


def test_games_that_happen_to_agree_give_no_certainty():
    values = np.column_stack([np.random.default_rng(0).normal(size=50), np.full(50, 2.0)])
    counts = np.column_stack([np.ones(50), np.arange(50) < 2])
    assert means(counts, values).margin[1] > 1


def test_four_pawns_are_ten_to_one():
    assert win_probability(np.array([-4, 0, 4])) == pytest.approx([1 / 11, 1 / 2, 10 / 11])
