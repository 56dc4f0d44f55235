"""Label the positions of games with an advantage in pawns."""

import numpy as np
import polars as pl

from chessworth.board.position import COLUMNS, from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.evaluators.protocol import Evaluator
from chessworth.evaluators.settings import LabelSquares

EVAL_COMMENTS = "[%eval] comments"


def label_pawns(
    positions: pl.DataFrame, settings: LabelSquares, evaluator: Evaluator | None
) -> pl.DataFrame:
    """Add `pawns` (White's side, clipped), `best_move` and `source` to ingested positions.

    With no evaluator the labels are the file's [%eval] comments, and no best move is known.
    Positions left without a label are dropped with a warning; if all are, that is an error.
    """
    frame = positions.filter(pl.col("ply") >= settings.first_ply)
    if frame.is_empty():
        raise ChessworthError(f"No game lasts {settings.first_ply} plies. Give longer games.")
    if evaluator is None:
        source, best_move = EVAL_COMMENTS, np.zeros(frame.height, np.uint16)
        mates = pl.col("mate").sign().cast(pl.Float32) * settings.clip
        pawns = frame.select(pl.coalesce("eval", mates)).to_series().to_numpy()
    else:
        result = evaluator.evaluate(from_frame(frame))
        source, pawns, best_move = evaluator.name, result.pawns, result.best_move
    labelled = (
        frame.select("game", "ply", *COLUMNS, "move")
        .with_columns(
            pawns=pl.Series(np.clip(pawns, -settings.clip, settings.clip), dtype=pl.Float32),
            best_move=pl.Series(best_move),
            source=pl.lit(source),
        )
        .filter(pl.col("pawns").is_not_nan())
    )
    if labelled.is_empty():
        raise ChessworthError(f"No position has a value in pawns from {source}. Use an engine.")
    if missing := frame.height - labelled.height:
        warn(f"{missing:,} of {frame.height:,} positions have no value from {source}; left out.")
    return labelled
