"""The one ending of a study's stage: its results, metrics, score and MLflow run."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from chessworth.compute.atomic import write_json
from chessworth.lab.project import METRICS
from chessworth.lab.results import Measure, save_results, write_score
from chessworth.lab.tracking import Run
from chessworth.learning.intervals import Interval


def publish(
    name: str,
    run: Run | None,
    *,
    results: Mapping[str, Any],
    metrics: Mapping[str, Any],
    score: tuple[Measure, Interval | float | None] | None = None,
    files: Iterable[Path] = (),
) -> None:
    """Hand on what the stage `name` found.

    `results` are the arguments of its section of the report. `metrics` go to
    reports/metrics/NAME.json, and their numbers to the run. `score` is its row of
    `dvc metrics show`. `files` are logged as the run's artifacts.
    """
    save_results(name, **results)
    write_json(METRICS / f"{name}.json", metrics)
    if score:
        write_score(name, *score)
    if run:
        run.log_metrics(metrics)
        for path in files:
            run.log_file(path)
