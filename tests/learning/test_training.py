import os

import numpy as np
import pytest
import torch
from torch import nn

from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import WORKERS
from chessworth.learning.settings import Hardware, Training
from chessworth.learning.training import Rows, fit, fit_members, predict
from chessworth.learning.workers import map_trainings

SLOPES = np.array([1.0, -2.0, 0.5])
QUICK = Training(learning_rate=0.05, batch_size=32, max_epochs=15, patience=15, schedule="cosine")


def line():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 1), nn.Flatten(0))


def rows(seed, sign=1, count=500):
    inputs = np.random.default_rng(seed).normal(size=(count, 3)).astype(np.float32)
    return Rows((inputs,), (sign * inputs @ SLOPES).astype(np.float32))


@pytest.mark.parametrize(
    "hardware",
    [
        Hardware(),
        Hardware(precision="64-true"),
        Hardware(precision="bf16-mixed"),
        pytest.param(Hardware(devices=2, strategy="ddp"), marks=pytest.mark.slow),
    ],
    ids=["plain", "double", "mixed", "two devices"],
)
def test_training_finds_the_slopes_on_any_hardware(hardware):
    net, heard = line(), []
    result = fit(
        net, rows(0), rows(1), QUICK, hardware, seed=0, on_epoch=lambda *args: heard.append(args)
    )
    assert net[0].weight.dtype == torch.float32
    assert net[0].weight[0].tolist() == pytest.approx(SLOPES, abs=0.02)
    assert dict(heard) == pytest.approx({e: mse["val_mse"] for e, mse in result.curves.items()})


def test_training_stops_early_and_keeps_the_best_epoch():
    net, opposite = line(), rows(1, sign=-1)
    result = fit(net, rows(0), opposite, Training(batch_size=32, patience=2), Hardware(), seed=0)
    assert list(result.curves) == [0, 1, 2]
    kept = np.mean((predict(net, opposite.inputs) - opposite.targets) ** 2)
    assert kept == pytest.approx(result.curves[0]["val_mse"]) == pytest.approx(result.val_mse)


def test_a_member_trains_exactly_as_it_would_alone():
    alone, members = line(), [line(), line()]
    settings = Training(learning_rate=0.01, batch_size=32, max_epochs=6, patience=2)
    fit(alone, rows(0), rows(1), settings, Hardware(), seed=3)
    fit_members(members, [rows(2), rows(0)], [rows(3, -1), rows(1)], settings, Hardware(), seed=3)
    assert torch.equal(members[1][0].weight, alone[0].weight)


@pytest.mark.parametrize(
    ("validation", "hardware", "message"),
    [
        (rows(1, count=0), Hardware(), "Add more games"),
        (rows(1), Hardware(strategy="quickly"), "Change `hardware`"),
        (rows(1, sign=np.nan), Hardware(), "diverged"),
    ],
)
def test_what_cannot_be_trained_is_named(validation, hardware, message):
    with pytest.raises(ChessworthError, match=message):
        fit(line(), rows(0), validation, QUICK, hardware, seed=0)


def test_results_do_not_depend_on_the_number_of_workers(monkeypatch):
    def task(seed):
        return fit(line(), rows(0), rows(1), QUICK, Hardware(), seed=seed).val_mse

    results = []
    for workers in "12":
        monkeypatch.setenv(WORKERS, workers)
        results.append(list(map_trainings(task, range(3), Hardware())))
    assert results[0] == results[1]
    assert len(set(results[0])) == 3


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="workers are forked on Linux only")
def test_a_worker_that_dies_is_reported(monkeypatch):
    monkeypatch.setenv(WORKERS, "2")
    with pytest.raises(ChessworthError, match="process died"):
        list(map_trainings(os._exit, [1, 1], Hardware()))
