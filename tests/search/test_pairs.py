import numpy as np
import pytest
from scipy.optimize import minimize

from chessworth import ChessworthError
from chessworth.search.pairs import Sprt, elo, elo_interval, log_likelihood_ratio, pentanomial

SCORES = np.linspace(0, 1, 5)


@pytest.mark.parametrize("pairs", [10, 200])
def test_the_interval_covers_the_truth_when_a_pairs_games_go_together(pairs):
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        points = (random.random((pairs, 2)) < 0.64).astype(float)
        alike = random.random(pairs) < 0.7
        points[alike, 1] = points[alike, 0]
        found = elo_interval(points)
        covered += found.low <= elo(0.64) <= found.high
    assert elo(0.64) == pytest.approx(100, abs=0.1)
    assert 935 <= covered <= 990


def test_a_clean_sweep_has_a_finite_rating_and_one_pair_proves_nothing():
    found = elo_interval(np.ones((50, 2)))
    assert 300 < found.low < found.value < found.high < np.inf
    assert elo_interval(np.ones((1, 2))).exceeds(0) is None


def test_pairs_are_counted_by_their_points():
    points = np.array([[1, 0], [0.5, 0.5], [1, 0.5], [0, 0]])
    assert pentanomial(points).tolist() == [1, 0, 2, 1, 0]


@pytest.mark.parametrize("counts", [[20, 80, 210, 110, 30], [0, 2, 9, 4, 0]])
def test_the_ratio_is_that_of_the_likeliest_distributions(counts):
    def likeliest(rating):
        score = 1 / (1 + 10 ** (-rating / 400))
        wanted = {"type": "eq", "fun": lambda p: [p.sum() - 1, p @ SCORES - score]}
        options = {"bounds": [(1e-9, 1)] * 5, "constraints": wanted, "tol": 1e-12}
        shares = np.array(counts) / sum(counts)
        return -sum(counts) * minimize(lambda p: -shares @ np.log(p), [0.2] * 5, **options).fun

    found = log_likelihood_ratio(np.array(counts), -3, 12)
    assert found == pytest.approx(likeliest(12) - likeliest(-3), abs=1e-3)


def accepted_h1(elo0, elo1, true, tests):
    """The share of simulated tests that accept H1, where the games of a pair go together."""
    level, lean = np.array([0.12, 0.18, 0.4, 0.18, 0.12]), np.array([-1, -1, 0, 1, 1])
    chances = level + lean * (1 / (1 + 10 ** (-true / 400)) - 0.5) / (lean @ SCORES)
    pairs = np.array([[0, 0], [0, 0.5], [1, 0], [0.5, 1], [1, 1]])
    random, decisions = np.random.default_rng(0), []
    for _ in range(tests):
        test, step = Sprt(elo0, elo1), int(250_000 / (elo1 - elo0) ** 2)
        while not test.follow(pairs[random.choice(5, step, p=chances)]):
            pass
        decisions.append(test.decision)
    return decisions.count("H1") / tests


@pytest.mark.parametrize(
    ("elo1", "tests"), [(40, 250), pytest.param(15, 600, marks=pytest.mark.slow)]
)
def test_both_errors_of_the_sprt_are_about_five_percent(elo1, tests):
    margin = 3 * np.sqrt(0.05 * 0.95 / tests)
    assert accepted_h1(0, elo1, 0, tests) == pytest.approx(0.05, abs=margin)
    assert accepted_h1(0, elo1, elo1, tests) == pytest.approx(0.95, abs=margin)


def test_pairs_with_no_spread_decide_neither_at_once_nor_never():
    test = Sprt(0, 5)
    assert 100 < test.follow(np.full((1000, 2), 0.5)) < 400
    assert test.decision == "H0"


@pytest.mark.parametrize("ratings", [(5, 0), (1, 1), (0, float("nan")), (0, 1e9)])
def test_impossible_hypotheses_are_refused(ratings):
    with pytest.raises(ChessworthError, match="the lower first"):
        Sprt(*ratings)
