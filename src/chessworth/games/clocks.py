"""Time controls and clock times in seconds, read from a game's tag and its own clocks together.

The standard writes a TimeControl in seconds, and a clock as h:mm:ss. Boards, broadcasts and older
sites write minutes in the one and leave a part out of the other, so each must vouch for the other.
"""

import polars as pl

_TIME = r"[0-9]{1,4}(?::[0-9]{1,2}){1,2}(?:\.[0-9]{1,6})?"
CLOCK = rf"\[%(?:clk|clock)\s+({_TIME})\s*\]"
"""The time left after a move."""
MOVE_TIME = rf"\[%emt\s+({_TIME}|[0-9]{{1,5}}(?:\.[0-9]{{1,6}})?)\s*\]"
"""The time that a move took."""
SAMPLE_PLIES = 40
"""The move times that are held against the tag. They all fall in its first period."""

DAY = 86_400
SPEEDS = {"bullet": 180, "blitz": 480, "rapid": 1500, "classical": DAY}
"""Each ends below this many seconds for the base time plus 40 increments, as on Lichess."""

_CONTROL = r"""(?ix) ^
    (?: (?<sudden> (?:game(?:\ in)?|g|sd) [/\ ]? ) | (?<left> [0-9]+ ) (?: / | \ in\ ) )?
    (?<right> [0-9]:[0-9]{2}:[0-9]{2} | [0-9.]+ ) \ ?
    (?<unit> days? | h(?:ours?|rs?)? | m(?:in\w*)? | s(?:ec\w*)? | ['’′] )? \.?
    (?: \ per\ move | /move )?
    (?:
        [,;]? \ ? (?<link> [+|] | inc ) \ ? (?<increment> [0-9.]+ ) \ ?
        (?: s(?:ec\w*)?\.? | \\?" | '' | [”″] )? (?: /move )?
    )?
    (?: [:,;] | \ ?[(d] | $ )
"""
_UNITS = {"d": DAY, "h": 3600, "m": 60, "'": 60, "’": 60, "′": 60, "s": 1}
_SITES = r"(?i)lichess\.org|chess\.com"
_MAX_MINUTES = 150
"""A larger number is seconds, unless the clocks say otherwise."""
_FAR = 8
"""A first clock this many times above or below the base time is in another unit."""


def seconds(text: pl.Expr) -> pl.Expr:
    """A time written as h:mm:ss, m:ss or seconds alone."""
    numbers = pl.Struct(dict.fromkeys(("field_0", "field_1", "field_2"), pl.Float32))
    first, second, third = (pl.field(field.name) for field in numbers.fields)
    total = pl.coalesce(3600 * first + 60 * second + third, 60 * first + second, first)
    parts = text.str.split_exact(":", 2).cast(numbers, strict=False)
    return parts.struct.with_fields(total=total).struct.field("total")


def _may_be_hours(text: pl.Expr) -> pl.Expr:
    """Whether a clock such as 1:29 could be hours and minutes as well as minutes and seconds."""
    return text.str.contains(r"^0?[0-3]:[0-9]{1,2}$").fill_null(False)


def _with_written_control(games: pl.DataFrame) -> pl.DataFrame:
    """Add the tag's first period: `amount` of time in `unit` seconds, for `period` moves."""
    parts = pl.col("parts").struct
    left, right = parts["left"].cast(pl.Float32), seconds(parts["right"])
    time_first = ((left > 60) & (right <= 60) & parts["unit"].is_null()).fill_null(False)
    letter = parts["unit"].str.head(1).str.to_lowercase()
    controls = (
        games.select(pl.col("time_control").unique())
        .with_columns(parts=pl.col("time_control").str.extract_groups(_CONTROL))
        .select(
            "time_control",
            amount=pl.when(time_first).then(left).otherwise(right),
            period=pl.when(time_first).then(right).otherwise(left),
            unit=pl.coalesce(
                letter.replace_strict(_UNITS, default=None, return_dtype=pl.Int32),
                pl.when(parts["right"].str.contains(":")).then(1),
                pl.when(parts["sudden"].is_not_null()).then(60),
            ),
            increment=pl.when(right.is_not_null()).then(
                parts["increment"].cast(pl.Float32, strict=False).fill_null(0)
            ),
            has_bar=parts["link"].eq_missing("|"),
        )
    )
    return games.join(controls, "time_control", "left", maintain_order="left")


def with_times(games: pl.DataFrame) -> pl.DataFrame:
    """Add `base_time` and `increment`, the moves of the first `period`, and `unit_is_sure`.

    They are read from `time_control`, `site`, `first_clock` and `first_move_times`, and are null
    where the tag cannot be read.
    """
    amount, increment = pl.col("amount"), pl.col("increment")
    first = pl.col("first_clock")
    move_times = pl.col("first_move_times").list
    spent = move_times.eval(seconds(pl.element())).list.sum() / 2
    allowed = amount + increment * move_times.len() / 2

    # No one plays 90 seconds with 30 more a move, except on the sites, which keep to the standard.
    on_site = pl.col("site").str.contains(_SITES).fill_null(False)
    large_increment = (increment >= 2) & (amount <= 5 * increment) & ~on_site
    shows_minutes = pl.any_horizontal(
        seconds(first) - increment > _FAR * amount,
        (spent > 1.2 * allowed + 5) & (amount <= 2 * _MAX_MINUTES),
    )
    unit = pl.coalesce(
        "unit",
        pl.when(shows_minutes).then(60),
        pl.when(first.is_not_null() & ~_may_be_hours(first)).then(1),
        pl.when(amount > _MAX_MINUTES).then(1),
        pl.when(pl.col("has_bar") | large_increment).then(60),
        pl.when(on_site).then(1),
    )
    return (
        _with_written_control(games)
        .with_columns(unit=unit)
        .with_columns(
            base_time=(amount * pl.col("unit").fill_null(1)).cast(pl.Float32),
            unit_is_sure=pl.col("unit").is_not_null(),
        )
        .drop("amount", "unit", "has_bar")
    )


