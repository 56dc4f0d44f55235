import numpy as np
import pytest

from chessworth.studies.coach.method.lessons import compare_with_peers


def games_of(rng, games=100, topics=12):
    """Skewed losses, where both sides' moves in one game are alike."""
    counts = rng.poisson(np.linspace(0.3, 15, topics), (2, games, topics)).astype(float)
    return rng.gamma(0.3 * counts, 10) * rng.lognormal(0, 0.7, (games, 1)), counts


def findings(sums, counts):
    return [gap.difference.exceeds(0) for gap in compare_with_peers(sums, counts)]


def test_equal_players_seldom_have_any_finding():
    rng = np.random.default_rng(0)
    runs = [findings(*games_of(rng, 60, 8)) for _ in range(200)]
    assert np.mean([any(one is not None for one in run) for run in runs]) <= 0.05


def test_a_planted_weakness_and_strength_are_found_alone():
    sums, counts = games_of(np.random.default_rng(1), games=300)
    sums[0, :, 10] *= 1.7
    sums[0, :, 11] /= 1.7
    assert findings(sums, counts) == [None] * 10 + [True, False]
    assert compare_with_peers(sums, counts)[10].player == pytest.approx(
        sums[0, :, 10].sum() / counts[0, :, 10].sum()
    )


def test_intervals_count_games_and_not_moves():
    sums, counts = games_of(np.random.default_rng(2))
    once, tenfold = (compare_with_peers(n * sums, n * counts)[5].difference for n in (1, 10))
    assert tenfold == pytest.approx(once)


def test_three_games_prove_nothing_and_one_has_no_interval():
    sums, counts = np.array([[[90.0]] * 3, [[1.0]] * 3]), np.ones((2, 3, 1))
    assert findings(sums, counts) == [None]
    assert np.isnan(compare_with_peers(sums[:, :1], counts[:, :1])[0].difference.low)
