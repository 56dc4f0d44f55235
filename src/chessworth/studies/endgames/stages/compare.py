"""Compare the trained arms, and people's endgames with those of random play."""

from typing import Any

import polars as pl

from chessworth.compute.atomic import write_json, write_text
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.lab.params import section
from chessworth.lab.project import DATA, METRICS, REPORTS
from chessworth.lab.results import save_results
from chessworth.lab.tracking import connect, tracked_run
from chessworth.studies.endgames.figures import comparison_svg
from chessworth.studies.endgames.method.classes import classify
from chessworth.studies.endgames.method.comparison import ArmComparison, compare
from chessworth.studies.endgames.method.distributions import Distributions, distributions
from chessworth.studies.endgames.method.random_play import random_endgames
from chessworth.studies.endgames.settings import Classify, Endgames, TrainEndgames

CLASSIFIED = DATA / "classified" / "endgames.parquet"
OUT = REPORTS / "endgames"


def _metrics(comparison: ArmComparison, spread: Distributions) -> dict[str, Any]:
    arms, differences = (
        frame.with_columns(pl.col(pl.Float64).round(5))
        for frame in (comparison.arms, comparison.differences)
    )
    routing = differences.filter(
        pl.col("arm").is_in(comparison.ensembles), against=comparison.baseline
    )
    return {
        "arms": arms.drop("seeds").rows_by_key("arm", named=True, unique=True),
        "routing": routing.drop("against", "ratio").rows_by_key("arm", named=True, unique=True),
        "degree_gap": round(spread.pawns.gap.value, 3),
        "degree_gap_at_equal_pawns": round(spread.pawns.gap_at_equal_pawns.value, 3),
    }


def run() -> None:
    settings, walks = section("endgames", Endgames), section("classify", Classify)
    arms = section("train_endgames", TrainEndgames).arms
    classified = read_parquet(CLASSIFIED)
    connect()
    files = (DATA / "predictions" / "endgames" / f"{arm}.parquet" for arm in arms)
    comparison = compare(pl.concat(map(read_parquet, files)), classified.filter(split="test"))
    random = classify(random_endgames(settings.random_games, settings.seed), walks)
    spread = distributions(classified, random, settings.seed)

    # `dvc plots` draws a line for each column, so each arm gets one.
    curves = comparison.curve.pivot("arm", index=["share", "train_positions"], values="mse")
    tables = {
        "arms": comparison.arms,
        "differences": comparison.differences,
        "by_material": comparison.by_material,
        "by_member": comparison.by_member,
        "learning_curve": curves.sort("share"),
        "quartiles": spread.quartiles,
        "histograms": spread.histograms,
    }
    for name, frame in tables.items():
        write_csv(OUT / f"{name}.csv", frame, decimals=5)
    write_text(OUT / "comparison.svg", comparison_svg(comparison))
    metrics = _metrics(comparison, spread)
    write_json(METRICS / "endgames.json", metrics)
    save_results("endgames", comparison=comparison, spread=spread)

    with tracked_run(
        "endgames",
        "single against ensembles",
        params={**dict(settings), "classify": dict(walks)},
        datasets={"endgames": CLASSIFIED},
    ) as tracked:
        tracked.log_metrics({"mse": {arm: row["mse"] for arm, row in metrics["arms"].items()}})
        tracked.log_file(OUT / "comparison.svg")
        for name in tables:
            tracked.log_file(OUT / f"{name}.csv", "tables")
