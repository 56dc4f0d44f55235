"""Value fairy pieces on master middlegames, beside the shipped played values."""

import polars as pl

from chessworth.board.position import COLUMNS
from chessworth.compute.atomic import write_text
from chessworth.compute.frames import read_parquet, write_csv, write_parquet
from chessworth.lab.params import section
from chessworth.lab.project import DATA, REPORTS, TABLES
from chessworth.lab.publish import publish
from chessworth.lab.tracking import tracked_run
from chessworth.studies.fairy.figures import article_boards
from chessworth.studies.fairy.method.calibration import CALIBRATION_TABLE, SAMPLE_TABLE
from chessworth.studies.fairy.method.comparison import (
    MethodComparison,
    compare_methods,
    intervals_of,
    middlegames,
    played_table,
)
from chessworth.studies.fairy.method.published import ENGINE_VALUES, MULLER_VALUES
from chessworth.studies.fairy.settings import Fairy

SPLITS = DATA / "splits" / "squares.parquet"
OUT = REPORTS / "fairy"


def _values_table(found: MethodComparison) -> pl.DataFrame:
    by_method = found.values
    return pl.DataFrame(
        {
            "piece": name,
            **{method: values.get(name) for method, values in by_method.items()},
            "low": estimate.low,
            "high": estimate.high,
            "played_low": found.played[name].low if name in found.played else None,
            "played_high": found.played[name].high if name in found.played else None,
            "engine": ENGINE_VALUES.get(name),
            "muller": MULLER_VALUES.get(name),
        }
        for name, estimate in found.calibrated.items()
    )


def _rounded(errors: dict[str, float]) -> dict[str, float]:
    return {method: round(error, 4) for method, error in errors.items()}


def run() -> None:
    settings = section("fairy", Fairy)
    with tracked_run(
        "fairy", "fairy", params=settings.model_dump(), datasets={"splits": SPLITS}
    ) as tracked:
        # No label is read, so the test games may serve too.
        sample = middlegames(read_parquet(SPLITS, ["group", "ply", *COLUMNS]), settings)
        played = played_table()
        found = compare_methods(sample, intervals_of(played))
        write_parquet(TABLES / SAMPLE_TABLE, sample)
        write_parquet(TABLES / CALIBRATION_TABLE, found.fit.to_frame())
        write_csv(OUT / "values.csv", _values_table(found))
        write_csv(OUT / "spread.csv", found.spread)
        for name, board in article_boards().items():
            write_text(OUT / f"{name}.svg", board)

        tracked.log_params({"model": found.fit.name})
        values = {name: estimate._asdict() for name, estimate in found.calibrated.items()}
        tracked.log_metrics({"calibrated": values})
        publish(
            "fairy",
            tracked,
            results={"found": found, "played": played},
            metrics={
                "positions": found.positions,
                "leave_one_out_error": round(found.fit.error, 4),
                "engine_error": _rounded(found.errors(ENGINE_VALUES)),
                "muller_error": _rounded(found.errors(MULLER_VALUES)),
            },
            score=("mae", found.errors(ENGINE_VALUES)["calibrated"]),
            files=sorted(OUT.iterdir()),
        )
