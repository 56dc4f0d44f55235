"""Run trials until a study has its total. Any number of processes may do this at once."""

import math
import time
from contextlib import ExitStack, suppress
from functools import partial

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from chessworth.compute.progress import note
from chessworth.lab.project import exclusive
from chessworth.lab.provenance import this_process
from chessworth.lab.sweeps.problem import Problem, TrackedTrial
from chessworth.lab.sweeps.storage import GRACE
from chessworth.lab.tracking import tracked_run
from chessworth.learning.settings import Choice

FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)


class Worker:
    """One process's part in a sweep. Its trials are children of the MLflow run `parent`."""

    def __init__(self, study: optuna.Study, problem: Problem, parent: str) -> None:
        self._study, self._problem, self._parent = study, problem, parent
        self._seeded = False
        study.pruner = (
            optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=problem.search.warmup)
            if problem.search.prune
            else optuna.pruners.NopPruner()
        )

    def fill(self, total: int) -> None:
        """Run trials until `total` are finished or under way."""
        while True:
            # Counting the trials and starting the next is one step, or workers would overshoot.
            with ExitStack() as lock:
                lock.enter_context(exclusive("sweep"))
                optuna.storages.fail_stale_trials(self._study)
                trials = self._study.get_trials(deepcopy=False)
                if sum(map(_counts, trials)) >= total:
                    return
                if not any(map(_tries_current_params, trials)):
                    start, space = self._problem.start, self._problem.space
                    inside = {name: value for name, value in start.items() if value in space[name]}
                    self._study.enqueue_trial(inside, {"current_params": True, "values": start})
                # A process that was suspended for long finds that others have given its trial up.
                with suppress(optuna.exceptions.UpdateFinishedTrialError):
                    self._study.optimize(partial(self._objective, lock), n_trials=1)

    def finish(self, total: int) -> None:
        """Wait for other processes' trials, and take over those that turn out to be dead."""
        if self._finished() < total:
            note(f"Waiting for other processes' trials. A dead one is run again after {GRACE} s.")
        while self._finished() < total:
            time.sleep(0.5)
            self.fill(total)

    def _finished(self) -> int:
        return len(self._study.get_trials(deepcopy=False, states=FINISHED))

    def _objective(self, lock: ExitStack, trial: optuna.Trial) -> float:
        trial.set_user_attr("worker", [trial.number, this_process()])
        trial.set_user_attr("pruned_at", None)  # a retry inherits the dead trial's attributes
        lock.close()
        if not self._seeded:
            # No other worker or restart, on any machine, begins with this trial's number.
            search, self._seeded = self._problem.search, True
            seed = int(np.random.SeedSequence([search.seed, trial.number]).generate_state(1)[0])
            self._study.sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=search.random_trials
            )
        return self._evaluate(trial, self._choose(trial))

    def _choose(self, trial: optuna.Trial) -> dict[str, Choice]:
        problem = self._problem
        if trial.user_attrs.get("current_params"):
            # A current value may lie outside the space. It is used, unknown to the sampler.
            values: dict[str, Choice] = trial.user_attrs["values"]
            for name in (name for name in values if values[name] in problem.space[name]):
                problem.suggest(trial, name)
        else:
            values = {name: problem.suggest(trial, name) for name in problem.space}
            trial.set_user_attr("values", values)
        return values

    def _evaluate(self, trial: optuna.Trial, values: dict[str, Choice]) -> float:
        problem = self._problem
        task = problem.task
        objective = task.objective
        settings = problem.settings(values)
        with tracked_run(
            task.experiment,
            f"{task.arm} trial {trial.number}",
            params={"arm": task.arm, **problem.logged(settings)},
            datasets={task.study: task.dataset},
            tags={"optuna.study": self._study.study_name, "optuna.trial": str(trial.number)},
            parent=self._parent,
        ) as run:
            tracked = TrackedTrial(trial, run)
            value = problem.evaluate(settings, tracked)
            step = tracked.pruned_at()
            pruned = step is not None or not math.isfinite(value)
            run.set_tag("optuna.state", "pruned" if pruned else "complete")
            if not pruned:
                run.log_metrics(objective.metrics(value), step=settings.max_epochs)
        if pruned:
            note(f"Trial {trial.number}: pruned at step {step or 0}")
            raise optuna.TrialPruned
        note(f"Trial {trial.number}: {objective.label} {value:.{objective.digits}f}")
        return value


def _counts(trial: FrozenTrial) -> bool:
    """A trial killed before it had a worker has no heartbeat either, and would run for ever."""
    claimed = trial.user_attrs.get("worker", [None])[0] == trial.number
    return trial.state in FINISHED or (trial.state == TrialState.RUNNING and claimed)


def _tries_current_params(trial: FrozenTrial) -> bool:
    alive = trial.state == TrialState.WAITING or _counts(trial)
    return alive and bool(trial.user_attrs.get("current_params"))
