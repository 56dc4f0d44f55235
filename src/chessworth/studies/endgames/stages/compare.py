"""Compare the arms with each other and with the baselines, and people's play with random play."""

from typing import Any

import polars as pl

from chessworth.board.position import from_frame
from chessworth.compute.atomic import write_text
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.games.split import PARTS
from chessworth.lab.engine import project_engine
from chessworth.lab.params import section
from chessworth.lab.project import DATA, MODELS, REPORTS
from chessworth.lab.publish import publish
from chessworth.lab.tracking import tracked_run
from chessworth.learning.saved import SavedModel
from chessworth.studies.endgames.figures import comparison_svg
from chessworth.studies.endgames.method.baselines import engine_baseline, material_baseline
from chessworth.studies.endgames.method.comparison import ArmComparison, arm_title, compare
from chessworth.studies.endgames.method.distributions import (
    Distributions,
    distributions,
    random_endgames,
)
from chessworth.studies.endgames.method.ensemble import EndgameEvaluator, from_saved
from chessworth.studies.endgames.method.gates import Gate, inspect_gate
from chessworth.studies.endgames.method.nets import FeatureNet
from chessworth.studies.endgames.method.standing import BestNetResults, searched, standing
from chessworth.studies.endgames.settings import TUNED, Arm, Classify, Endgames, TrainEndgames
from chessworth.studies.endgames.stages.classify import classify

CLASSIFIED = DATA / "classified" / "endgames.parquet"
OUT = REPORTS / "endgames"
BEST = "best"


def _by_key(frame: pl.DataFrame, key: str) -> dict[str, Any]:
    rounded = frame.with_columns(pl.col(pl.Float64).round(5).fill_nan(None), pl.col(key).cast(str))
    return rounded.rows_by_key(key, named=True, unique=True)


def _metrics(
    comparison: ArmComparison, spread: Distributions, stands: BestNetResults, gates: dict[str, Gate]
) -> dict[str, Any]:
    def against(arms: list[str], rival: str) -> dict[str, Any]:
        rows = comparison.differences.filter(pl.col("arm").is_in(arms), against=rival)
        return _by_key(rows.drop("against", "ratio"), "arm")

    baseline, ensembles = comparison.baseline, comparison.ensembles
    metrics = {
        "arms": _by_key(comparison.arms.drop("seeds"), "arm"),
        "routing": against(ensembles, baseline),
        "routing_tuned": against(ensembles, baseline + TUNED),
        "baselines": _by_key(stands.baselines.drop("title"), "baseline"),
        "look_ahead": {"arm": stands.arm, "plies": _by_key(stands.by_depth, "plies")},
        "degree_gap": round(spread.pawns.gap.value, 3),
        "degree_gap_at_equal_pawns": round(spread.pawns.gap_at_equal_pawns.value, 3),
    }
    return metrics | ({"gates": {arm: g.explained for arm, g in gates.items()}} if gates else {})


def _model(arm: str) -> EndgameEvaluator:
    return from_saved(SavedModel.load(MODELS / "endgames" / arm), arm)


def _standing(
    classified: pl.DataFrame, predictions: pl.DataFrame, settings: Endgames
) -> BestNetResults:
    """Of `best`, or without one, of the arm with the lowest validation error."""
    train, validation, test = (classified.filter(split=part) for part in PARTS)
    ranked = predictions.filter(share=1).sort(pl.col("arm") != BEST, "val_mse")
    arm, positions = ranked["arm"][0], from_frame(test)
    model, engine = _model(arm), project_engine(settings.engine_nodes)
    baselines = {
        "material": material_baseline(train, positions),
        "engine": engine_baseline(engine, validation, positions),
    }
    depths = [searched(model, positions, plies) for plies in range(settings.plies + 1)]
    return standing(arm, depths, baselines, engine.name, test)


def _gates(arms: dict[str, Arm], test: pl.DataFrame) -> dict[str, Gate]:
    mixtures = (name for name, arm in arms.items() if arm.net == "mixture" and not arm.router)
    gates = {name: _model(name).ensemble.nets[0].gate for name in mixtures}
    return {name: inspect_gate(g, test) for name, g in gates.items() if isinstance(g, FeatureNet)}


def run() -> None:
    settings, walks = section("endgames", Endgames), section("classify", Classify)
    arms = section("train_endgames", TrainEndgames).arms
    classified = read_parquet(CLASSIFIED)
    test = classified.filter(split="test")
    params = {**dict(settings), "classify": dict(walks)}
    with tracked_run(
        "endgames", "single against ensembles", params=params, datasets={"endgames": CLASSIFIED}
    ) as tracked:
        files = (DATA / "predictions" / "endgames" / f"{arm}.parquet" for arm in arms)
        predictions = pl.concat(map(read_parquet, files))
        comparison = compare(predictions, test, {n: arm_title(n, arm) for n, arm in arms.items()})
        stands, gates = _standing(classified, predictions, settings), _gates(arms, test)
        random = classify(random_endgames(settings.random_games, settings.seed), walks)
        spread = distributions(classified, random, settings.seed)

        # `dvc plots` draws a line for each column, so each arm gets one.
        curves = comparison.curve.pivot("arm", index=["share", "train_positions"], values="mse")
        tables = {
            "arms": comparison.arms,
            "differences": comparison.differences,
            "baselines": stands.baselines,
            "by_depth": stands.by_depth,
            "by_ending": stands.by_ending,
            "by_material": comparison.by_material,
            "by_member": comparison.by_member,
            "learning_curve": curves.sort("share"),
            "quartiles": spread.quartiles,
            "histograms": spread.histograms,
            **{f"gate-{arm}": gate.experts for arm, gate in gates.items()},
        }
        for name, frame in tables.items():
            write_csv(OUT / f"{name}.csv", frame, decimals=5)
        write_text(OUT / "comparison.svg", comparison_svg(comparison, stands))
        publish(
            "endgames",
            tracked,
            results={
                "comparison": comparison,
                "spread": spread,
                "standing": stands,
                "gates": gates,
            },
            metrics=_metrics(comparison, spread, stands, gates),
            files=[OUT / "comparison.svg", *(OUT / f"{name}.csv" for name in tables)],
        )
