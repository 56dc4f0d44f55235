import json

import pytest

import chessworth


def test_the_run_judges_every_arm_as_its_training_scored_it(finished):
    reports = finished.folder / "reports"
    arms = json.loads((reports / "metrics" / "context.json").read_text())["arms"]
    assert arms.keys() == {"table", "nnue"}
    for name, arm in arms.items():
        score = json.loads((reports / "scores" / f"context-{name}.json").read_text())
        assert arm["val_mse"] == pytest.approx(score["val_mse"], abs=2e-4)
        assert arm["low"] < arm["elo"] < arm["high"]
        assert (arm["games"], arm["depth"]) == (8, 1)
    assert arms["nnue"]["mse_change"] == pytest.approx(
        arms["nnue"]["mse"] - arms["table"]["mse"], abs=2e-4
    )


def test_no_game_is_in_two_splits_of_the_dataset(finished):
    rows = chessworth.load_dataset("context", project=finished.folder)
    assert set(rows["split"]) == {"train", "validation", "test"}
    assert rows.select("game", "split").n_unique() == rows["game"].n_unique()
    assert rows["fen"].is_unique().all()
