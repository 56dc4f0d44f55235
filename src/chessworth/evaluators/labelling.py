"""Label the positions of games with an advantage in pawns."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from chessworth.board.position import COLUMNS, from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.evaluators.protocol import LICHESS_SLOPE, Evaluator
from chessworth.evaluators.settings import LabelSquares

EVAL_COMMENTS, RESULTS = "[%eval] comments", "the games' results"

RESULT_SCORE = pl.col("result").replace_strict(
    {"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}, default=None
)
"""White's score in a table of games; null for a game with no result."""
WIN_PAWNS = 2 / LICHESS_SLOPE
"""A win as a label. A mean of such labels follows Lichess's curve near a level position."""


def source_name(settings: LabelSquares, evaluator: Evaluator | None) -> str:
    return (
        evaluator.name if evaluator else RESULTS if settings.source == "result" else EVAL_COMMENTS
    )


def label_chunks(
    chunks: Iterable[pl.DataFrame],
    settings: LabelSquares,
    evaluator: Evaluator | None,
    games: pl.DataFrame | None = None,
) -> Iterator[pl.DataFrame]:
    """Add `pawns` (White's side, clipped), `best_move` and `source` to ingested positions.

    With no evaluator the labels are the file's [%eval] comments or the results in `games`, and no
    best move is known. Positions left without a label are dropped with a warning; if all are,
    that is an error.
    """
    source, wanted, kept = source_name(settings, evaluator), 0, 0
    for positions in chunks:
        frame = positions.filter(pl.col("ply") >= settings.first_ply)
        best_move = np.zeros(frame.height, np.uint16)
        if evaluator:
            result = evaluator.evaluate(from_frame(frame))
            pawns, best_move = result.pawns, result.best_move
        elif source == RESULTS and games is not None:
            scores = games.select(RESULT_SCORE).to_series().to_numpy()
            pawns = (2 * scores[frame["game"].to_numpy()] - 1) * WIN_PAWNS
        else:
            mated = pl.when("white_to_move").then(-1).otherwise(1)  # what [%eval #0] means
            winner = pl.when(pl.col("mate") == 0).then(mated).otherwise(pl.col("mate").sign())
            mates = winner.cast(pl.Float32) * settings.clip
            pawns = frame.select(pl.coalesce("eval", mates)).to_series().to_numpy()
        labelled = (
            frame.select("game", "ply", *COLUMNS, "move")
            .with_columns(
                pawns=pl.Series(np.clip(pawns, -settings.clip, settings.clip), dtype=pl.Float32),
                best_move=pl.Series(best_move),
                source=pl.lit(source),
            )
            .filter(pl.col("pawns").is_not_nan())
        )
        wanted, kept = wanted + frame.height, kept + labelled.height
        yield labelled
    if not wanted:
        raise ChessworthError(f"No game lasts {settings.first_ply} plies. Give longer games.")
    if not kept:
        raise ChessworthError(f"No position has a value in pawns from {source}. Use an engine.")
    if kept < wanted:
        warn(f"{wanted - kept:,} of {wanted:,} positions have no value from {source}; left out.")


def label_pawns(
    positions: pl.DataFrame,
    settings: LabelSquares,
    evaluator: Evaluator | None,
    games: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """`label_chunks` for positions that are in memory."""
    return pl.concat(label_chunks([positions], settings, evaluator, games))
