"""Links into MLflow's UI, which by itself opens on its pages for language models."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_VIEW = "chessworth"
_METRICS = ("test_mse", "test_accuracy", "best_val_mse")
_TOP = "tags.mlflow.parentRunId IS NULL"


def _link(path: str, **query: str) -> str:
    return f"/#/{path}?{urlencode({'workflowType': 'machine_learning', **query}, quote_via=quote)}"


def _save_view(client: "MlflowClient", experiment: str, runs: list["Run"]) -> None:
    """As the UI's Share button does, since a link alone cannot choose the table's columns."""
    metrics = [name for name in _METRICS if any(name in run.data.metrics for run in runs)]
    view = {
        "searchFilter": f"metrics.test_mse >= 0 AND {_TOP}",
        "orderByKey": "metrics.`test_mse`",
        "orderByAsc": True,
        "selectedColumns": [f"metrics.`{name}`" for name in metrics],
    }
    client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{_VIEW}", json.dumps(view))


def links(client: "MlflowClient") -> Iterator[tuple[str, str]]:
    """Titles and paths, for the experiments whose runs have a test MSE.

    First comes their table, best first; then the figures of the latest run of each name.
    """
    for experiment in client.search_experiments(order_by=["name"]):
        number, study = experiment.experiment_id, experiment.name
        runs = client.search_runs([number], _TOP, order_by=["start_time DESC"])
        if not any("test_mse" in run.data.metrics for run in runs):
            continue
        _save_view(client, number, runs)
        table = f"experiments/{number}/runs"
        yield f"{study}, by test MSE", _link(table, viewStateShareKey=_VIEW)
        finished = (run.info for run in reversed(runs) if run.info.status == "FINISHED")
        for name, run in sorted({info.run_name: info.run_id for info in finished}.items()):
            if figures := [f.path for f in client.list_artifacts(run) if f.path.endswith(".svg")]:
                page = f"{table}/{run}/artifacts/{quote(min(figures, key=len))}"
                yield f"{study}, figures of {name}", _link(page)
