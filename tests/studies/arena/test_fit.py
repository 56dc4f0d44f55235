import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_boards, to_board
from chessworth.board.position import from_frame, piece_count, to_frame
from chessworth.board.symmetry import mirror_keys
from chessworth.learning.settings import Hardware
from chessworth.search.shipped.named import load_table
from chessworth.search.table import MATERIAL
from chessworth.studies.arena.method.fit import family_rows
from chessworth.studies.arena.method.labels import families, label_families
from chessworth.studies.arena.method.saved import from_saved
from chessworth.studies.arena.method.scores import next_in_family, table_mse
from chessworth.studies.arena.method.weights import fit_terms
from chessworth.studies.arena.settings import Disturbance, FitArena, TableTraining
from chessworth.studies.arena.task import ArenaTask
from chessworth.studies.influence.method.features import measure
from tests.search.plain import PlainSearch, evaluate

pytestmark = pytest.mark.slow

PESTO = load_table("pesto")
TRAINING = TableTraining(
    learning_rate=0.02, max_epochs=20, patience=20, schedule="cosine", smoothing=0.1, symmetry=0
)


@pytest.fixture(scope="module")
def labels(random_boards):
    """With a known table for the engine."""
    boards = [board for board in random_boards if not board.is_game_over()]
    group = np.arange(len(boards)) // 20
    parts = np.array(["train"] * 8 + ["validation", "test"])[group % 10]
    games = to_frame(from_boards(boards)).with_columns(ply=20, group=group, split=parts)
    return label_families(games, Disturbance(labels=20_000, family=8), PESTO)


def test_disturbed_positions_are_legal_and_leave_nothing_hanging(random_boards):
    roots = from_boards([board for board in random_boards[::30] if not board.is_game_over()])
    positions, root = families(roots, 3, 4, 0.5, seed=0)
    for board in map(to_board, positions):
        assert board.is_valid()
        assert not board.is_check()
        standing = evaluate(board, MATERIAL.values)
        assert PlainSearch(MATERIAL.values, prune=True).score(board, 0) == standing
    lost = piece_count(roots[root]) - piece_count(positions)
    assert set(lost) == {0, 1, 2, 3}
    assert (positions != roots[root]).any(axis=1).mean() > 0.8


def test_families_stay_in_one_part_and_no_position_comes_twice(labels):
    assert len(set(mirror_keys(from_frame(labels)))) == labels.height > 5000
    assert labels.select("family", "split").n_unique() == labels["family"].n_unique()
    assert next_in_family(np.array([2, 2, 2, 5, 7, 7])).tolist() == [1, 2, 0, 3, 5, 4]


def test_the_fit_recovers_a_known_table_in_spite_of_blunders(labels):
    blunders = np.random.default_rng(0).choice([0, 6, -6], labels.height, p=[0.9, 0.05, 0.05])
    noisy = labels.with_columns(pl.col("pawns") + blunders)
    rows = family_rows(noisy, "train"), family_rows(noisy, "validation")
    model, _ = ArenaTask("tuned", FitArena(tuned=TRAINING)).train(rows, 0, Hardware())
    table = from_saved(model, "tuned")
    assert table_mse(PESTO, labels).value < 1e-9
    assert table_mse(table, labels).value < table_mse(MATERIAL, labels).value / 3


def test_a_terms_weight_is_recovered_and_base_values_are_left_alone(labels):
    knights = measure(from_frame(labels))[0]["moves"][:, 1]
    weights = fit_terms(PESTO, labels.with_columns(pl.col("pawns") + 0.1 * knights), TRAINING)
    count, moves = weights["mobility"][:, 1].T
    assert moves == pytest.approx([0.1, 0.1], abs=0.02)
    assert ((count > -0.8) & (count < -0.2)).all()
    assert np.abs(weights["mobility"][:, 3, 1]).max() < 0.01
