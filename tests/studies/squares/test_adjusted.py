import numpy as np

from chessworth.studies.squares.method.adjusted import adjusted_values, folds
from chessworth.studies.squares.method.sample import PIECE, POSSIBLE
from chessworth.studies.squares.method.scores import cross_validate
from chessworth.studies.squares.settings import Squares

SHRINKAGE = 30  # the default of 100, for every third position


def with_king_at_zero(truth, table):
    kings = table.count[:384] * (PIECE == 5)
    return truth - (PIECE == 5) * np.average(truth, weights=kings)


def test_it_recovers_a_known_table(games, truth, label):
    table = adjusted_values(label(games, truth, 0, noise=0.1), 1, False, 0)
    common = table.games[:384] >= 20
    errors = table.value[:384] - with_king_at_zero(truth, table)
    assert common.sum() > 250
    assert np.sqrt(np.mean(errors[common] ** 2)) < 0.03
    assert np.array_equal(table.value[:384], table.value[384:])


def test_intervals_cover_the_truth_on_common_and_rare_squares(games, truth, label):
    covered = []
    for seed in range(8):
        table = adjusted_values(label(games, truth, seed), SHRINKAGE, False, seed)
        covered.append(np.abs(table.value[:384] - with_king_at_zero(truth, table)))
        covered[-1] = covered[-1] < table.margin[:384]
    share, rare = np.mean(covered, axis=0), table.games[:384] < 30
    for squares in (POSSIBLE, POSSIBLE & rare, POSSIBLE & ~rare):
        assert squares.sum() > 50
        assert 0.92 <= share[squares].mean() <= 0.98


def test_rare_squares_are_pulled_towards_their_piece(games, truth, label):
    sample = label(games, truth, 0)
    loose, tight = (adjusted_values(sample, pull, False, 0) for pull in (0.1, SHRINKAGE))
    knights = (np.tile(PIECE, 2) == 1) & (tight.games > 0)
    rare, common = knights & (tight.games < 10), knights & (tight.games > 200)
    assert tight.value[rare].std() < 0.5 * loose.value[rare].std()
    assert tight.value[common].std() > 0.8 * loose.value[common].std()


def test_no_game_is_in_two_folds(games):
    assert len(set(zip(games.group, folds(games, 0), strict=True))) == games.games


def test_squares_gain_on_material_only_if_they_matter(games, truth, label):
    flat = np.array([1, 3, 3, 5, 9, 0.0])[PIECE]
    matter, do_not = (cross_validate(label(games, t, 0), Squares()) for t in (truth, flat))
    assert matter["adjusted"]["r2_gain_low"] > 0.03
    assert do_not["adjusted"]["r2_gain"] < 0
