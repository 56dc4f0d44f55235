"""Lightning's MLflow logger, for a run that is open already."""

import math
import time
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Metric
from pytorch_lightning.loggers import MLFlowLogger
from pytorch_lightning.utilities import rank_zero_only

from chessworth.lab.mlflow_store import tracking_uri
from chessworth.lab.tracking import Run, metric_name, plain_store_errors

WRITE_SECONDS = 2.0
"""A metric is written at most this often: a write takes as long as a small net's epoch."""


class RunLogger(MLFlowLogger):
    """It leaves the run open, since a stage logs more after `Trainer.fit`."""

    def __init__(self, run: Run) -> None:
        super().__init__(tracking_uri=tracking_uri(), run_id=run.id)
        self._run = run.id
        self._waiting: list[Metric] = []
        self._written: dict[str, float] = {}

    @rank_zero_only
    def log_hyperparams(self, params: dict[str, Any] | Namespace) -> None:
        """Add those that the run lacks. MLflow refuses a second value for a param."""
        known = {key.partition(".")[0] for key in self.experiment.get_run(self._run).data.params}
        values = vars(params) if isinstance(params, Namespace) else params
        super().log_hyperparams({key: value for key, value in values.items() if key not in known})

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        now = time.time()
        for key, value in metrics.items():
            if not isinstance(value, str):
                metric = Metric(metric_name(key), float(value), int(now * 1000), int(step or 0))
                self._waiting.append(metric)
        due = [key for key in metrics if now - self._written.get(key, -math.inf) >= WRITE_SECONDS]
        if due:
            self._written |= dict.fromkeys(due, now)
            self._write()

    @rank_zero_only
    def finalize(self, status: str = "success") -> None:
        self._write()

    @plain_store_errors()
    def _write(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self.experiment.log_batch(self._run, metrics=waiting)
