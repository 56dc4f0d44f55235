"""Date tags as programs write them."""

import functools
import re

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR_FIRST = re.compile(
    r"(?:((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)|(\d{4})(?:[-./](\d\d?)(?:[-./](\d\d?))?)?(?!\d))",
    re.ASCII,
)
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?) ?([-./]) ?(\d\d?) ?\2 ?(\d{4})(?!\d)", re.ASCII)
_YEAR = re.compile(r"(?<![\d+:])([12]\d{3})(?![\d:])", re.ASCII)
_MONTH_NAME = re.compile(rf"\b({'|'.join(_MONTHS)})")
_DAY = re.compile(r"(?<![\d:+])(\d\d?)(?![\d:]| ?[ap]m)", re.ASCII)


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
