"""Optuna's plots of a study, on one page for its MLflow run."""

import optuna
from optuna import visualization
from optuna.importance import PedAnovaImportanceEvaluator
from optuna.trial import TrialState


def _varies(study: optuna.Study) -> bool:
    return len({trial.value for trial in study.get_trials(states=[TrialState.COMPLETE])}) > 1


def importances(study: optuna.Study) -> dict[str, float]:
    """By PED-ANOVA, which draws no random numbers. They add up to 1, if there are any."""
    if not _varies(study):
        return {}
    return optuna.importance.get_param_importances(study, evaluator=PedAnovaImportanceEvaluator())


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
