"""MLflow's UI, and links to a project's runs in it. By itself it opens on its pages for traces."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import note, warn
from chessworth.lab import mlflow_store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run

HOST = "127.0.0.1"
POLL_SECONDS = 10
MOST_COLUMNS = 3
"""Metrics in a table of runs. At 1,280 pixels, the first two are on the screen."""

_TOP_LEVEL = "tags.mlflow.parentRunId IS NULL"
_SWEEP = "optuna.parent_of"
"""The tag of a sweep's own run, under which its trials nest."""

Link = tuple[str, str]
"""A title, and a path on the server."""


def _path(page: str, **query: str) -> str:
    return f"/#/{page}?{urlencode({'workflowType': 'machine_learning', **query}, quote_via=quote)}"


def _metrics(runs: Iterable["Run"]) -> set[str]:
    return {name for run in runs for name in run.data.metrics}


def _table(
    client: "MlflowClient",
    experiment: "Experiment",
    key: str,
    condition: str,
    metrics: Sequence[str],
    order: tuple[str, bool] = ("attributes.start_time", False),
) -> str:
    """The path of a table of runs. `order` is a column, and whether it ascends.

    A link alone cannot choose columns, so this saves a view, as the UI's Share button does.
    """
    column, ascending = order
    view = {
        "searchFilter": condition,
        "orderByKey": column,
        "orderByAsc": ascending,
        "selectedColumns": [f"metrics.`{name}`" for name in metrics[:MOST_COLUMNS]],
    }
    tag, text = f"mlflow.sharedViewState.{key}", json.dumps(view)
    if experiment.tags.get(tag) != text:
        client.set_experiment_tag(experiment.experiment_id, tag, text)
    return _path(f"experiments/{experiment.experiment_id}/runs", viewStateShareKey=key)


def _runs_link(client: "MlflowClient", experiment: "Experiment", runs: list["Run"]) -> Link:
    """Trained models are ranked on validation data; other runs come newest first."""
    condition = f"{_TOP_LEVEL} AND tags.{_SWEEP} IS NULL"
    metrics = _metrics(runs)
    if "val_mse" not in metrics:
        table = _table(client, experiment, "runs", condition, sorted(metrics))
        return f"{experiment.name}, newest first", table
    # The UI orders columns by name, so a test figure or an accuracy would come first.
    columns = sorted(name for name in metrics if name.startswith("val_mse"))
    table = _table(client, experiment, "runs", condition, columns, ("metrics.`val_mse`", True))
    return f"{experiment.name}, by validation MSE", table


def _sweep_link(client: "MlflowClient", experiment: "Experiment", sweep: "Run") -> Link | None:
    condition = f"tags.mlflow.parentRunId = '{sweep.info.run_id}'"
    trials = client.search_runs([experiment.experiment_id], condition)
    if not trials:
        return None
    known = _metrics(trials)
    objectives = ("best_elo", "elo", "best_val_mse", "val_mse")
    objective = next((name for name in objectives if name in known), "val_mse")
    is_loss = objective.endswith("mse")
    order = f"metrics.`{objective}`", is_loss
    table = _table(client, experiment, sweep.info.run_id, condition, [objective], order)

    title = f"{experiment.name}, {sweep.info.run_name} ({sweep.data.tags[_SWEEP]})"
    values = {
        trial.info.run_name: trial.data.metrics[objective]
        for trial in trials
        if trial.data.tags.get("optuna.state") == "complete" and objective in trial.data.metrics
    }
    if values:
        best = (min if is_loss else max)(values, key=values.__getitem__)
        title += f"; the best is {best}, with {objective.removeprefix('best_')} {values[best]:.4g}"
    return title, table


def _figure_links(
    client: "MlflowClient", experiment: "Experiment", runs: list["Run"]
) -> Iterator[Link]:
    """For the latest finished run of each name. `runs` come newest first."""
    finished = (run.info for run in reversed(runs) if run.info.status == "FINISHED")
    for name, run in sorted({info.run_name: info.run_id for info in finished}.items()):
        figures = [file.path for file in client.list_artifacts(run) if file.path.endswith(".svg")]
        if figures:
            page = f"experiments/{experiment.experiment_id}/runs/{run}/artifacts"
            first = min(figures, key=len)
            yield f"{experiment.name}, figures of {name}", _path(f"{page}/{quote(first)}")


def links(client: "MlflowClient") -> Iterator[Link]:
    """For each experiment that has runs: their table, their figures, and each sweep's trials."""
    for experiment in client.search_experiments(order_by=["name"]):
        found = client.search_runs([experiment.experiment_id], _TOP_LEVEL)
        runs = [run for run in found if _SWEEP not in run.data.tags]
        if runs:
            yield _runs_link(client, experiment, runs)
            yield from _figure_links(client, experiment, runs)
        for sweep in (run for run in found if _SWEEP in run.data.tags):
            if link := _sweep_link(client, experiment, sweep):
                yield link


@contextmanager
def _server(port: int, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "mlflow", "server", f"--host={HOST}", f"--port={port}"]
    command += [f"--backend-store-uri={mlflow_store.local_uri()}", "--workers=1"]
    command += ["--uvicorn-opts=--no-access-log"]
    # The job runners serve MLflow's LLM features, and would take several processes to start.
    environment = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=environment, stdout=file, stderr=file) as server,
    ):
        try:
            yield server
        finally:
            server.terminate()


def serve(port: int, on_start: Callable[[dict[str, Any]], None] | None = None) -> None:
    """Run the UI on the project's own store until it is stopped, and print links as runs appear.

    `on_start` gets the server's `url`, and the first `links` by their titles.
    """
    if not mlflow_store.is_local():
        warn("MLFLOW_TRACKING_URI is set, so new runs go there. This shows the project's store.")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise ChessworthError(f"Port {port} is not free. Choose another with --port.") from error
    os.environ["MLFLOW_TRACKING_URI"] = mlflow_store.local_uri()
    from chessworth.lab.tracking import connect

    client, url = connect(), f"http://{HOST}:{port}"
    log = mlflow_store.database().with_name("ui.log")
    shown: dict[str, str] = {}

    def show_new_links() -> None:
        for title, path in links(client):
            if url + path not in shown.values():
                shown[title] = url + path
                note(f"  {title}\n    {url}{path}")

    with _server(port, log) as server:
        note(f"Starting MLflow; Ctrl-C stops it. Its log is {log}.")
        note("These links open in a few seconds, and more follow as runs start:")
        show_new_links()
        if not shown:
            note("  (This project has no runs yet. `dvc repro` makes some.)")
        if on_start:
            on_start({"url": url, "links": shown})
            sys.stdout.flush()
        while server.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                server.wait(POLL_SECONDS)
            show_new_links()
        if server.returncode:
            raise ChessworthError(f"MLflow's server has stopped. See {log}.")
