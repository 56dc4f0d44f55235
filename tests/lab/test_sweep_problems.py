"""Sweeps of a problem that costs nothing to evaluate, and the studies' own problems."""

import math
import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import optuna
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.lab.arms import check_arm
from chessworth.lab.params import read_params, section, update_params
from chessworth.lab.registry import declared, load
from chessworth.lab.sweeps import storage
from chessworth.lab.sweeps.driver import run_sweep
from chessworth.lab.sweeps.problem import Problem
from chessworth.lab.task import Objective, Task
from chessworth.lab.tracking import connect, experiment_id
from chessworth.learning.settings import TaskParams, Training
from chessworth.studies.endgames.settings import TrainEndgames, check_swept_arm
from chessworth.studies.endgames.task import EndgameTask
from tests.conftest import ROOT

PARAMS = """\
hardware: {}
hill:
  place: {x: 9, options: {steps: 1}}  # x lies outside the space
sweep:
  hill:
    random_trials: 3
    space:
      x: {low: 0, high: 1}
      options.steps: {low: 1, high: 9}
      options.shape: {choices: [round, flat]}
"""


class Place(Training):
    x: float
    options: dict


class HillParams(TaskParams):
    SECTION = "hill"
    place: Place

    def arm(self, name):
        return self.place

    def key(self, arm):
        return "hill.place"


class HillTask(Task):
    study, params_type, dataset = "hill", HillParams, ROOT / "LICENSE"
    objective = Objective("height", "height", maximise=True)
    load = build = saved = predictions = network = None

    def code(self):
        return {}


class Hill(Problem):
    def __init__(self, arm):
        super().__init__(HillTask(arm))

    def evaluate(self, settings, trial):
        return settings.options["steps"] - (settings.x - 0.5) ** 2


def endgames(arm):
    return Problem(EndgameTask(arm))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sweeps")


@pytest.fixture
def hill(folder, monkeypatch):
    """The tests share the stores, and each has an arm of its own."""
    monkeypatch.chdir(folder)
    Path("params.yaml").write_text(PARAMS)


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "params.yaml", tmp_path)


def test_a_sweep_maximises_and_applies_nested_params_and_words(hill):
    problem = Hill("up")
    result, study = run_sweep(problem, 5)
    assert result.first_value == 1 - 8.5**2
    assert result.best_value == max(trial.value for trial in study.trials) > 0
    problem.apply(result.best_params)
    applied = read_params()["hill"]["place"]
    assert applied["options"]["steps"] - (applied["x"] - 0.5) ** 2 == result.best_value
    assert type(applied["options"]["steps"]) is int
    assert applied["options"]["shape"] in ("round", "flat")
    assert 0 < applied["x"] < 1  # whole numbers as the ends of a float's range
    assert "# x lies outside" in Path("params.yaml").read_text()
    assert run_sweep(Hill("up"), 5)[0] == result


def test_a_seed_repeats_a_sweep_but_a_restart_draws_new_values(hill):
    def drawn(name, *totals):
        studies = [run_sweep(Hill("seeds"), total, name=name)[1] for total in totals]
        return [trial.user_attrs["values"]["x"] for trial in studies[-1].trials]

    assert drawn("once", 4) == drawn("again", 4)
    assert len(set(drawn("restarted", 2, 3))) == 3


def test_a_child_process_can_prune_and_a_diverged_trial_is_pruned(hill):
    class Falling(Hill):
        def evaluate(self, settings, trial):
            def climb():
                for step in range(5):
                    if trial.report(step, -trial.number):
                        return

            child = multiprocessing.get_context("fork").Process(target=climb)
            if trial.number == 3:
                return math.nan
            child.start()
            child.join()
            return -trial.number

    _, study = run_sweep(Falling("falling"), 4)
    steps = [(trial.state.name, len(trial.intermediate_values)) for trial in study.trials]
    assert steps == [("COMPLETE", 5), ("COMPLETE", 5), ("PRUNED", 3), ("PRUNED", 0)]


