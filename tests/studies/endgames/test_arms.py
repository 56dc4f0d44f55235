import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_fens
from chessworth.board.position import from_frame
from chessworth.evaluators.rules import final_scores
from chessworth.lab.models import load_evaluator
from chessworth.studies.endgames.method.nets import NETS
from chessworth.studies.endgames.method.routing import ROUTERS
from chessworth.studies.endgames.settings import BUILT_IN_ROUTERS, Arm, TrainEndgames
from tests.studies.endgames.training import predicted, task_of, train

QUICK = {"max_epochs": 8, "learning_rate": 0.01, "batch_size": 128, "width": 16, "seeds": 1}


@pytest.mark.parametrize(
    "options", [{}, {"router": "walk"}, {"router": "degree"}, {"net": "pieces"}], ids=str
)
def test_an_arm_learns_and_its_saved_model_predicts_the_same(classified, tmp_path, options):
    model, fit = train(classified, Arm(**QUICK, **options))
    scores = classified.filter(split="validation")["score"].to_numpy()
    errors = predicted(model, classified, "validation") - scores
    assert np.mean(errors**2) == pytest.approx(fit.val_mse, rel=1e-5)
    movers, test = predicted(model, classified), classified.filter(split="test")
    assert np.corrcoef(movers, test["score"])[0, 1] > 0.2

    model.save(tmp_path / "arm")
    evaluator = load_evaluator(tmp_path / "arm")
    whites = np.where(test["white_to_move"], movers, 1 - movers)
    by_rule = final_scores(from_frame(test))
    whites = np.where(np.isnan(by_rule), whites, by_rule)
    assert evaluator.evaluate(from_frame(test)).score == pytest.approx(whites, abs=1e-6)
    six_pieces = from_fens(["4k3/pp6/8/8/8/8/PP6/4K3 w"])
    assert not evaluator.evaluate(six_pieces).known.any()


def test_test_labels_play_no_part_in_training(classified):
    spoilt = classified.with_columns(score=pl.when(split="test").then(9).otherwise("score"))
    arm = Arm(**QUICK | {"max_epochs": 2}, router="degree")
    clean, other = (predicted(train(frame, arm)[0], frame) for frame in (classified, spoilt))
    assert (clean == other).all()


def test_a_share_is_of_whole_games_and_lies_within_a_larger_one(classified):
    train = task_of(Arm()).rows_of(classified).train
    quarter, half = train.sample(0.25, seed=1), train.sample(0.5, seed=1)
    assert not set(train.groups[quarter]) & set(train.groups[~quarter])
    assert len(set(train.groups[quarter])) == round(len(set(train.groups)) / 4)
    assert half[quarter].all()


def test_an_arm_takes_the_shared_values_that_it_does_not_override():
    settings = TrainEndgames.checked(
        {"shared": {"width": 8, "depth": 3}, "arms": {"a": {"width": 64}}}
    )
    assert (settings.arm("a").width, settings.arm("a").depth) == (64, 3)


def test_params_of_the_release_keep_their_small_siblings():
    settings = TrainEndgames.checked({"arms": {"old": {}, "new": {"small": False, "curve": [0.5]}}})
    assert (settings.arm("old").shares, settings.arm("new").shares) == ([1, 0.25], [1, 0.5])


def test_the_settings_know_every_built_in_name():
    assert (set(Arm.BUILT_IN), set(BUILT_IN_ROUTERS)) == (set(NETS), set(ROUTERS))
