"""Value fairy pieces on master middlegames, by the published method and the calibrated one."""

import polars as pl

from chessworth.board.position import COLUMNS
from chessworth.compute.atomic import write_json, write_text
from chessworth.compute.frames import read_parquet, write_csv, write_parquet
from chessworth.lab.params import section
from chessworth.lab.project import DATA, METRICS, REPORTS, TABLES
from chessworth.lab.results import save_results, write_score
from chessworth.lab.tracking import tracked_run
from chessworth.studies.fairy.method import stored
from chessworth.studies.fairy.method.article import ENGINE_VALUES
from chessworth.studies.fairy.method.survey import FairySurvey, middlegames, survey
from chessworth.studies.fairy.page.section import article_boards
from chessworth.studies.fairy.settings import Fairy

SPLITS = DATA / "splits" / "squares.parquet"
OUT = REPORTS / "fairy"


def _values_table(found: FairySurvey) -> pl.DataFrame:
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
        save_results("fairy", found=found)
        write_score("fairy", "mae", found.engine_errors["calibrated"])
        metrics = {
            "positions": found.positions,
            "leave_one_out_error": round(chosen.error, 4),
            "engine_error": {key: round(error, 4) for key, error in found.engine_errors.items()},
        }
        write_json(METRICS / "fairy.json", metrics)

        tracked.log_params({"model": chosen.name})
        values = {name: estimate._asdict() for name, estimate in found.calibrated.items()}
        tracked.log_metrics({**metrics, "calibrated": values})
        for path in sorted(OUT.iterdir()):
            tracked.log_file(path)