def speed() -> pl.Expr:
    """For games `with_times`: a name in SPEEDS, "correspondence", or null if it cannot be told."""
    total = pl.col("base_time") + 40 * pl.col("increment")
    postal = (pl.col("time_control") == "-") | (total >= DAY)
    return pl.coalesce(
        pl.when(postal).then(pl.lit("correspondence")),
        *(pl.when(total < end).then(pl.lit(name)) for name, end in SPEEDS.items()),
    )


def site_speeds(controls: list[str]) -> list[str | None]:
    """The `speed` of each of a site's TimeControl tags."""
    games = pl.DataFrame({"time_control": controls}, {"time_control": pl.String}).with_columns(
        site=pl.lit("chess.com"),
        first_clock=pl.lit(None, pl.String),
        first_move_times=pl.lit(None, pl.List(pl.String)),
    )
    return with_times(games).select(speed()).to_series().to_list()


def _notes(games: pl.DataFrame, column: str) -> pl.DataFrame:
    """One row for each move that has such a note. Of two on one move, the first counts."""
    is_new = (pl.col("ply").diff() != 0) | (pl.col("index").diff() != 0)
    return (
        games.select("index", ply="note_plies", text=column)
        .explode("ply", "text")
        .drop_nulls("text")
        .filter(is_new.fill_null(True))
        .select("index", "ply", time=seconds(pl.col("text")))
    )


def _written_clocks(games: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """From [%clk]: the clocks, and the games whose clocks cannot be told from their tag."""
    clocks = _notes(games, "clocks")
    summary = clocks.group_by("index").agg(
        first_ply=pl.col("ply").first(),
        earliest=pl.col("time").head(2).max(),
        largest=pl.col("time").max(),
    )
    base = pl.col("base_time")
    from_start = (pl.col("first_ply") <= 2) & pl.col("fen").is_null()
    too_low = (pl.col("earliest") < base / _FAR).fill_null(False)
    two_ways = _may_be_hours(pl.col("first_clock"))
    in_hours = two_ways & too_low & from_start & (60 * pl.col("largest") <= 2 * base)
    doubtful = pl.when(two_ways).then(too_low | ~pl.col("unit_is_sure").fill_null(False))
    readings = games.join(summary, "index").select(
        "index",
        scale=pl.when(in_hours).then(60).otherwise(1).cast(pl.Float32),
        unclear=~in_hours & doubtful.otherwise(too_low & from_start),
    )
    clocks = clocks.join(readings.filter(~pl.col("unclear")), "index", maintain_order="left")
    unclear = readings.filter("unclear")["index"]
    return clocks.select("index", "ply", clock=pl.col("time") * pl.col("scale")), unclear


def _counted_clocks(games: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """As `_written_clocks`, by taking each [%emt] from the time that the tag allows."""
    side = "index", pl.col("ply") % 2
    move = (pl.col("ply") + 1) // 2
    spent = pl.col("time").cum_sum().over(side)
    # Boards often leave out the first move's time. With more missing, the sum means little.
    complete = pl.len().over("index") >= pl.col("ply").max().over("index") - 2
    clocks = (
        _notes(games, "move_times")
        .join(games.drop_nulls("base_time"), "index", maintain_order="left")
        .filter(pl.col("ply") > 0)
        .with_columns(clock=pl.col("base_time") + pl.col("increment") * move - spent, full=complete)
        .filter((move < pl.col("period")).fill_null(True))
    )
    unclear = clocks.filter(~pl.col("full") | (pl.col("clock") < -1))["index"].unique()
    clocks = clocks.filter(~pl.col("index").is_in(unclear.implode()))
    return clocks.select("index", "ply", pl.col("clock").clip(0).cast(pl.Float32)), unclear


def read_clocks(games: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The `clock` after each `ply` of the games `with_times`, by their `index`; and a mark for
    each game whose clocks are left out because they are ambiguous or contradict its tag.

    A game with a time for each move has no clocks here. In its daily games Chess.com writes a
    tenth of the time spent where the time left should be.
    """
    by_move = (speed() == "correspondence") | (pl.col("period") == 1)
    timed = games.with_row_index().filter(~by_move.fill_null(False))
    has_clocks = pl.col("first_clock").is_not_null()
    has_move_times = pl.col("first_move_times").list.len() > 0
    control = "index", "base_time", "increment", "period", "note_plies", "move_times"
    written, unclear = _written_clocks(timed.filter(has_clocks))
    counted, uncounted = _counted_clocks(timed.filter(~has_clocks, has_move_times).select(control))
    indices = pl.int_range(games.height, dtype=pl.UInt32, eager=True)
    left_out = indices.is_in(pl.concat([unclear, uncounted]).implode())
    return pl.concat([written, counted]), left_out
