"""What a sweep tunes: one arm of a task, with the values that each trial gives it."""

import hashlib
import json
import math
from functools import cached_property
from typing import Any

import optuna
import pytorch_lightning as pl

from chessworth.compute.errors import ChessworthError
from chessworth.lab.params import section, update_params
from chessworth.lab.provenance import data_hash
from chessworth.lab.run_logger import RunLogger
from chessworth.lab.sweeps.settings import SweepSettings, sweep_settings
from chessworth.lab.task import Task
from chessworth.lab.tracking import Run, flattened
from chessworth.learning.settings import Choice, Hardware, Training, check_space, overlaid
from chessworth.learning.training import Diverged


class TrackedTrial(pl.Callback):
    """An Optuna trial with its MLflow run. As a callback it prunes, on any number of devices.

    optuna-integration's callback is for the `lightning` package, which does not mix with this one.
    """

    def __init__(self, trial: optuna.Trial, run: Run) -> None:
        self._trial = trial
        self.number = trial.number
        self.run = run

    def report(self, step: int, value: float) -> bool:
        """Give the value so far. True means stop: the trial is pruned, or has diverged.

        A child process may call this, so the answer is kept in the storage.
        """
        if math.isfinite(value):
            self._trial.report(value, step)
            if not self._trial.should_prune():
                return False
        self._trial.set_user_attr("pruned_at", step)
        return True

    def pruned_at(self) -> int | None:
        states = [optuna.trial.TrialState.RUNNING]
        for trial in self._trial.study.get_trials(deepcopy=False, states=states):
            if trial.number == self.number:
                return trial.user_attrs.get("pruned_at")
        return 0

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        mse = float(trainer.callback_metrics["val_mse"])
        pruned = trainer.is_global_zero and self.report(trainer.current_epoch, mse)
        if trainer.strategy.broadcast(pruned):
            trainer.should_stop = True


class Problem:
    """An arm as params.yaml, the code and the data now have it. Workers get it pickled."""

    def __init__(self, task: Task[Any, Any]) -> None:
        self.task = task
        self.key = task.params.key(task.arm)
        self.hardware = section("hardware", Hardware)
        search = section(f"sweep.{task.study}", sweep_settings(task.params_type))
        self.search = SweepSettings(**dict(search))  # of a class that can be pickled
        self.space = self.search.space_of(task.settings)
        if not self.space:
            raise ChessworthError(
                f"sweep.{task.study}.space has no param of the arm '{task.arm}'. Add one."
            )
        check_space(self.space, task.settings, f"params.yaml: {self.key}.space")

    def logged(self, settings: Training) -> dict[str, Any]:
        """The params that bear on a trial, by their dotted names."""
        params = settings.model_dump(mode="json", exclude=set(self.task.stage_only))
        return {name: value for name, value in flattened(params) if value != []}

    @cached_property
    def name(self) -> str:
        """The Optuna study's name. It changes with all that makes trials incomparable."""
        task = self.task
        params = self.logged(task.settings)
        identity = {
            "data": data_hash(task.dataset),
            "code": task.code(),
            "space": {name: values.model_dump() for name, values in self.space.items()},
            "search": self.search.model_dump(exclude={"space"}),
            "fixed": {name: value for name, value in params.items() if name not in self.space},
            "trial": task.trial_params(),
            "seed": task.seeds[0],
            "precision": self.hardware.precision,
        }
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return f"{task.study}-{task.arm}-{digest[:8]}"

    @cached_property
    def start(self) -> dict[str, Choice]:
        """The current values of the params that are searched, but for options left unset."""
        params = dict(flattened(self.task.settings.model_dump()))
        return {name: params[name] for name in self.space if name in params}

    def suggest(self, trial: optuna.Trial, name: str) -> Choice:
        values = self.space[name]
        if values.choices:
            return trial.suggest_categorical(name, values.choices)
        low, high = values.ends
        has_whole_ends = low == int(low) and high == int(high)
        example = self.start.get(name, low + high)
        if has_whole_ends and type(example) is int:
            return trial.suggest_int(name, int(low), int(high), log=values.log)
        return trial.suggest_float(name, low, high, log=values.log)

    def settings(self, values: dict[str, Choice]) -> Training:
        current = self.task.settings
        return current.checked(overlaid(current.model_dump(), values), self.key)

    def evaluate(self, settings: Training, trial: TrackedTrial) -> float:
        """Train the arm's first seed, as its stage would. NaN if that diverges."""
        task = self.task.with_settings(settings)
        # Epochs say nothing about an objective that is measured afterwards, such as Elo.
        callbacks = [trial] if task.objective.metric == "val_mse" else []
        try:
            model, result = task.train(
                task.load(),
                task.seeds[0],
                self.hardware,
                logger=RunLogger(trial.run),
                callbacks=callbacks,
            )
        except Diverged:
            return math.nan
        return task.trial_value(model, result, trial.run)

    def apply(self, values: dict[str, Choice]) -> None:
        """Write those that differ from the current ones into params.yaml."""
        for name, value in values.items():
            if (name, value) not in self.start.items():
                parent, _, key = f"{self.key}.{name}".rpartition(".")
                update_params(parent, {key: value})
