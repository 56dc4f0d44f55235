import numpy as np
import pytest
from scipy import stats

from chessworth.learning.intervals import mean_interval, paired_interval, verdict


def test_with_equal_groups_it_is_students_interval_for_the_group_means():
    first, second = np.random.default_rng(0).normal(size=(2, 12, 5))
    groups = np.repeat(np.arange(12), 5)
    expected = stats.ttest_1samp(first.mean(axis=1), 0).confidence_interval()
    assert mean_interval(first.ravel(), groups)[1:] == pytest.approx(expected)
    expected = stats.ttest_rel(first.mean(axis=1), second.mean(axis=1)).confidence_interval()
    assert paired_interval(first.ravel(), second.ravel(), groups)[1:] == pytest.approx(expected)


def test_intervals_cover_when_both_games_and_seeds_vary():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(600):
        groups = np.repeat(np.arange(60), rng.integers(1, 20, 60))
        first, second = (rng.normal(size=60)[groups] + rng.normal(0, 0.2, (3, 1)) for _ in range(2))
        _, low, high = paired_interval(first + 1, second, groups)
        covered += low <= 1 <= high
    assert 0.92 <= covered / 600 <= 0.98


def test_one_game_gives_no_interval():
    mean, low, high = mean_interval(np.arange(5), np.zeros(5))
    assert mean == 2
    assert np.isnan([low, high]).all()


def test_seeds_that_share_a_subset_are_paired():
    luck, groups = np.array([[0.0], [1.0], [2.5]]), np.arange(20)
    first, second = (
        luck + np.array(gaps)[:, None] + 0 * groups for gaps in ([0.1, 0.12, 0.11], [0] * 3)
    )
    expected = stats.ttest_rel(first[:, 0], second[:, 0]).confidence_interval()
    paired = paired_interval(first, second, groups, same_subsets=True)
    assert paired[1:] == pytest.approx(expected)
    assert (verdict(paired), verdict(paired_interval(first, second, groups))) == (
        "worse",
        "undecided",
    )
    assert paired_interval(first[:1], second, groups, same_subsets=True).value == pytest.approx(0.1)
