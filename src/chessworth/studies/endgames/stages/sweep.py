"""A short sweep of one endgame arm."""

from chessworth.compute.atomic import write_json
from chessworth.lab.params import section
from chessworth.lab.project import METRICS
from chessworth.lab.results import write_score
from chessworth.lab.sweeps.driver import run_sweep, unused_name
from chessworth.lab.sweeps.problem import Problem
from chessworth.lab.sweeps.settings import Sweep


def run() -> None:
    settings = section("sweep", Sweep)
    problem = Problem.from_params("endgames", settings.arm)
    # A new study and one job, so that the outputs follow from the stage's deps and params alone.
    result, _ = run_sweep(problem, settings.trials, name=unused_name(problem))
    metrics = {
        "best_value": result.best_value,
        "complete": result.complete,
        "pruned": result.pruned,
    }
    write_json(METRICS / "sweep.json", metrics)
    write_score("sweep", "mse", result.best_value)
