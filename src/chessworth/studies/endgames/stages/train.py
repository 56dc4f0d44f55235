"""Train one arm of the endgame study, with its small sibling and its learning curve.

An arm has a run in MLflow, and so has its sibling. With several seeds each has a run under that
one, which then shows their mean results, and the curves of the seed whose model is kept.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from chessworth.compute.atomic import atomic_folder, write_text
from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.lab.checkpoints import callback_folder, checkpoint_folder
from chessworth.lab.params import section
from chessworth.lab.project import DATA, MODELS
from chessworth.lab.results import write_score
from chessworth.lab.tracking import Run, connect, tracked_run
from chessworth.learning.intervals import mean_interval
from chessworth.learning.saved import NOT_TRAINED
from chessworth.learning.settings import Hardware
from chessworth.learning.workers import is_first_worker, map_trainings, worker_count
from chessworth.studies.endgames.method.arms import ArmRows, Trained, predict_test, train_once
from chessworth.studies.endgames.method.comparison import Scored
from chessworth.studies.endgames.method.module import NEEDED, Part
from chessworth.studies.endgames.settings import (
    SMALL,
    SMALL_SHARE,
    Arm,
    Classify,
    TrainEndgames,
    arm_name,
)

CLASSIFIED = DATA / "classified" / "endgames.parquet"


@dataclass(frozen=True)
class _Job:
    share: float
    seed: int
    run: Run | None
    """Where its curves go. A mere point of the learning curve has no run."""


@dataclass(frozen=True)
class _Done:
    model: Trained
    run: Run | None
    predictions: pl.DataFrame


def _open_run(
    arm: str, settings: Arm, share: float, seed: int | None = None, parent: str | None = None
) -> AbstractContextManager[Run]:
    """The run of an arm at this share, or that of one of its seeds."""
    name = arm_name(arm, share)
    params = settings.logged() | {"arm": name, "share": share, "seed": seed}
    for key in ("curve", "small", "members"):  # the members that the cuts allow are known later
        del params[key]
    title = f"{name}, seed {seed}" if parent else str(name)
    return tracked_run(
        "endgames", title, params=params, datasets={"endgames": CLASSIFIED}, parent=parent
    )


def _log_results(run: Run, model: Trained, scored: Scored, test: pl.DataFrame) -> None:
    summary = scored.summary(test["group"].to_numpy())
    run.log_params({"seed": model.seed, "members": len(model.ensemble.nets)})
    run.log_metrics(
        {
            **{f"test_{key}": summary[key] for key in ("mse", "mse_low", "mse_high", "accuracy")},
            **{key: summary[key] for key in ("train_positions", "parameters")},
            "best_val_mse": scored.models["val_mse"].mean(),
        }
    )


def _keep(name: str, run: Run, seeds: list[_Done], test: pl.DataFrame) -> None:
    """Save and register the seed that did best on validation."""
    kept = min(seeds, key=lambda done: (done.model.fit.val_mse, done.model.seed))
    folder, scored = MODELS / "endgames" / name, Scored.of(_predictions(seeds), test)
    kept.model.ensemble.saved(section("classify", Classify)).save(folder)
    if kept.run != run:
        run.log_curves(kept.model.fit.curves)
        _log_results(run, kept.model, scored, test)
    run.set_tag("model_seed", str(kept.model.seed))
    run.log_model(folder, f"endgames-{name}", trained_in=kept.run)
    if kept.model.share == 1:
        error = mean_interval(scored.errors, test["group"].to_numpy())
        write_score(f"endgames-{name}", "mse", error, scored.correct.mean())
    seeds_used = "one seed" if len(seeds) == 1 else f"mean of {len(seeds)} seeds"
    note(
        f"{name}: test MSE {scored.errors.mean():.4f}, accuracy {scored.correct.mean():.1%} "
        f"({seeds_used})"
    )


def _predictions(done: list[_Done]) -> pl.DataFrame:
    frames = [each.predictions for each in done]
    return pl.concat(frames).sort("share", "seed", descending=[True, False])


class _Runs(ExitStack):
    """An arm's runs. The stage's own process holds them, so all end when it fails or is stopped."""

    def __init__(self, arm: str, settings: Arm) -> None:
        super().__init__()
        self.arm, self.settings = arm, settings
        self.by_share: dict[float, Run] = {}
        self._closers: dict[Run, ExitStack] = {}

    def _open(self, share: float, seed: int | None = None, parent: str | None = None) -> Run:
        closer = self.enter_context(ExitStack())
        run = closer.enter_context(_open_run(self.arm, self.settings, share, seed, parent))
        self._closers[run] = closer
        return run

    def jobs(self) -> Iterator[_Job]:
        """Drawn as workers come free, so each run opens when its training starts."""
        for share in self.settings.shares:
            whole = None
            if arm_name(self.arm, share):
                whole = self.by_share[share] = self._open(share)
            for seed in range(self.settings.seeds):
                own = whole
                if whole and self.settings.seeds > 1:
                    own = self._open(share, seed, whole.id)
                yield _Job(share, seed, own)

    def finish(self, run: Run) -> None:
        self._closers[run].close()


def _train(arm: str, settings: Arm, hardware: Hardware, checkpoints: Path) -> pl.DataFrame:
    classified = read_parquet(CLASSIFIED, NEEDED)
    rows, test = ArmRows.of(classified, settings), classified.filter(split="test")

    def task(job: _Job) -> tuple[Trained, Run | None]:
        name = arm_name(arm, job.share) or f"{arm}_{job.share:g}"
        model = train_once(
            rows,
            settings,
            hardware,
            share=job.share,
            seed=job.seed,
            name=f"{name}, seed {job.seed}",
            logger=job.run.logger() if job.run else None,
            checkpoints=checkpoints / f"{name}-seed{job.seed}",
            outputs=callback_folder(f"endgames-{name}") / f"seed{job.seed}",
            progress=is_first_worker(),
        )
        return model, job.run

    finished: list[_Done] = []
    test_rows: Part | None = None
    workers = worker_count(len(settings.shares) * settings.seeds, hardware)
    with _Runs(arm, settings) as runs:
        for model, own in map_trainings(task, runs.jobs(), workers):
            test_rows = test_rows or Part.of(test, "test", model.ensemble.nets[0], settings.router)
            finished.append(_Done(model, own, predict_test(test_rows, arm, model)))
            if own is None:
                continue
            _log_results(own, model, Scored.of(finished[-1].predictions, test), test)
            if own != (whole := runs.by_share[model.share]):
                runs.finish(own)
            seeds = [each for each in finished if each.model.share == model.share]
            if len(seeds) == settings.seeds:
                _keep(str(arm_name(arm, model.share)), whole, seeds, test)
                runs.finish(whole)
    return _predictions(finished)


def run(arm: str) -> None:
    settings = section("train_endgames", TrainEndgames).arm(arm)
    hardware = section("hardware", Hardware)
    connect()
    with checkpoint_folder(f"endgames-{arm}", __name__, CLASSIFIED, [settings], hardware) as folder:
        predictions = _train(arm, settings, hardware, folder)
        write_parquet(DATA / "predictions" / "endgames" / f"{arm}.parquet", predictions)
    if SMALL_SHARE not in settings.shares:
        with atomic_folder(MODELS / "endgames" / (arm + SMALL)) as empty:
            reason = (
                f"The arm {arm} has `small: false` in params.yaml. Set it to true for this model."
            )
            write_text(empty / NOT_TRAINED, reason + "\n")
