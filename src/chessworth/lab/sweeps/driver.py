"""A whole sweep: its study, its workers, and its parent run in MLflow."""

import multiprocessing
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import optuna
from optuna.trial import TrialState

from chessworth.compute.errors import ChessworthError, plain_errors
from chessworth.compute.progress import note
from chessworth.lab import tracking
from chessworth.lab.project import exclusive
from chessworth.lab.sweeps.page import sweep_section
from chessworth.lab.sweeps.problem import FORMAT_VERSION, Problem
from chessworth.lab.sweeps.settings import Number
from chessworth.lab.sweeps.storage import open_storage, recover
from chessworth.lab.sweeps.trials import FINISHED, run_trials
from chessworth.pages.html.page import Section, page


@dataclass(frozen=True)
class SweepResult:
    """A study's state, over all its trials. Values are validation MSEs."""

    study_name: str
    best_value: float
    best_params: dict[str, Number]
    first_value: float | None
    """Of the params that were current when the study began."""
    complete: int
    pruned: int


def _help(study: str, arm: str, name: str, total: int, parent: str) -> None:
    def end_with_parent() -> None:
        starter = multiprocessing.parent_process()
        assert starter
        starter.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with plain_errors(), warnings.catch_warnings(action="ignore"):
        stored = optuna.load_study(study_name=name, storage=open_storage())
        run_trials(stored, Problem.from_params(study, arm), total, parent)


@contextmanager
def _helpers(count: int, problem: Problem, name: str, total: int, parent: str) -> Iterator[None]:
    """More processes that run trials. They are waited for, or stopped if the block fails."""
    arguments = problem.study, problem.arm, name, total, parent
    spawn = multiprocessing.get_context("spawn")  # database connections do not survive a fork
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
    experiments = [tracking.experiment_id(problem.study)]
    runs = tracking.connect().search_runs(experiments, f"tags.optuna.parent_of = '{name}'")
    return runs[0].info.run_id if runs else None


def _result(study: optuna.Study) -> SweepResult:
    complete = study.get_trials(states=[TrialState.COMPLETE])
    if not complete:
        raise ChessworthError(
            "No trial is complete. Wait for the sweep that is running, or ask for more trials."
        )
    first = next((t.value for t in complete if t.user_attrs.get("current_params")), None)
    best, pruned = study.best_trial, study.get_trials(states=[TrialState.PRUNED])
    return SweepResult(
        study.study_name,
        study.best_value,
        best.user_attrs["values"],
        first,
        len(complete),
        len(pruned),
    )


def unused_name(problem: Problem) -> str:
    """A name for a study that starts from nothing, and so depends on no earlier sweep."""
    taken = optuna.get_all_study_names(open_storage())
    return f"{problem.name}-stage{sum(name.startswith(problem.name) for name in taken) + 1}"


def run_sweep(
    problem: Problem, total: int, jobs: int = 1, name: str | None = None
) -> tuple[SweepResult, Section]:
    """Bring the problem's study, or the study `name`, up to `total` finished trials."""
    name = name or problem.name
    tracking.connect()
    storage = open_storage()
    with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        with exclusive("sweep"):
            study = optuna.create_study(
                study_name=name, storage=storage, direction="minimize", load_if_exists=True
            )
            if study.user_attrs.get("chessworth_format", 0) > FORMAT_VERSION:
                raise ChessworthError(f"The study {name} has a newer format. Upgrade chessworth.")
            study.set_user_attr("chessworth_format", FORMAT_VERSION)
            recover(storage, problem.study, mine=None)
            run = stack.enter_context(
                tracking.tracked_run(
                    problem.study,
                    f"{problem.arm} sweep",
                    params={"arm": problem.arm},
                    datasets={problem.study: problem.data},
                    tags={"optuna.study": name, "optuna.parent_of": name},
                    resume=_earlier_parent(problem, name),
                )
            )
        done = len(study.get_trials(states=FINISHED))
        note(f"Study {name}: {done} of {total} trials are done.")
        with _helpers(min(jobs, total - done) - 1, problem, name, total, run.id):
            run_trials(study, problem, total, run.id)
        with exclusive("sweep"):
            recover(storage, problem.study, mine=run.id)
        run_trials(study, problem, total, run.id)  # in place of any whose worker died

        result = _result(study)
        section = sweep_section(study, problem.arm, result.first_value)
        counts = {"complete": result.complete, "pruned": result.pruned}
        run.log_metrics(
            {"best_val_mse": result.best_value, **counts}, result.complete + result.pruned
        )
        run.log_text(page(f"Sweep {name}", section.body), "sweep.html")
        for param, value in result.best_params.items():
            run.set_tag(f"best.{param}", str(value))
    return result, section
