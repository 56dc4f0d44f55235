"""The one way to train an arm of any task: build, fit, score and publish.

An arm has a run in MLflow. With several seeds each has a run under that one, which then shows
their mean scores, and the curves of the seed whose model is kept.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from chessworth.compute.progress import note
from chessworth.lab.checkpoints import callback_folder, checkpoint_folder
from chessworth.lab.params import section
from chessworth.lab.provenance import data_hash
from chessworth.lab.record import RECORD, TRAINED_ON, TrainingRecord, bloom_filter
from chessworth.lab.registered import publish_model
from chessworth.lab.results import write_score
from chessworth.lab.run_logger import RunLogger
from chessworth.lab.task import Predictions, Task
from chessworth.lab.tracking import Run, connect, tracked_run
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.learning.saved import SavedModel
from chessworth.learning.settings import Hardware
from chessworth.learning.training import Fit
from chessworth.learning.workers import is_first_worker, map_trainings, worker_count

_PREFIXES = {"validation": "val", "test": "test"}


@dataclass(frozen=True)
class Trained:
    """One seed of one variant of an arm."""

    task: Task[Any, Any]
    seed: int
    model: SavedModel
    fit: Fit
    run: Run | None
    predictions: dict[str, Predictions]
    """By split. They come from the saved model, so what is measured is what is kept."""

    @property
    def val_mse(self) -> float:
        return float(self.predictions["validation"].errors.mean())


@dataclass(frozen=True)
class _Job:
    variant: int
    seed: int
    run: Run | None
    """Where its curves go."""


def train_arm(task: Task[Any, Any]) -> list[Trained]:
    """Train every seed of every variant, on all cores. Save and register the best seed of each."""
    hardware = section("hardware", Hardware)
    connect()
    variants = task.variants()
    inputs = _Inputs(data_hash(task.dataset), task.code())
    identity = [inputs.data, inputs.code, _params(task), task.seeds[0], dict(hardware)]
    finished: list[Trained] = []

    with checkpoint_folder(f"{task.study}-{task.arm}", identity) as checkpoints, _Runs() as runs:
        data = task.load()
        held_out = {split: task.held_out(split) for split in _PREFIXES}

        def train(job: _Job) -> tuple[_Job, SavedModel, Fit]:
            variant = variants[job.variant]
            model, result = variant.train(
                data,
                job.seed,
                hardware,
                name=f"{variant.name}, seed {job.seed}",
                logger=RunLogger(job.run) if job.run else None,
                checkpoints=checkpoints / f"{variant.name}-seed{job.seed}",
                outputs=callback_folder(f"{task.study}-{variant.name}") / f"seed{job.seed}",
                progress=is_first_worker(),
            )
            return job, model, result

        workers = worker_count(sum(len(variant.seeds) for variant in variants), hardware)
        for job, model, result in map_trainings(train, runs.jobs(variants), workers):
            variant = variants[job.variant]
            model = variant.finish(model)
            predictions = {split: task.predictions(model, rows) for split, rows in held_out.items()}
            trained = Trained(variant, job.seed, model, result, job.run, predictions)
            finished.append(trained)
            if not (job.run and variant.folder):
                continue

            _log_scores(job.run, trained, _scores([trained], held_out))
            arm_run = runs.of_variant[job.variant]
            if job.run != arm_run:
                runs.finish(job.run)
            seeds = [each for each in finished if each.task is variant]
            if len(seeds) == len(variant.seeds):
                _publish(seeds, variant.folder, arm_run, held_out, inputs)
                runs.finish(arm_run)

    return sorted(finished, key=lambda each: (variants.index(each.task), each.seed))


@dataclass(frozen=True)
class _Inputs:
    data: str
    code: dict[str, str]


def _params(task: Task[Any, Any]) -> dict[str, Any]:
    """All that bear on the arm's models."""
    return task.settings.model_dump(mode="json", exclude={"space"}) | task.other_params()


