"""A GameFilter's conditions on tags."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from chessworth.games.clocks import speed, with_times
from chessworth.games.dates import day_span
from chessworth.games.settings import GameFilter

_LABELS = {
    **dict.fromkeys(("white_elo", "black_elo"), "rating (WhiteElo, BlackElo)"),
    "date": "Date",
    "time_control": "TimeControl",
}


def rating(column: str) -> pl.Expr:
    """An Elo tag as a number; null for "", "?", "-" and 0, which all mean unrated."""
    number = pl.col(column).str.replace(r"(?:\?|\.0)$", "").cast(pl.UInt16, strict=False)
    return pl.when(number > 0).then(number).cast(pl.Int32).alias(column)


def _with_days(games: pl.DataFrame) -> pl.DataFrame:
    """Add `first_day` and `last_day`, by `day_span`."""
    texts = pl.concat([games["date"], games["utc_date"]]).drop_nulls().unique()
    spans = {text: span for text in texts if (span := day_span(text))}

    def day(end: int) -> pl.Expr:
        days = pl.Series([span[end] for span in spans.values()], dtype=pl.Int32)
        known = pl.Series(list(spans), dtype=pl.String)
        return pl.coalesce(pl.col("date", "utc_date").replace_strict(known, days, default=None))

    return games.with_columns(first_day=day(0), last_day=day(1))


def _surely(passes: pl.Expr, may_pass: pl.Expr) -> pl.Expr:
    """Null where the date is too vague to tell, as 1999.??.?? is for June 1999."""
    return pl.when(passes == may_pass).then(passes)


class TagFilter:
    """Called with games and their tags, it returns the rows that meet the conditions.

    `spellings` are those that `settings.players` were found to have.
    """

    def __init__(self, settings: GameFilter, spellings: Sequence[str] = ()) -> None:
        self._by_date = bool(settings.since or settings.until)
        self._unread: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._conditions: list[tuple[str, pl.Expr]] = []
        """Each is null for a game whose tag cannot be read."""
        add, first, last = self._conditions.append, pl.col("first_day"), pl.col("last_day")
        if settings.players:
            plays = pl.any_horizontal(pl.col("white", "black").is_in(spellings))
            add(("white", plays.fill_null(False)))
        for column in ("white_elo", "black_elo"):
            if settings.min_rating is not None:
                add((column, rating(column) >= settings.min_rating))
            if settings.max_rating is not None:
                add((column, rating(column) <= settings.max_rating))
        if settings.since:
            since = int(settings.since.replace("-", "").ljust(8, "0"))
            add(("date", _surely(first >= since, last >= since)))
        if settings.until:
            until = int(settings.until.replace("-", "").ljust(8, "9"))
            add(("date", _surely(last <= until, first <= until)))
        if settings.time_controls:
            add(("time_control", speed().is_in(settings.time_controls)))

    def __call__(self, games: pl.DataFrame) -> pl.DataFrame:
        if not self._conditions:
            return games
        known = with_times(_with_days(games) if self._by_date else games)
        passes = pl.all_horizontal(condition for _, condition in self._conditions)
        undecided = known.filter(passes.is_null())
        for column, condition in self._conditions:
            texts = undecided.filter(condition.is_null())[column]
            undecided, label = undecided.filter(condition.is_not_null()), _LABELS.get(column, "")
            self._unread[label] += len(texts)
            for text in texts.filter(texts.str.contains(r"\w")).head(1):
                self._examples.setdefault(label, text[:40])
        return known.filter(passes).select(games.columns)

    def doubts(self) -> list[str]:
        """How many games were dropped for no other reason than a tag that told too little."""
        return [
            f"the filters dropped {count:,} {'game' if count == 1 else 'games'} whose {label} is "
            "missing or cannot be read"
            + (f", such as {self._examples[label]!r}." if label in self._examples else ".")
            for label, count in (+self._unread).items()
        ]
