"""Which of a player's games to judge."""

from collections.abc import Sequence

import polars as pl

from chessworth.games.tags import day_span, time_of_day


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
    """By date and time, and among equals by the way that those run: some sites export newest first.

    A game with no date counts as played with the one before it.
    """

    def first_day(*dates: str | None) -> int | None:
        spans = (day_span(date) for date in dates if date)
        return next((span[0] for span in spans if span), None)

    days = pl.Series(map(first_day, games["utc_date"], games["date"]), dtype=pl.Int64)
    days = days.forward_fill().backward_fill().fill_null(0)
    times = games.select(time_of_day(pl.col("time"))).to_series().fill_null(0)
    moments = 1_000_000 * days + times
    direction = -1 if (moments.diff() < 0).sum() > (moments.diff() > 0).sum() else 1
    return games.sort(moments, pl.col("number") * direction).tail(count).sort("number")
