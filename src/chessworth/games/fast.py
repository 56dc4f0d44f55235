"""The fast PGN reader: Rust replays the games that regular expressions prove to be plain.

Left to itself the Rust reader skips words it does not know, stops at a blank line and ignores
Variant tags. So it is shown nothing but the main line of games in the standard's own spelling.
"""

import numpy as np
import polars as pl
import pyarrow as pa
from rust_pgn_reader_python_binding import parse_games

from chessworth.compute.executors import core_count
from chessworth.games.clocks import CLOCK, MOVE_TIME, SAMPLE_PLIES
from chessworth.games.passages import EVAL, MAX_COMMENT, MAX_PLIES
from chessworth.games.strict import DECIDED

TAGS = {
    "white": "White",
    "black": "Black",
    "white_elo": "WhiteElo",
    "black_elo": "BlackElo",
    "date": "Date",
    "utc_date": "UTCDate",
    "utc_time": "UTCTime",
    "local_time": "Time",
    "end_time": "EndTime",
    "event": "Event",
    "time_control": "TimeControl",
    "site": "Site",
    "link": "Link",
    "game_url": "GameURL",
    "termination": "Termination",
    "eco": "ECO",
    "opening": "Opening",
}
"""The tags that are read, by column."""

_HEAD = r'^(?:\[[A-Za-z0-9_]+ "[^"\n]*"\] *\n)*'
_COMMENT = r"\{[^{}]*\}"
_SAN = r"(?:[NBRQK][a-h]?[1-8]?x?[a-h][1-8]|(?:[a-h]x)?[a-h][1-8](?:=[NBRQ])?|O-O(?:-O)?)[+#]?"
_MAIN_LINE = rf"^(?: |[1-9][0-9]*\.+|{_SAN}[!?]{{0,2}} |\$[0-9]{{1,3}} )*(?:1-0|0-1|1/2-1/2|\*) *$"
_CLOCKED = (
    rf"^(?:[ \n0-9.]*{_SAN}[!?]* "
    r"\{ ?\[%clk [0-9]{1,4}:[0-9]{2}:[0-9]{2}(?:\.[0-9])?\] ?\})+[^a-zA-Z{]*$"
)
_SPECIAL = r"(?i)\[(?:fen|setup|rules) "


def _tag(name: str) -> pl.Expr:
    # Of a repeated tag the last counts, as in the strict reader.
    found = pl.col("head").str.extract_all(rf'(?i-u:\[{name}) "[^"]*').list.last()
    return (
        found.str.slice(len(name) + 3).str.replace_all("\\\\", "\\", literal=True).str.strip_chars()
    )


def plain_games(texts: list[str]) -> pl.DataFrame:
    """The passages that are one plain game: `passage` (its index), TAGS, `result` and its text."""
    text, head, line = pl.col("text"), pl.col("head"), pl.col("main_line")
    ending = line.str.strip_chars_end().str.tail(3).replace({"1/2": "1/2-1/2"})
    variants = head.str.count_matches(r"(?i-u)\[variant ")
    return (
        pl.DataFrame({"text": texts}, {"text": pl.String})
        .with_row_index("passage")
        .filter(text.str.len_bytes() < MAX_COMMENT)
        .with_columns(body=text.str.replace(_HEAD, ""))
        .with_columns(
            head=text.str.strip_suffix(pl.col("body")),
            main_line=pl.col("body")
            .str.replace_all(_COMMENT, " ")
            .str.replace_all("\n", " ", literal=True),
        )
        .filter(
            line.str.contains(_MAIN_LINE),
            ~head.str.contains(_SPECIAL),
            variants == head.str.count_matches('[Variant "Standard"]', literal=True),
            head.str.count_matches(r"(?i-u)\[(?:event|white) ") <= 2,
        )
        .with_columns(
            **{column: _tag(name) for column, name in TAGS.items()},
            tagged=_tag("Result"),
            first_clock=pl.col("body").str.extract(CLOCK),
            first_move_times=pl.col("body")
            .str.extract_all(MOVE_TIME)
            .list.head(SAMPLE_PLIES)
            .list.eval(pl.element().str.extract(MOVE_TIME)),
            result=pl.when(ending.is_in(DECIDED)).then(ending).otherwise(pl.lit("*")),
        )
        .filter(pl.col("tagged").is_null() | (pl.col("tagged") == pl.col("result")))
        .select("passage", *TAGS, "first_clock", "first_move_times", "result", "body", "main_line")
    )


