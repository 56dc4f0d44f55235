"""Fit this run's `tuned` table to the disturbed positions, and tune it by play."""

from chessworth.compute.atomic import write_text
from chessworth.compute.frames import read_parquet
from chessworth.lab.checkpoints import callback_folder, checkpoint_folder
from chessworth.lab.params import section
from chessworth.lab.project import MODELS
from chessworth.lab.tracking import tracked_run
from chessworth.learning.settings import Hardware
from chessworth.studies.arena.figures import table_maps
from chessworth.studies.arena.method.fit import fit_table
from chessworth.studies.arena.method.saved import to_saved
from chessworth.studies.arena.method.scores import table_mse
from chessworth.studies.arena.method.self_play import tune_by_play
from chessworth.studies.arena.settings import FitArena
from chessworth.studies.arena.stages.paths import LABELS, TUNED

MODEL = MODELS / "arena" / "tuned"


def run() -> None:
    settings, hardware = section("fit_arena", FitArena), section("hardware", Hardware)
    labels = read_parquet(LABELS)
    params = settings.model_dump(include={"seed", "self_play"}) | {"arm": "tuned"}
    params |= settings.tuned.logged()
    with (
        tracked_run("squares", "tuned", params=params, datasets={"arena": LABELS}) as run,
        checkpoint_folder("arena", __name__, LABELS, [settings.tuned], settings, hardware) as kept,
    ):
        table, fit = fit_table(
            labels,
            settings.tuned,
            hardware,
            settings.seed,
            logger=run.logger(),
            checkpoints=kept,
            outputs=callback_folder("arena"),
            progress=True,
        )
        scores = {"best_val_mse": fit.val_mse, "test_mse_before_play": table_mse(table, labels)[0]}
        if settings.self_play:
            table = tune_by_play(table, settings.self_play, settings.seed)
        write_text(TUNED, table.csv())
        to_saved(table).save(MODEL)
        run.log_metrics(scores | {"test_mse": table_mse(table, labels).value})
        for name, heatmap in table_maps(table):
            run.log_text(heatmap, name)
        run.log_file(TUNED)
        run.log_model(MODEL, "arena-tuned")
