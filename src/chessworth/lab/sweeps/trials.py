"""Run trials until a study has its total. Any number of processes may do this at once."""

import math
from contextlib import ExitStack
from functools import partial

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from chessworth.compute.progress import note
from chessworth.lab.project import exclusive
from chessworth.lab.sweeps.problem import Problem
from chessworth.lab.sweeps.storage import this_process
from chessworth.lab.tracking import tracked_run

RANDOM_TRIALS = 8
"""Trials before the sampler starts to learn from the results."""

FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)


def _train(problem: Problem, parent: str, trial: optuna.Trial) -> float:
    if trial.user_attrs.get("current_params"):
        # A current value may lie outside the space. It is used, but the sampler never hears of it.
        values = trial.user_attrs["values"]
        for name in (name for name in values if values[name] in problem.space[name]):
            problem.suggest(trial, name)
    else:
        values = {name: problem.suggest(trial, name) for name in problem.space}
        trial.set_user_attr("values", values)

    curve: dict[int, dict[str, float]] = {}

    def on_epoch(epoch: int, mse: float) -> None:
        if not math.isfinite(mse):
            raise optuna.TrialPruned  # it has diverged
        curve[epoch] = {"val_mse": mse}
        trial.report(mse, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned

    with tracked_run(
        problem.study,
        f"{problem.arm} trial {trial.number}",
        params={"arm": problem.arm, **problem.current.model_dump(), **values},
        datasets={problem.study: problem.data},
        tags={"optuna.study": trial.study.study_name, "optuna.trial": str(trial.number)},
        parent=parent,
    ) as run:
        try:
            mse, outcome = problem.validation_mse(values, on_epoch), "complete"
            run.log_metrics({"best_val_mse": mse})
        except optuna.TrialPruned:
            mse, outcome = math.nan, "pruned"
        run.log_curves(curve)
        run.set_tag("optuna.state", outcome)
    if outcome == "pruned":
        note(f"Trial {trial.number}: pruned after {len(curve)} epochs")
        raise optuna.TrialPruned
    note(f"Trial {trial.number}: validation MSE {mse:.5f}")
    return mse


def _claim(lock: ExitStack, problem: Problem, parent: str, trial: optuna.Trial) -> float:
    trial.set_user_attr("owner", this_process())
    lock.close()
    return _train(problem, parent, trial)


def _lacks_current_params(trials: list[FrozenTrial]) -> bool:
    return not any(
        t.user_attrs.get("current_params") and t.state != TrialState.FAIL for t in trials
    )


def run_trials(study: optuna.Study, problem: Problem, total: int, parent: str) -> None:
    """Add trials, as children of the MLflow run `parent`, until `total` are done or under way."""
    study.pruner = (
        optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=problem.search.warmup)
        if problem.search.prune
        else optuna.pruners.NopPruner()
    )
    while True:
        # Counting the trials and starting the next is one step, or workers would overshoot.
        with ExitStack() as lock:
            lock.enter_context(exclusive("sweep"))
            trials = study.get_trials(deepcopy=False)
            if sum(trial.state in (*FINISHED, TrialState.RUNNING) for trial in trials) >= total:
                return
            if _lacks_current_params(trials):
                inside = {n: v for n, v in problem.start.items() if v in problem.space[n]}
                study.enqueue_trial(inside, {"current_params": True, "values": problem.start})
            # With one seed for all, every worker and every restart would draw the same values.
            seed = int(np.random.default_rng([problem.search.seed, len(trials)]).integers(2**31))
            study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
            study.optimize(partial(_claim, lock, problem, parent), n_trials=1)