class _Runs(ExitStack):
    """An arm's runs. The stage's own process holds them, so all end when it fails or is stopped."""

    def __init__(self) -> None:
        super().__init__()
        self.of_variant: dict[int, Run] = {}
        self._closers: dict[Run, ExitStack] = {}

    def _open(self, task: Task[Any, Any], name: str, parent: Run | None = None) -> Run:
        params = {"arm": task.name, **task.settings.logged(), **task.other_params()}
        closer = self.enter_context(ExitStack())
        opened = tracked_run(
            task.experiment,
            name,
            params=params,
            datasets={task.study: task.dataset},
            parent=parent.id if parent else None,
        )
        run = closer.enter_context(opened)
        self._closers[run] = closer
        return run

    def jobs(self, variants: Sequence[Task[Any, Any]]) -> Iterator[_Job]:
        """Drawn as workers come free, so each run opens when its training starts."""
        for index, variant in enumerate(variants):
            arm_run = None
            if variant.folder:
                arm_run = self.of_variant[index] = self._open(variant, variant.name)
            for seed in variant.seeds:
                own = arm_run
                if arm_run and len(variant.seeds) > 1:
                    own = self._open(variant, f"{variant.name}, seed {seed}", arm_run)
                yield _Job(index, seed, own)

    def finish(self, run: Run) -> None:
        self._closers[run].close()


def _scores(seeds: Sequence[Trained], held_out: dict[str, pl.DataFrame]) -> dict[str, float]:
    """The means over these seeds, with intervals over games and seeds."""
    scores = {}
    for split, prefix in _PREFIXES.items():
        by_seed = [trained.predictions[split] for trained in seeds]
        games = held_out[split]["group"].to_numpy()[by_seed[0].rows]
        mse = mean_interval(np.stack([each.errors for each in by_seed]), games)
        scores[f"{prefix}_mse"] = mse.value
        scores[f"{prefix}_mse_low"] = float(np.maximum(mse.low, 0))
        scores[f"{prefix}_mse_high"] = mse.high
        correct = [each.correct.mean() for each in by_seed if each.correct is not None]
        if correct:
            scores[f"{prefix}_accuracy"] = float(np.mean(correct))
    return scores


def _log_scores(run: Run, trained: Trained, scores: dict[str, float]) -> None:
    """They follow the last epoch, so the `val_mse` that the UI sorts by is the saved model's."""
    metrics = scores | {"best_val_mse": scores["val_mse"]} | trained.task.facts(trained.model)
    run.log_params({"seed": trained.seed})
    run.log_metrics(metrics, step=len(trained.fit.curves))


def _publish(
    seeds: list[Trained], folder: Path, run: Run, held_out: dict[str, pl.DataFrame], inputs: _Inputs
) -> None:
    """Save and register the seed that did best on validation data."""
    seeds = sorted(seeds, key=lambda trained: trained.seed)
    kept = min(seeds, key=lambda trained: trained.val_mse)
    task = kept.task
    record = TrainingRecord(
        arm=task.name,
        params=_params(task),
        code=inputs.code,
        data=inputs.data,
        seed=kept.seed,
        val_mse_by_seed=[trained.val_mse for trained in seeds],
        curves=[{"epoch": epoch, **errors} for epoch, errors in kept.fit.curves.items()],
    )
    trained_on = bloom_filter(task.training_positions)
    kept.model.save(folder, {RECORD: record.to_bytes(), TRAINED_ON: trained_on})

    scores = _scores(seeds, held_out)
    if kept.run != run:
        run.log_curves(kept.fit.curves)
        _log_scores(run, kept, scores)
    run.set_tag("model_seed", str(kept.seed))
    for name, text in task.figures(kept.model):
        run.log_text(text, name)
    publish_model(folder, run, trained_in=kept.run)

    val_mse = Interval(scores["val_mse"], scores["val_mse_low"], scores["val_mse_high"])
    if task.name == task.arm:
        write_score(f"{task.study}-{task.arm}", "val_mse", val_mse, scores.get("val_accuracy"))
    over = "one seed" if len(seeds) == 1 else f"mean of {len(seeds)} seeds"
    note(f"{task.name}: validation MSE {val_mse.shown('.4f')}, {over}")
