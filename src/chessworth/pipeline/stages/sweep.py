"""A short sweep of one endgame arm."""

from chessworth.compute.atomic import write_json
from chessworth.pipeline.params import section
from chessworth.pipeline.project import METRICS, SECTIONS
from chessworth.pipeline.sweeps.driver import run_sweep, unused_name
from chessworth.pipeline.sweeps.problem import Problem
from chessworth.pipeline.sweeps.settings import Sweep


def run() -> None:
    settings = section("sweep", Sweep)
    problem = Problem.from_params("endgames", settings.arm)
    # A new study and one job, so that the outputs follow from the stage's deps and params alone.
    result, report = run_sweep(problem, settings.trials, name=unused_name(problem))
    metrics = {
        "best_value": result.best_value,
        "complete": result.complete,
        "pruned": result.pruned,
    }
    write_json(METRICS / "sweep.json", metrics)
    report.save(SECTIONS / "sweep.json")
