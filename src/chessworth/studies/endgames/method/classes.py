"""The paper's two ways to classify a position: by its degree, and by random walks from it."""

import polars as pl

from chessworth.board.position import from_frame
from chessworth.board.rules import degree
from chessworth.board.walks import walk_scores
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
