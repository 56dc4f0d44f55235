"""What a game's tags say of its date, ratings and ending, and a GameFilter's conditions on them."""

import functools
import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from chessworth.games.clocks import speed, with_times
from chessworth.games.settings import GameFilter

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR_FIRST = re.compile(
    r"(?:((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)|(\d{4})(?:[-./](\d\d?)(?:[-./](\d\d?))?)?(?!\d))",
    re.ASCII,
)
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?) ?([-./]) ?(\d\d?) ?\2 ?(\d{4})(?!\d)", re.ASCII)
_YEAR = re.compile(r"(?<![\d+:])([12]\d{3})(?![\d:])", re.ASCII)
_MONTH_NAME = re.compile(rf"\b({'|'.join(_MONTHS)})")
_DAY = re.compile(r"(?<![\d:+])(\d\d?)(?![\d:]| ?[ap]m)", re.ASCII)
_TIME_OF_DAY = r"(?i)^(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})(?:[:.](?<second>[0-9]{2}))?"

# Chess.com writes the Termination tag in its user's language.
_ON_TIME = (
    r"(?i)\b(?:time|timeout|flag|temps|tiempo|tempo|timp|tijd|tid|tiden|waktu)\b"
    r"|zeit|\bczas|\bčas|\bidő|\bsüre|\bzaman|\baja(?:lla|n)|врем|\bчас|χρόν|وقت|זמן|时|時|시간"
)
_OTHER_ENDINGS = (
    r"(?i)normal|mat|resign|aband|adjudic|unterminated|infraction|draw|aufg|opg|desist|rend"
    r"|podda|rezygn|terk|сда|мат|покин"
)
_LABELS = {
    **dict.fromkeys(("white_elo", "black_elo"), "rating (WhiteElo, BlackElo)"),
    "date": "Date",
    "time_control": "TimeControl",
}


def _span(year: int, month: int = 0, day: int = 0) -> tuple[int, int]:
    if not 1 <= month <= 12:
        return 10_000 * year + 101, 10_000 * year + 1231
    start = 10_000 * year + 100 * month
    return (start + day, start + day) if 1 <= day <= 31 else (start + 1, start + 31)


@functools.lru_cache(maxsize=100_000)
def day_span(text: str) -> tuple[int, int] | None:
    """The first and last day that it may mean, as numbers YYYYMMDD; None if it has no year.

    1999.??.?? is all of 1999. 1/2/2024 is in January or February; with dots the day comes first.
    """
    text = text[:100].lower()
    named = _MONTH_NAME.search(text)
    if not named and (found := _YEAR_FIRST.match(text)):
        parts = [int(part) for part in found.groups() if part]
        return _span(*parts) if parts[0] else None
    if found := _YEAR_LAST.search(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        orders = (
            [(second, first)]
            if found[2] == "." and second <= 12
            else [(first, second), (second, first)]
        )
        spans = [_span(year, month, day) for month, day in orders if month <= 12] or [_span(year)]
        return min(low for low, _ in spans), max(high for _, high in spans)
    if not (found := _YEAR.search(text)):
        return None
    day = _DAY.search(text)
    return _span(
        int(found[1]), _MONTHS.index(named[1]) + 1 if named else 0, int(day[1]) if day else 0
    )


def best_date() -> pl.Expr:
    """The Date tag, or UTCDate where that says more, as it does beside ????.??.??."""
    date, utc_date = pl.col("date"), pl.col("utc_date")

    def digits(text: pl.Expr) -> pl.Expr:
        return text.str.count_matches("[0-9]").fill_null(0)

    is_vague = date.str.contains(r"\?|^\D*$|^0000").fill_null(True)
    says_more = (digits(utc_date) > digits(date)) | date.str.starts_with("0000")
    use_utc = utc_date.is_not_null() & is_vague & says_more.fill_null(True)
    return pl.when(use_utc).then(utc_date).otherwise(date).alias("date")


def time_of_day(text: pl.Expr) -> pl.Expr:
    """The seconds since midnight in a tag such as 21:40:07, or 9:40 PM PST."""
    parts = text.str.extract_groups(_TIME_OF_DAY).struct
    hour, minute, second = (parts[name].cast(pl.Int64) for name in ("hour", "minute", "second"))
    hour = (
        pl.when(text.str.contains(r"(?i)[0-9 ]p\.?m\b"))
        .then(hour % 12 + 12)
        .when(text.str.contains(r"(?i)[0-9 ]a\.?m\b"))
        .then(hour % 12)
        .otherwise(hour)
    )
    return 3600 * hour + 60 * minute + second.fill_null(0)


def ended_on_time(termination: str | None, players: Sequence[str]) -> bool | None:
    """Whether a Termination tag says that time ran out; None if it cannot be understood."""
    words = termination or ""
    for name in sorted(players, key=len, reverse=True):  # a player may be called Zeitnot
        words = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "", words, count=1)
    if re.search(_ON_TIME, words):
        return True
    return False if re.search(_OTHER_ENDINGS, words) else None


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
        return pl.coalesce(
            text.replace_strict(known, days, default=None)
            for text in (best_date(), pl.col("utc_date"))
        )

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
