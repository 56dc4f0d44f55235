"""Which of a player's games to judge."""

from collections.abc import Sequence

import polars as pl

from chessworth.games.tags import day_span


def own_games(games: pl.DataFrame, spellings: Sequence[str]) -> pl.DataFrame:
    """Those against someone else that have a move, once each, with `as_white`.

    Two short games may have the same moves, so a repeat must have the same tags as well.
    """
    as_white, as_black = (pl.col(side).is_in(spellings) for side in ("white", "black"))
    same = ["moves_hash", "white", "black", "date", "link"]
    return (
        games.filter(as_white != as_black, pl.col("plies") > 0)
        .unique(same, keep="first", maintain_order=True)
        .with_columns(as_white=as_white)
    )


def with_evals(games: pl.DataFrame, positions: pl.DataFrame) -> pl.DataFrame:
    noted = positions.filter(pl.col("eval").is_not_null() | pl.col("mate").is_not_null())
    return games.join(noted, "game", "semi", maintain_order="left")


def latest_games(games: pl.DataFrame, count: int) -> pl.DataFrame:
    """By date, and within a day by the way that the dates run: Lichess exports newest first.

    A game with no date counts as played with the one before it.
    """
    days = pl.Series(
        [(day_span(date or "") or [None])[0] for date in games["date"]], dtype=pl.Int64
    )
    days = days.forward_fill().backward_fill().fill_null(0)
    direction = -1 if (days.diff() < 0).sum() > (days.diff() > 0).sum() else 1
    order = pl.col("number") * direction
    return games.sort(days, order).tail(count).sort("number")
