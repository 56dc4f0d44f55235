"""A whole sweep: its study, its workers, its plots and its parent run in MLflow."""

import multiprocessing
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import optuna
from optuna import visualization
from optuna.importance import PedAnovaImportanceEvaluator
from optuna.study import StudyDirection
from optuna.trial import TrialState

from chessworth.compute.errors import ChessworthError, plain_errors
from chessworth.compute.progress import note
from chessworth.lab import tracking
from chessworth.lab.project import exclusive
from chessworth.lab.registry import declared, load
from chessworth.lab.schema import check_params
from chessworth.lab.sweeps.problem import Problem
from chessworth.lab.sweeps.storage import open_storage, plain_storage_errors
from chessworth.lab.sweeps.trials import FINISHED, Worker
from chessworth.learning.settings import Choice

FORMAT_VERSION = 2
"""Of the attributes and names of stored studies."""


@dataclass(frozen=True)
class SweepResult:
    """A study's state, over all its trials."""

    study_name: str
    best_value: float
    best_params: dict[str, Choice]
    first_value: float | None
    """Of the params that were current when the study began."""
    complete: int
    pruned: int
    objective: str = "validation MSE"
    """What the values are."""


def _help(problem: Problem, name: str, total: int, parent: str) -> None:
    def end_with_parent() -> None:
        starter = multiprocessing.parent_process()
        assert starter
        starter.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with plain_errors(), plain_storage_errors(), warnings.catch_warnings(action="ignore"):
        study = optuna.load_study(study_name=name, storage=open_storage())
        Worker(study, problem, parent).fill(total)


@contextmanager
def _helpers(count: int, *arguments: Any) -> Iterator[None]:
    """More processes that run trials. They are waited for, or stopped if the block fails."""
    spawn = multiprocessing.get_context("spawn")  # Polars does not survive a fork
    processes = [spawn.Process(target=_help, args=arguments) for _ in range(count)]
    try:
        for process in processes:
            process.start()
        yield
        for process in processes:
            process.join()
    finally:
        for process in processes:
            if process.is_alive():
                process.kill()
                process.join()


def _earlier_parent(problem: Problem, name: str) -> str | None:
    experiments = [tracking.experiment_id(problem.task.experiment)]
    runs = tracking.connect().search_runs(experiments, f"tags.optuna.parent_of = '{name}'")
    return runs[0].info.run_id if runs else None


def _fail_abandoned_trials(storage: optuna.storages.BaseStorage, problem: Problem) -> None:
    """Those of the arm's other studies too, to which nobody may ever come back."""
    for name in optuna.get_all_study_names(storage):
        if name.startswith(f"{problem.task.study}-{problem.task.arm}-"):
            optuna.storages.fail_stale_trials(optuna.load_study(study_name=name, storage=storage))


def _result(study: optuna.Study, problem: Problem) -> SweepResult:
    complete = study.get_trials(states=[TrialState.COMPLETE])
    if not complete:
        raise ChessworthError("Every trial diverged. Narrow the space, or ask for more trials.")
    return SweepResult(
        study.study_name,
        study.best_value,
        study.best_trial.user_attrs["values"],
        next((t.value for t in complete if t.user_attrs.get("current_params")), None),
        len(complete),
        len(study.get_trials(states=[TrialState.PRUNED])),
        problem.task.objective.label,
    )


def _varies(study: optuna.Study) -> bool:
    return len({trial.value for trial in study.get_trials(states=[TrialState.COMPLETE])}) > 1


def importances(study: optuna.Study) -> dict[str, float]:
    """By PED-ANOVA, which draws no random numbers. They add up to 1, if there are any."""
    if not _varies(study):
        return {}
    with warnings.catch_warnings(action="ignore"):  # that few trials give rough importances
        return optuna.importance.get_param_importances(
            study, evaluator=PedAnovaImportanceEvaluator()
        )