@pytest.mark.slow
def test_a_dead_trial_is_run_again_with_its_values(hill, monkeypatch):
    class Fatal(Hill):
        def evaluate(self, settings, trial):
            if trial.number == 1:
                os.kill(os.getpid(), signal.SIGKILL)
            return super().evaluate(settings, trial)

    monkeypatch.setattr(storage, "HEARTBEAT", 1)
    monkeypatch.setattr(storage, "GRACE", 3)
    fork = multiprocessing.get_context("fork")
    for _ in range(2):
        sweep = fork.Process(target=run_sweep, args=(Fatal("fatal"), 2))
        sweep.start()
        sweep.join()
    study = optuna.load_study(study_name=Fatal("fatal").name, storage=storage.open_storage())
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "FAIL", "COMPLETE"]
    assert study.trials[1].params == study.trials[2].params
    runs = connect().search_runs([experiment_id("hill")], "params.arm = 'fatal'")
    assert sorted(run.info.status for run in runs) == ["FINISHED"] * 3 + ["KILLED"]


def test_a_storage_that_is_damaged_during_a_sweep_gives_a_plain_error(hill, tmp_path, monkeypatch):
    class Damaging(Hill):
        def evaluate(self, settings, trial):
            path.write_bytes(b"damaged" * 1000)
            return 0

    path = tmp_path / "studies.db"
    monkeypatch.setenv(storage.STORAGE, f"sqlite:///{path}")
    with pytest.raises(ChessworthError, match=r"sweep storage .*studies\.db: .*Start or repair"):
        run_sweep(Damaging("damaging"), 1)


def test_the_shipped_params_lie_inside_the_shipped_spaces(shipped):
    for study in declared("tasks"):
        task = load("tasks", study)
        for arm in section(task.params_type.SECTION, task.params_type).by_arm():
            problem = Problem(task(arm))
            outside = [n for n, space in problem.space.items() if problem.start[n] not in space]
            assert outside == [], (study, arm)
    sweep = read_params()["sweep"]
    assert sweep["trials"] > endgames(sweep["arm"]).search.random_trials


def test_a_study_is_new_when_its_plug_in_changes_but_not_when_searched_values_do(shipped):
    (data := Path("data/classified/endgames.parquet")).parent.mkdir(parents=True)
    data.touch()
    (net := Path("plugins/net.py")).parent.mkdir()
    net.write_text("class Net: ...\n")
    space = {"options.channels": {"low": 4, "high": 16}}
    arm = {"net": "plugins/net.py:Net", "options": {"channels": 8, "kernel": 3}, "space": space}
    update_params("train_endgames.arms", {"mine": arm})
    first = endgames("mine")
    assert first.start == {"options.channels": 8}
    first.apply({"options.channels": 5})
    update_params("train_endgames.arms.mine", {"seeds": 7})
    names = [first.name]
    net.write_text("class Net: ...  # a comment\n")
    names.append(endgames("mine").name)
    net.write_text("class Net: size = 2\n")
    names.append(endgames("mine").name)
    update_params("train_endgames.arms.mine.options", {"kernel": 5})
    names.append(endgames("mine").name)
    assert [names.index(name) for name in names] == [0, 0, 2, 3]


def test_the_shared_space_loses_the_params_that_an_arm_lacks(shipped):
    assert set(endgames("degree").space) - set(endgames("single").space) == {"members"}


def test_a_bad_arm_or_space_is_named(shipped):
    update_params("sweep", {"arm": "none"})
    with pytest.raises(ChessworthError, match=r"sweep\.arm is 'none'"):
        check_swept_arm(section("train_endgames", TrainEndgames))
    update_params("train_endgames.arms.single", {"space": {"schedule": {"choices": ["cosin"]}}})
    with pytest.raises(ChessworthError, match=r"arms\.single\.space\.schedule: .*'cosin'"):
        check_arm("endgames", section("train_endgames", TrainEndgames), "single")
