"""A short sweep of one endgame arm."""

from optuna.trial import TrialState

from chessworth.lab.publish import publish
from chessworth.lab.sweeps.driver import importances, run_sweep, unused_name
from chessworth.lab.sweeps.problem import Problem
from chessworth.lab.sweeps.settings import SweepStage
from chessworth.lab.sweeps.trials import FINISHED
from chessworth.studies.endgames.task import EndgameTask


def run() -> None:
    stage = SweepStage.read()
    problem = Problem(EndgameTask(stage.arm))
    # A new study and one job, so that the outputs follow from the stage's deps and params alone.
    result, study = run_sweep(problem, stage.trials, name=unused_name(problem))
    metrics = {
        "best_value": result.best_value,
        "complete": result.complete,
        "pruned": result.pruned,
    }
    trials = [
        {
            "number": trial.number,
            "pruned": trial.state == TrialState.PRUNED,
            "epochs": len(trial.intermediate_values),
            "mse": min(trial.intermediate_values.values(), default=None)
            if trial.state == TrialState.PRUNED
            else trial.value,
            "params": trial.user_attrs["values"],
        }
        for trial in study.get_trials(states=FINISHED)
    ]
    results = {
        "arm": stage.arm,
        "trials": trials,
        "first_mse": result.first_value,
        "random_trials": problem.search.random_trials,
        "importances": importances(study),
    }
    publish("sweep", None, results=results, metrics=metrics, score=("val_mse", result.best_value))
