"""Compare the context arms by fit and by play, and test chess lore on them."""

from typing import Any

import numpy as np
import polars as pl

from chessworth.compute.atomic import write_text
from chessworth.compute.frames import write_csv
from chessworth.compute.progress import note
from chessworth.evaluators.rules import RuledEvaluator
from chessworth.lab.engine import project_engine
from chessworth.lab.params import section
from chessworth.lab.project import MODELS, REPORTS
from chessworth.lab.publish import publish
from chessworth.lab.tracking import tracked_run
from chessworth.labelled.shards import ShardRows, Shards
from chessworth.learning.saved import SavedModel
from chessworth.search.shipped.named import load_net
from chessworth.studies.context.dataset import POSITIONS, held_out
from chessworth.studies.context.lore import ENGINE, SHIPPED, Lore, measure_lore
from chessworth.studies.context.maps import MAP_POSITIONS, ValuesBySquare, value_maps
from chessworth.studies.context.saved import static_net
from chessworth.studies.context.settings import Context, TrainContext
from chessworth.studies.context.standings import BASELINE, ArmOutcome, judge_arms

OUT = REPORTS / "context"
BALANCED = 2.0
"""Lore is tested where the shipped net finds the game within so many pawns of level."""
LORE_POSITIONS = 20_000


def _load_arms() -> dict[str, RuledEvaluator]:
    names = section("train_context", TrainContext).arms
    return {name: static_net(SavedModel.load(MODELS / "context" / name), name) for name in names}


def _lore(nets: dict[str, RuledEvaluator], test: ShardRows, settings: Context) -> list[Lore]:
    shipped = load_net()
    level = np.abs(shipped.evaluate(test.positions).pawns) <= BALANCED
    rows = np.flatnonzero(level)[:LORE_POSITIONS]
    judges = nets | {SHIPPED: shipped, ENGINE: project_engine(settings.lore_nodes)}
    return measure_lore(
        test.positions[rows], test.game[rows], judges, settings.lore_pairs, BASELINE
    )


def _arm_metrics(standing: ArmOutcome) -> dict[str, Any]:
    match = standing.match
    metrics = {
        "val_mse": round(standing.val_mse, 4),
        "mse": round(standing.mse.value, 4),
        "raw_mse": round(standing.raw_mse, 4),
        "elo": round(match.elo, 1),
        "low": round(match.low, 1),
        "high": round(match.high, 1),
        "games": match.games,
        "depth": match.depth,
    }
    if standing.change:
        names = "mse_change", "mse_change_low", "mse_change_high"
        metrics |= {name: round(end, 4) for name, end in zip(names, standing.change, strict=True)}
    return metrics


def _lore_table(lore: list[Lore]) -> pl.DataFrame:
    rows = [
        (each.name, judge, each.pairs, *effect)
        for each in lore
        for judge, effect in each.effects.items()
    ]
    return pl.DataFrame(rows, ["lore", "evaluator", "pairs", "pawns", "low", "high"], orient="row")


def run() -> None:
    settings = section("context", Context)
    datasets = {"context": POSITIONS}
    with tracked_run("context", "comparison", params=dict(settings), datasets=datasets) as tracked:
        nets, shards = _load_arms(), Shards(POSITIONS)
        validation, test = held_out(shards, "validation"), held_out(shards, "test")
        standings = judge_arms(nets, validation, test, settings)
        best = min(standings, key=lambda standing: standing.val_mse)
        lore = _lore(nets, test, settings)
        values = ValuesBySquare.of(nets[best.name], validation.positions[:MAP_POSITIONS])

        arms = {standing.name: _arm_metrics(standing) for standing in standings}
        rows = [{"arm": name, **metrics} for name, metrics in arms.items()]
        write_csv(OUT / "arms.csv", pl.DataFrame(rows))
        write_csv(OUT / "lore.csv", _lore_table(lore))
        for name, svg in value_maps(values).items():
            write_text(OUT / f"{name}.svg", svg)
        publish(
            "context",
            tracked,
            results={"standings": standings, "best": best.name, "lore": lore, "values": values},
            metrics={"arms": arms, "best": best.name},
            score=("elo", best.match.interval),
            files=sorted(OUT.iterdir()),
        )
    for standing in standings:
        match = standing.match
        note(f"{standing.name}: {match.interval.shown('+.0f')} Elo against PeSTO at {match.limits}")
