"""Give every endgame its degree and its random-walk scores."""

import polars as pl

from chessworth.board.position import from_frame
from chessworth.board.rules import degree
from chessworth.board.walks import walk_scores
from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import note
from chessworth.lab.params import section
from chessworth.lab.project import DATA
from chessworth.studies.endgames.settings import Classify


def classify(frame: pl.DataFrame, settings: Classify) -> pl.DataFrame:
    """Add `degree`, `walk_plain` and `walk_adjudicated`.

    The last two are the mover's mean scores, and null where no walk finished.
    """
    positions = from_frame(frame)
    scores = walk_scores(positions, settings.walks, settings.max_plies, settings.seed)
    return frame.with_columns(
        degree=pl.Series(degree(positions)),
        walk_plain=pl.Series(scores.plain, nan_to_null=True),
        walk_adjudicated=pl.Series(scores.adjudicated, nan_to_null=True),
    )


def run() -> None:
    settings = section("classify", Classify)
    classified = classify(read_parquet(DATA / "splits" / "endgames.parquet"), settings)
    write_parquet(DATA / "classified" / "endgames.parquet", classified)
    note(f"Classified {classified.height:,} endgames, with {settings.walks} walks from each.")
