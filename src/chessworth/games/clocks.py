"""Clock times and time controls, in seconds."""

import polars as pl

CLOCK = r"\[%(?:clk|clock)\s+([0-9]{1,4}(?::[0-9]{1,2}){1,2}(?:\.[0-9]{1,6})?)\s*\]"

SPEEDS = {"bullet": 180, "blitz": 480, "rapid": 1500, "classical": 86_400}
"""Each ends below this many seconds for the base time plus 40 increments, as on Lichess."""

_CONTROL = (
    r"""(?i)^(?:g/?(?<sudden>)|[0-9]+/)?(?<base>[0-9.]+) ?(?<unit>m(?:in\w*\.?)?|['’′])?"""
    r"""(?: ?[+|] ?(?<increment>[0-9.]+) ?(?:s(?:ec\w*\.?)?|\\?"|''|[”″])?(?:/move)?)?(?::|$)"""
)


def seconds(clock: pl.Expr) -> pl.Expr:
    """What stood in [%clk ...]: hours, minutes and seconds, or the last two."""
    numbers = pl.Struct(dict.fromkeys(("field_0", "field_1", "field_2"), pl.Float32))
    first, second, third = (pl.field(field.name) for field in numbers.fields)
    total = pl.coalesce(3600 * first + 60 * second + third, 60 * first + second)
    parts = clock.str.split_exact(":", 2).cast(numbers)
    return parts.struct.with_fields(total=total).struct.field("total")


def with_times(games: pl.DataFrame) -> pl.DataFrame:
    """Add `base_time` and `increment` from `time_control` and `first_clock`; null if unknown.

    The standard counts in seconds. Broadcasts write 90+30 for ninety minutes, as their clocks show.
    """
    parts = pl.col("parts").struct
    base, increment = (parts[name].cast(pl.Float32, strict=False) for name in ("base", "increment"))
    shown = seconds(pl.col("first_clock")) - increment.fill_null(0)
    in_minutes = parts["unit"].is_not_null() | parts["sudden"].is_not_null() | (shown > 8 * base)
    return (
        games.with_columns(parts=pl.col("time_control").str.extract_groups(_CONTROL))
        .with_columns(
            base_time=pl.when(in_minutes).then(60 * base).otherwise(base),
            increment=pl.when(base.is_not_null()).then(increment.fill_null(0)),
        )
        .drop("parts")
    )


def speed() -> pl.Expr:
    """For games `with_times`: a name in SPEEDS, "correspondence", or null if it cannot be told."""
    total = pl.col("base_time") + 40 * pl.col("increment")
    postal = (pl.col("time_control") == "-") | (total >= max(SPEEDS.values()))
    return pl.coalesce(
        pl.when(postal).then(pl.lit("correspondence")),
        *(pl.when(total < end).then(pl.lit(name)) for name, end in SPEEDS.items()),
    )