def _notes(games: pl.DataFrame) -> pl.DataFrame:
    """Per passage, the texts of any [%eval], [%clk] and [%emt], and the plies that they follow."""
    word = pl.col("word")
    moves = (~word.str.starts_with("{")).cum_sum()
    return (
        games.lazy()
        .filter(pl.col("body").str.contains("[%", literal=True))
        .select(
            "passage",
            before=pl.col("moves").list.len().cum_sum() - pl.col("moves").list.len(),
            word=pl.col("body").str.extract_all(f"{_COMMENT}|{_SAN}"),
        )
        .explode("word")
        .with_columns(note_plies=(moves - pl.col("before")).cast(pl.UInt16))
        .filter(word.str.starts_with("{"))
        .with_columns(
            evals=word.str.extract(EVAL),
            clocks=word.str.extract(CLOCK),
            move_times=word.str.extract(MOVE_TIME),
        )
        .group_by("passage")
        .agg("note_plies", "evals", "clocks", "move_times")
        .collect()
    )


def _with_notes(games: pl.DataFrame) -> pl.DataFrame:
    """Most games on the sites have a clock after each move and no more, which is quicker read."""
    body, plies = pl.col("body"), pl.col("moves").list.len()
    regular = (
        games.filter(pl.col("first_clock").is_not_null())
        .filter(body.str.contains(_CLOCKED))
        .select(
            "passage",
            note_plies=pl.int_ranges(1, plies + 1, dtype=pl.UInt16),
            evals=pl.lit(None, pl.String).repeat_by(plies),
            clocks=body.str.extract_all(r"[0-9]+:[0-9:.]+"),
            move_times=pl.lit(None, pl.String).repeat_by(plies),
        )
    )
    notes = pl.concat(
        [regular, _notes(games.join(regular, "passage", "anti", maintain_order="left"))]
    )
    return games.join(notes, "passage", "left", maintain_order="left")


def replayed(games: pl.DataFrame) -> pl.DataFrame:
    """The `plain_games` that are legal to their end, with `moves` and their `_notes`."""
    moves = [pl.Series(dtype=pl.List(pl.UInt16))]
    whole = [np.zeros(0, np.bool_)]
    if games.height:
        lines = pa.chunked_array([games["main_line"].to_arrow().cast(pa.string())])
        for chunk in parse_games(lines, num_threads=core_count()).chunks:
            origins, targets = chunk.from_squares, chunk.to_squares.astype(np.uint16)
            promotions = np.maximum(chunk.promotions - 1, 0).astype(np.uint16)
            codes = origins | targets << 6 | promotions << 12
            offsets = chunk.move_offsets.astype(np.int64)
            moves.append(pl.Series(pa.LargeListArray.from_arrays(offsets, codes)))
            whole.append(chunk.valid & np.array([end is not None for end in chunk.outcome], bool))
    plies = pl.col("moves").list.len()
    last_number = (
        pl.col("main_line").str.strip_chars_end().str.tail(48).str.extract(r"([0-9]+)\.+[^.]*$")
    )
    games = games.with_columns(moves=pl.concat(moves)).filter(
        pl.Series(np.concatenate(whole)),
        plies <= MAX_PLIES,
        last_number.cast(pl.Int64, strict=False) == (plies + 1) // 2,
    )
    return _with_notes(games).drop("body", "main_line")
