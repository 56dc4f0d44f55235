"""A short sweep of one endgame arm."""

from optuna.trial import TrialState

from chessworth.compute.atomic import write_json
from chessworth.lab.params import read_params
from chessworth.lab.project import METRICS
from chessworth.lab.results import save_results, write_score
from chessworth.lab.sweeps.driver import run_sweep, unused_name
from chessworth.lab.sweeps.plots import importances
from chessworth.lab.sweeps.settings import SweepStage
from chessworth.lab.sweeps.trials import FINISHED
from chessworth.studies.endgames.sweep import EndgameProblem


def run() -> None:
    own = {k: v for k, v in read_params().get("sweep", {}).items() if k in SweepStage.model_fields}
    stage = SweepStage.checked(own, "params.yaml: sweep")
    problem = EndgameProblem(stage.arm)
    # A new study and one job, so that the outputs follow from the stage's deps and params alone.
    result, study = run_sweep(problem, stage.trials, name=unused_name(problem))
    metrics = {
        "best_value": result.best_value,
        "complete": result.complete,
        "pruned": result.pruned,
    }
    write_json(METRICS / "sweep.json", metrics)
    write_score("sweep", "mse", result.best_value)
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
    save_results(
        "sweep",
        arm=stage.arm,
        trials=trials,
        first_mse=result.first_value,
        random_trials=problem.search.random_trials,
        importances=importances(study),
    )
