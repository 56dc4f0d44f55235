"""Value fairy pieces on master middlegames, by the published method and the calibrated one."""

from dataclasses import asdict

import polars as pl

from chessworth.board.position import COLUMNS
from chessworth.compute.atomic import write_json, write_text
from chessworth.compute.frames import read_parquet, write_csv, write_parquet
from chessworth.compute.progress import note
from chessworth.figures.fairy_section import article_boards, fairy_section
from chessworth.pipeline.params import section
from chessworth.pipeline.project import DATA, METRICS, REPORTS, SECTIONS, TABLES
from chessworth.pipeline.tracking import tracked_run
from chessworth.studies.fairy import stored
from chessworth.studies.fairy.article import ENGINE_VALUES
from chessworth.studies.fairy.settings import Fairy
from chessworth.studies.fairy.survey import Survey, middlegames, survey

SPLITS = DATA / "splits" / "squares.parquet"
OUT = REPORTS / "fairy"


def _values_table(found: Survey) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "piece": name,
            **{method: values[name] for method, values in found.values.items()},
            "low": estimate.low,
            "high": estimate.high,
            "engine": ENGINE_VALUES.get(name),
        }
        for name, estimate in found.calibrated.items()
    )


def run() -> None:
    settings = section("fairy", Fairy)
    with tracked_run(
        "fairy", "fairy", params=settings.model_dump(), datasets={"splits": SPLITS}
    ) as tracked:
        # No label is read, so the test games may serve too.
        sample = middlegames(read_parquet(SPLITS, ["group", "ply", *COLUMNS]), settings)
        found = survey(sample)
        chosen = found.fits[0]
        write_parquet(TABLES / stored.SAMPLE_TABLE, sample)
        write_parquet(TABLES / stored.CALIBRATION_TABLE, stored.to_frame(chosen))
        write_csv(OUT / "values.csv", _values_table(found))
        write_csv(OUT / "spread.csv", found.spread)
        for name, board in article_boards().items():
            write_text(OUT / f"{name}.svg", board)
        report = fairy_section(found)
        report.save(SECTIONS / "fairy.json")
        metrics = {
            "positions": found.positions,
            "leave_one_out_error": round(chosen.error, 4),
            "engine_error": {key: round(error, 4) for key, error in found.engine_errors.items()},
        }
        write_json(METRICS / "fairy.json", metrics)

        tracked.log_params({"model": chosen.name})
        values = {name: asdict(estimate) for name, estimate in found.calibrated.items()}
        tracked.log_metrics({**metrics, "calibrated": values})
        for path in sorted(OUT.iterdir()):
            tracked.log_file(path)
    note(report.findings[0])
