import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chessworth.board.notation import to_board
from chessworth.board.position import from_frame, material_names
from chessworth.compute.errors import ChessworthError
from chessworth.learning.batch import Batch
from chessworth.studies.endgames.method.routing import ROUTERS, assign, choose_cuts, router_values


def batch(frame):
    return Batch(from_frame(frame), frame["walk_adjudicated"].to_numpy)


def test_cuts_are_the_training_quartiles():
    values = np.random.default_rng(0).normal(size=1000)
    cuts = choose_cuts(values, values + 0.1, 4)
    assert cuts == pytest.approx(np.quantile(values, [0.25, 0.5, 0.75], method="inverted_cdf"))


def test_tied_quartiles_still_give_four_members():
    values = np.array([0.0] * 5 + [0.5] * 85 + [0.7] * 5 + [1.0] * 5)
    assert np.bincount(assign(values, choose_cuts(values, values, 4))).tolist() == [5, 85, 5, 5]


small_lists = st.lists(st.integers(0, 6), min_size=1, max_size=30).map(np.array)


@given(small_lists, small_lists, st.integers(1, 6))
def test_no_member_is_left_without_training_or_validation_rows(train, validation, members):
    cuts = choose_cuts(train, validation, members)
    assert len(cuts) < members
    for values in (train, validation):
        assert set(assign(values, cuts)) == set(range(len(cuts) + 1))


@pytest.mark.parametrize("name", ROUTERS)
def test_a_positions_number_does_not_depend_on_its_batch(classified, name):
    whole = router_values(name, batch(classified))
    assert len(set(whole)) > 3
    assert (router_values(name, batch(classified[::7])) == whole[::7]).all()


def test_degree_is_python_chess_count_and_material_keeps_an_ending_together(classified):
    some = batch(classified[::10])
    counts = [to_board(position).legal_moves.count() for position in some.positions]
    assert router_values("degree", some).tolist() == counts
    names = material_names(some.positions)
    assert len(set(zip(names, router_values("material", some), strict=True))) == len(set(names))


def test_a_router_that_gives_no_number_is_named(classified, monkeypatch):
    monkeypatch.setitem(ROUTERS, "broken", lambda batch: np.full(len(batch.positions), np.nan))
    with pytest.raises(ChessworthError, match="'broken' must give one finite number"):
        router_values("broken", batch(classified))
