"""Tune a study's params with Optuna."""

from chessworth.compute.errors import ChessworthError
from chessworth.lab.params import update_params
from chessworth.lab.schema import check_params
from chessworth.lab.sweeps.driver import SweepResult, run_sweep
from chessworth.lab.sweeps.problem import Problem

__all__ = ["SweepResult", "sweep"]


def sweep(
    study: str, *, trials: int, arm: str | None = None, jobs: int = 1, apply: bool = False
) -> SweepResult:
    """Sweep one arm of "squares" or "endgames", in the project in the current folder.

    `trials` is the stored study's total, so calling again adds none. `arm` is `adjusted` or
    `single` by default. `apply` writes the best values into params.yaml. More than one of `jobs`
    starts processes, so a script must guard its work with `if __name__ == "__main__"`.
    """
    if trials < 1 or jobs < 1:
        raise ChessworthError("A sweep needs at least one trial and one job.")
    check_params()
    problem = Problem.from_params(study, arm)
    if not problem.data.is_file():
        raise ChessworthError(f"{problem.data} does not exist. Run `dvc repro {problem.data}`.")
    result, _ = run_sweep(problem, trials, jobs)
    if apply:
        best = result.best_params
        update_params(problem.key, {n: v for n, v in best.items() if v != problem.start[n]})
    return result
