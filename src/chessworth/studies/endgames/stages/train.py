"""Train one arm of the endgame study, with its small sibling and its learning curve."""

import polars as pl

from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.lab.params import section
from chessworth.lab.project import DATA, MODELS
from chessworth.lab.results import write_score
from chessworth.lab.tracking import Run, connect, tracked_run
from chessworth.learning.intervals import mean_interval
from chessworth.learning.settings import Hardware
from chessworth.studies.endgames.method.arms import NEEDED, Trained, predict_test, train_arm
from chessworth.studies.endgames.method.comparison import Scored
from chessworth.studies.endgames.settings import Classify, TrainEndgames, arm_name

CLASSIFIED = DATA / "classified" / "endgames.parquet"


def _log_results(run: Run, model: Trained, scored: Scored, test: pl.DataFrame) -> None:
    summary = scored.summary(test["group"].to_numpy())
    run.log_curves(model.fit.curves)
    run.log_metrics(
        {
            **{f"test_{key}": summary[key] for key in ("mse", "mse_low", "mse_high", "accuracy")},
            **{key: summary[key] for key in ("train_positions", "parameters")},
            "best_val_mse": scored.models["val_mse"].mean(),
        }
    )


def _keep(
    name: str, models: list[Trained], rows: pl.DataFrame, test: pl.DataFrame, walks: Classify
) -> None:
    """Save the seed that did best on validation. Its run has the mean results, and one per seed."""
    kept, folder = min(models, key=lambda model: model.fit.val_mse), MODELS / "endgames" / name
    kept.ensemble.saved(walks).save(folder)
    params = kept.ensemble.arm.model_dump(exclude={"curve"}) | {
        "arm": name,
        "seed": kept.seed,
        "share": kept.share,
        "members": len(kept.ensemble.nets),
    }
    datasets, scored = {"endgames": CLASSIFIED}, Scored.of(rows, test)
    with tracked_run("endgames", name, params=params, datasets=datasets) as run:
        _log_results(run, kept, scored, test)
        run.log_model(folder, f"endgames-{name}")
        for model in models if len(models) > 1 else ():
            with tracked_run(
                "endgames",
                f"{name}, seed {model.seed}",
                params=params | {"seed": model.seed, "members": len(model.ensemble.nets)},
                datasets=datasets,
                parent=run.id,
            ) as child:
                _log_results(child, model, Scored.of(rows.filter(seed=model.seed), test), test)
    if kept.share == 1:
        error = mean_interval(scored.errors, test["group"].to_numpy())
        write_score(f"endgames-{name}", "mse", error, scored.correct.mean())
    note(f"{name}: test MSE {scored.errors.mean():.4f}, accuracy {scored.correct.mean():.1%}")


def run(arm: str) -> None:
    settings = section("train_endgames", TrainEndgames).arm(arm)
    hardware, walks = section("hardware", Hardware), section("classify", Classify)
    classified = read_parquet(CLASSIFIED, NEEDED)
    connect()
    models = train_arm(classified, settings, hardware)
    predictions, test = predict_test(classified, arm, models), classified.filter(split="test")
    write_parquet(DATA / "predictions" / "endgames" / f"{arm}.parquet", predictions)
    for share in settings.shares:
        if name := arm_name(arm, share):
            seeds = [model for model in models if model.share == share]
            _keep(name, seeds, predictions.filter(share=share), test, walks)
