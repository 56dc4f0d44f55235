"""A GameFilter's conditions on tags."""

from collections.abc import Sequence

import polars as pl

from chessworth.games.clocks import speed, with_times
from chessworth.games.settings import GameFilter


def rating(column: str) -> pl.Expr:
    """An Elo tag as a number; null for "", "?", "-" and 0, which all mean unrated."""
    number = pl.col(column).str.replace(r"(?:\?|\.0)$", "").cast(pl.UInt16, strict=False)
    return pl.when(number > 0).then(number).cast(pl.Int32).alias(column)


def _day(unknown: int) -> pl.Expr:
    """The date as the number YYYYMMDD, with `unknown` for a month or day that is not given."""

    def number(column: str) -> pl.Expr:
        parts = pl.col(column).str.extract_groups(
            r"^([0-9]{4})(?:[-./]([0-9]{1,2})(?:[-./]([0-9]{1,2}))?)?"
        )
        year, month, day = (parts.struct[index].cast(pl.Int32) for index in range(3))
        # 01/02/2024 tells its year and no more.
        year = year.fill_null(pl.col(column).str.extract(r"[-./ ]([0-9]{4})$").cast(pl.Int32))
        month, day = (pl.when(part > 0).then(part) for part in (month, day))
        return 10_000 * year + 100 * month.fill_null(min(unknown, 12)) + day.fill_null(unknown)

    return pl.coalesce(number("date"), number("utc_date"))


class TagFilter:
    """Called with games and their tags, it returns the rows that meet the conditions.

    `spellings` are those that `settings.players` were found to have.
    """

    def __init__(self, settings: GameFilter, spellings: Sequence[str] = ()) -> None:
        self._conditions: list[pl.Expr] = []
        if settings.players:
            self._conditions.append(pl.any_horizontal(pl.col("white", "black").is_in(spellings)))
        for column in ("white_elo", "black_elo"):
            if settings.min_rating is not None:
                self._conditions.append(rating(column) >= settings.min_rating)
            if settings.max_rating is not None:
                self._conditions.append(rating(column) <= settings.max_rating)
        # A game dated 1999.??.?? passes only if all of 1999 does.
        if settings.since:
            self._conditions.append(_day(1) >= int(settings.since.replace("-", "").ljust(8, "0")))
        if settings.until:
            self._conditions.append(_day(31) <= int(settings.until.replace("-", "").ljust(8, "9")))
        if settings.time_controls:
            self._conditions.append(speed().is_in(settings.time_controls))

    def __call__(self, games: pl.DataFrame) -> pl.DataFrame:
        if not self._conditions:
            return games
        return with_times(games).filter(self._conditions).select(games.columns)
