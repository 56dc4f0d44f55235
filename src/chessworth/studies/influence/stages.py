"""Fit an evaluation function to the pieces' diagrams, and measure what they add."""

import numpy as np
import polars as pl

from chessworth.board.position import PIECE_NAMES, from_frame
from chessworth.compute.atomic import write_text
from chessworth.compute.frames import read_parquet, write_csv, write_parquet
from chessworth.evaluators.protocol import require
from chessworth.lab.params import section
from chessworth.lab.project import DATA, MODELS, REPORTS, TABLES
from chessworth.lab.publish import publish
from chessworth.lab.registered import publish_model
from chessworth.lab.tracking import tracked_run
from chessworth.learning.saved import SavedModel
from chessworth.studies.influence.figures import example_boards
from chessworth.studies.influence.method.features import TABLE, measure
from chessworth.studies.influence.method.gains import (
    BASELINES,
    BaselineComparison,
    RidgeFit,
    compare,
)
from chessworth.studies.influence.settings import Influence
from chessworth.studies.squares.method.evaluator import from_saved
from chessworth.studies.squares.method.sample import quiet_mask

SPLITS = DATA / "splits" / "squares.parquet"
MODEL = MODELS / "influence"
OUT = REPORTS / "influence"


def _gains_table(comparisons: dict[str, BaselineComparison]) -> pl.DataFrame:
    return pl.DataFrame(
        [
            (positions, baseline, found.before, found.after, *found.gain)
            for positions, comparison in comparisons.items()
            for baseline, found in comparison.gains.items()
        ],
        ["positions", "baseline", "r2", "r2_with_diagrams", "gain", "low", "high"],
        orient="row",
    )


def _weights_table(function: RidgeFit) -> pl.DataFrame:
    by_kind = {term: weights for term, weights in function.weights.items() if term != "turn"}
    return pl.DataFrame({"piece": PIECE_NAMES, **by_kind})


def run() -> None:
    settings = section("influence", Influence)
    with tracked_run(
        "influence", "influence", params=settings.model_dump(), datasets={"splits": SPLITS}
    ) as tracked:
        frame = read_parquet(SPLITS)
        adjusted = from_saved(SavedModel.load(MODELS / "squares" / "adjusted"), "adjusted")
        positions, is_quiet = from_frame(frame), quiet_mask(frame)
        terms, usual = measure(positions)
        terms["squares"] = require(adjusted, positions).pawns[:, None]
        quiet = compare(terms, frame, is_quiet, settings.penalties)
        everything = compare(terms, frame, np.ones_like(is_quiet), settings.penalties)

        function = quiet.function
        SavedModel("influence", {"penalty": function.penalty}, function.weights).save(MODEL)
        write_parquet(TABLES / TABLE, usual.to_frame())
        write_csv(OUT / "gains.csv", _gains_table({"quiet": quiet, "all": everything}))
        write_csv(OUT / "weights.csv", _weights_table(function))
        for name, board in example_boards(usual).items():
            write_text(OUT / f"{name}.svg", board)

        gains = {name: quiet.gains[name].gain for name in BASELINES}
        tracked.log_params({"penalty": function.penalty})
        tracked.log_metrics(
            {
                "r2_gain_low": {name: gain.low for name, gain in gains.items()},
                "r2_gain_high": {name: gain.high for name, gain in gains.items()},
            }
        )
        publish(
            "influence",
            tracked,
            results={"quiet": quiet, "everything": everything, "usual": usual},
            metrics={
                "val_mse": round(function.val_mse, 4),
                "test_mse": round(float(function.test_errors.mean()), 4),
                "test_r2": round(quiet.gains["material"].after, 4),
                "r2_gain": {name: round(gain.value, 4) for name, gain in gains.items()},
            },
            score=("val_mse", function.val_mse),
            files=sorted(OUT.iterdir()),
        )
        publish_model(MODEL, tracked)
