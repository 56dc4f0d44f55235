"""Label the positions of games with an advantage in pawns."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from chessworth.board.position import COLUMNS, from_frame
from chessworth.board.symmetry import hashes
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.compute.settings import Settings
from chessworth.evaluators.protocol import LICHESS_SLOPE, Evaluator, check_missing
from chessworth.games.split import groups_of_games

EVAL_COMMENTS, RESULTS = "[%eval] comments", "the games' results"

RESULT_SCORE = pl.col("result").replace_strict(
    {"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}, default=None
)
"""White's score in a table of games; null for a game with no result."""
WIN_PAWNS = 2 / LICHESS_SLOPE
"""A win as a label. A mean of such labels follows Lichess's curve near a level position."""


class LabelSquares(Settings):
    source: Literal["engine", "eval", "result"] = "engine"
    """The engine, the [%eval] comments of the PGN file, or each game's result."""
    nodes: int = Field(default=1000, ge=1)
    """The engine's node limit for each position."""
    first_ply: int = Field(default=10, ge=0)
    """Leave out the positions before this many half-moves."""
    ply_step: int = Field(default=1, ge=1, le=1000)
    """Label one ply in this many. The side to move alternates, also with an even step."""
    clip: float = Field(default=10.0, gt=0)
    """The largest label in pawns, either way. A mate counts as this much."""


def source_name(settings: LabelSquares, evaluator: Evaluator | None) -> str:
    """The labeller, followed by every limit that decides whether two corpora can be compared."""
    from_files = RESULTS if settings.source == "result" else EVAL_COMMENTS
    parts, default = [evaluator.name if evaluator else from_files], LabelSquares()
    if settings.first_ply != default.first_ply:
        parts.append(f"from ply {settings.first_ply}")
    if settings.clip != default.clip:
        parts.append(f"clipped at {settings.clip:g} pawns")
    return ", ".join(parts)


def are_alike(source: str, other_source: str) -> bool:
    """Whether two corpora were labelled the same way. Comments do not name their engine."""
    return source == other_source and not source.startswith(EVAL_COMMENTS)


def _is_chosen(settings: LabelSquares) -> pl.Expr:
    """Every `ply_step`-th ply from `first_ply` on.

    An even step would always find the same side to move, so every other ply is then taken one
    later. All games use the same plies: a position that two games reach is then labelled in both
    or in neither, and the split can keep it on one side.
    """
    step = settings.ply_step
    offset = pl.col("ply").cast(pl.Int64) - settings.first_ply
    delay = offset // step % 2 if step % 2 == 0 else 0
    return (offset >= 0) & (offset % step == delay)


def whole_game_groups(chunks: Iterable[pl.DataFrame], first_ply: int) -> NDArray[np.uint32]:
    """For each game, the number that it shares with its near-copies.

    This looks at every ply. A copy that leaves out a repetition of moves is out of step with its
    original, so their labelled positions alone would not show that they are one game.
    """
    games, keys = [], []
    for positions in chunks:
        later = positions.filter(pl.col("ply") >= first_ply)
        games.append(later["game"].to_numpy())
        keys.append(hashes(from_frame(later)))
    return groups_of_games(np.concatenate(games), np.concatenate(keys))


def _comment_pawns(positions: pl.DataFrame, mate_pawns: float) -> NDArray[np.floating]:
    mover_is_mated = pl.when("white_to_move").then(-1).otherwise(1)  # what [%eval #0] means
    winner = pl.when(pl.col("mate") == 0).then(mover_is_mated).otherwise(pl.col("mate").sign())
    mates = winner.cast(pl.Float32) * mate_pawns
    return positions.select(pl.coalesce("eval", mates)).to_series().to_numpy()


def _result_pawns(positions: pl.DataFrame, games: pl.DataFrame) -> NDArray[np.floating]:
    scores = games.select(RESULT_SCORE).to_series().to_numpy()
    return (2 * scores[positions["game"].to_numpy()] - 1) * WIN_PAWNS


def label_chunks(
    chunks: Iterable[pl.DataFrame],
    groups: NDArray[np.uint32],
    settings: LabelSquares,
    evaluator: Evaluator | None,
    games: pl.DataFrame | None = None,
) -> Iterator[pl.DataFrame]:
    """Add `pawns` (White's side, clipped), `best_move`, `source` and `group` to ingested positions.

    With no evaluator the labels are the file's [%eval] comments or the results in `games`, and no
    best move is known. Files often have those for some games only, so the other positions are left
    out with a warning. An evaluator must score all but 1% of the positions.
    """
    source = source_name(settings, evaluator)
    wanted = missing = 0
    for positions in chunks:
        chosen = positions.filter(_is_chosen(settings))
        best_move = np.zeros(chosen.height, np.uint16)
        pawns: NDArray[np.floating]
        if evaluator:
            result = evaluator.evaluate(from_frame(chosen))
            pawns, best_move = result.pawns, result.best_move
        elif settings.source == "result" and games is not None:
            pawns = _result_pawns(chosen, games)
        else:
            pawns = _comment_pawns(chosen, settings.clip)

        wanted += chosen.height
        missing += int(np.isnan(pawns).sum())
        if evaluator:
            check_missing(evaluator.name, missing, wanted, "Use an engine that gives pawns.")
        labelled = chosen.select("game", "ply", *COLUMNS, "move").with_columns(
            pawns=pl.Series(np.clip(pawns, -settings.clip, settings.clip), dtype=pl.Float32),
            best_move=pl.Series(best_move),
            source=pl.lit(source),
            group=pl.Series(groups[chosen["game"].to_numpy()]),
        )
        yield labelled.filter(pl.col("pawns").is_not_nan())

    if not wanted:
        raise ChessworthError(f"No game lasts {settings.first_ply} plies. Give longer games.")
    if missing == wanted:
        raise ChessworthError(f"No position has a value in pawns from {source}. Use an engine.")
    if missing:
        warn(f"{missing:,} of {wanted:,} positions have no value from {source}; left out.")


def label_pawns(
    positions: pl.DataFrame,
    settings: LabelSquares,
    evaluator: Evaluator | None,
    games: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """`label_chunks` for positions that are in memory."""
    groups = whole_game_groups([positions], settings.first_ply)
    return pl.concat(label_chunks([positions], groups, settings, evaluator, games))