def plots_page(study: optuna.Study, label: str) -> str:
    """The history, parallel coordinates and importances. The page needs no network."""
    figures = [
        visualization.plot_optimization_history(study, target_name=label),
        visualization.plot_parallel_coordinate(study, target_name=label),
    ]
    if _varies(study):
        evaluator = PedAnovaImportanceEvaluator()
        figures.append(visualization.plot_param_importances(study, evaluator, target_name=label))
    parts = [
        figure.to_html(full_html=False, include_plotlyjs=not index, default_height=450)
        for index, figure in enumerate(figures)
    ]
    return "\n".join(['<!doctype html><meta charset="utf-8"><title>Sweep</title>', *parts])


def unused_name(problem: Problem) -> str:
    """A name for a study that starts from nothing, and so depends on no earlier sweep."""
    taken = set(optuna.get_all_study_names(open_storage()))
    names = (f"{problem.name}-stage{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


@plain_storage_errors()
def run_sweep(
    problem: Problem, total: int, jobs: int = 1, name: str | None = None
) -> tuple[SweepResult, optuna.Study]:
    """Bring the problem's study, or the study `name`, up to `total` finished trials."""
    name = name or problem.name
    task = problem.task
    objective = task.objective
    client, storage = tracking.connect(), open_storage()
    with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        stack.callback(tracking.end_dead_runs, client)  # of workers that died or were stopped
        with exclusive("sweep"):
            _fail_abandoned_trials(storage, problem)
            direction = StudyDirection.MAXIMIZE if objective.maximise else StudyDirection.MINIMIZE
            study = optuna.create_study(
                study_name=name, storage=storage, direction=direction, load_if_exists=True
            )
            if study.user_attrs.get("chessworth_format", 0) > FORMAT_VERSION:
                raise ChessworthError(f"The study {name} has a newer format. Upgrade chessworth.")
            study.set_user_attr("chessworth_format", FORMAT_VERSION)
            run = stack.enter_context(
                tracking.tracked_run(
                    task.experiment,
                    f"{task.arm} sweep",
                    params={"arm": task.arm},
                    datasets={task.study: task.dataset},
                    tags={"optuna.study": name, "optuna.parent_of": name},
                    resume=_earlier_parent(problem, name),
                )
            )
        done = len(study.get_trials(states=FINISHED))
        note(f"Study {name}: {done} of {total} trials are done.")
        worker = Worker(study, problem, run.id)
        with _helpers(min(jobs, total - done) - 1, problem, name, total, run.id):
            worker.fill(total)
        worker.finish(total)

        result = _result(study, problem)
        counts = {"complete": result.complete, "pruned": result.pruned}
        best = objective.metrics(result.best_value)
        run.log_metrics(best | counts, result.complete + result.pruned)
        run.log_text(plots_page(study, objective.label), "sweep.html")
        run.set_tag("best_trial", f"{task.arm} trial {study.best_trial.number}")
        for param, value in result.best_params.items():
            run.set_tag(f"best.{param}", str(value))
    return result, study


def sweep(
    study: str, *, trials: int, arm: str | None = None, jobs: int = 1, apply: bool = False
) -> SweepResult:
    """Sweep one arm of a study, such as "endgames", in the project in the current folder.

    `trials` is the stored study's total, so calling again adds none. Each study has a default
    `arm`. `apply` writes the best values into params.yaml. More than one of `jobs` starts
    processes, so a script must guard its work with `if __name__ == "__main__"`.
    """
    if trials < 1 or jobs < 1:
        raise ChessworthError("A sweep needs at least one trial and one job.")
    if study not in declared("tasks"):
        choices = ", ".join(declared("tasks"))
        raise ChessworthError(f"There is no study '{study}' to sweep. Choose from {choices}.")
    check_params()
    kind = load("tasks", study)
    problem = Problem(kind(arm or kind.params_type.DEFAULT_ARM))
    if not kind.dataset.exists():
        raise ChessworthError(f"{kind.dataset} does not exist. Run `dvc repro {kind.dataset}`.")
    result, _ = run_sweep(problem, trials, jobs)
    if apply:
        problem.apply(result.best_params)
    return result
