"""Tune a study's params with Optuna."""

from typing import Any

from chessworth.compute.errors import ChessworthError
from chessworth.lab.registry import declared, load
from chessworth.lab.schema import check_params
from chessworth.lab.sweeps.driver import SweepResult, run_sweep
from chessworth.lab.sweeps.problem import Problem

__all__ = ["SweepResult", "sweep"]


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
    if study not in declared("sweeps"):
        choices = " or ".join(declared("sweeps"))
        raise ChessworthError(f"There is no study '{study}' to sweep. Choose {choices}.")
    check_params()
    problem: Problem[Any] = load("sweeps", study)(arm)
    for path in problem.datasets.values():
        if not path.is_file():
            raise ChessworthError(f"{path} does not exist. Run `dvc repro {path}`.")
    result, _ = run_sweep(problem, trials, jobs)
    if apply:
        problem.apply(result.best_params)
    return result
