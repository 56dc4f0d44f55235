"""From a portion of a file to its rows, with the labels as the file states them.

A parser for each text format cuts the portion into cells, and `_from_cells` reads those.
"""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic_core import from_json

from chessworth.board.position import PAWNS, Positions, from_frame, piece_count, white_to_move
from chessworth.labelled import binpack
from chessworth.labelled.fens import Clocks, parse_column, parse_moves
from chessworth.labelled.layouts import BLANK_OR_NOTE, EPD_OPERATION, GAME_RESULTS, Layout

LABELS = pl.Schema(
    {
        "line": pl.Int64(),
        "score": pl.Float64(),
        "mate": pl.Int32(),
        "result": pl.Float64(),
        "move": pl.UInt16(),
        "depth": pl.UInt16(),
    }
)
REJECTED = pl.Schema({"line": pl.Int64(), "reason": pl.String()})

_MISSING = ["", "*", "-", "?", "na", "n/a", "nan", "none", "null"]
_MATE = r"(?i)^(?:[-+]?[#m]|[#m][-+]|mate ?[-+]?)[0-9]{1,4}$"
_PLAIN_FEN = r"^[^ ]+ [wb] [-KQkq]+ (?:-|[a-h][36])(?: [0-9]+ [0-9]+\b)?"
_RESULT = r'\[[^\]]*\](?:\s+[-+]?[0-9.]+)?|"?(?:1-0|0-1|1/2-1/2)"?;?'
"""After a FEN. Some tuners' files have a score after the bracket."""
_OPERATIONS = rf"^[\s;]+(?:{EPD_OPERATION})"
_SECOND_FEN = r"(?:[1-8a-zA-Z]+/){7}"


@dataclass(frozen=True)
class Portion:
    """Whole lines, a block of a binpack, or the cells of some rows of a Parquet table."""

    line: int
    """The number of its first line or row, or of the block."""
    content: str | bytes | pl.DataFrame


@dataclass(frozen=True)
class Records:
    positions: Positions
    clocks: Clocks
    labels: pl.DataFrame
    """The columns of `LABELS`. A `move` of 0 is none."""
    rejected: pl.DataFrame

    def __len__(self) -> int:
        return len(self.positions)

    @classmethod
    def refusal(cls, line: int, reason: str) -> Self:
        positions, clocks = np.empty((0, 8), np.uint64), np.empty((0, 2), np.int32)
        return cls(positions, clocks, LABELS.to_frame(), _rejections([(line, reason)]))

    def head(self, count: int) -> "Records":
        if count >= len(self):
            return self
        rejected = self.rejected.filter(pl.col("line") < self.labels["line"][count])
        return Records(self.positions[:count], self.clocks[:count], self.labels[:count], rejected)

    def without(self, reason: pl.Expr) -> "Records":
        """Reject the rows for which `reason` is not null."""
        reasons = self.labels.select("line", reason=reason)
        keep = reasons["reason"].is_null().to_numpy()
        if keep.all():
            return self
        rejected = pl.concat([self.rejected, reasons.drop_nulls()]).sort("line")
        return Records(self.positions[keep], self.clocks[keep], self.labels.filter(keep), rejected)


def _rejections(rows: Iterable[tuple[int, str]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), REJECTED, orient="row")


def _labels(frame: pl.DataFrame) -> pl.DataFrame:
    """The columns of `LABELS`, with those that the frame lacks filled in."""
    absent = {name: pl.lit(None) for name in LABELS if name not in frame}
    typed = frame.with_columns(**absent).select(list(LABELS)).cast(LABELS, strict=False)
    return typed.with_columns(pl.col("move", "depth").fill_null(0))


def parse(layout: Layout, labelled: bool, portion: Portion) -> Records:
    """Unless `labelled`, only the positions are read."""
    if isinstance(portion.content, bytes):
        return _from_block(binpack.decode(portion.content), portion.line)
    if isinstance(portion.content, pl.DataFrame):
        return _from_cells(portion.content.with_row_index("line", portion.line), labelled)
    lines = (
        pl.select(text=pl.lit(portion.content, pl.String).str.split("\n").explode())
        .with_row_index("line")
        .select(pl.col("line").cast(pl.Int64) + portion.line, pl.col("text"))
        .filter(pl.col("line") >= layout.first_line)
        .filter(~pl.col("text").str.contains(BLANK_OR_NOTE))
    )
    if layout.delimiter:
        cells = _table_cells(lines, layout, '"' in portion.content)
    elif layout.format == "lichess-jsonl":
        cells = _lichess_cells(lines)
    elif layout.format == "plain":
        cells = _plain_cells(lines)
    else:
        cells = _epd_cells(lines, portion.content)
    return _from_cells(cells, labelled)


def _from_block(block: binpack.Block, number: int) -> Records:
    frame = pl.DataFrame(
        {"score": block.scores, "result": (block.results + 1) / 2, "move": block.moves}
    )
    damage = [] if block.is_whole else [(number, "The rest of the block is damaged, or Chess960.")]
    labels = _labels(frame.with_columns(line=number))
    return Records(block.positions, block.clocks, labels, _rejections(damage))


def from_games(games: pl.DataFrame, plies: pl.DataFrame, labelled: bool) -> Records:
    """From the PGN reader's frames. If `labelled`, only the positions that have an [%eval]."""
    positions = from_frame(plies)
    resets = np.ones(len(positions), np.bool_)
    resets[1:] = (np.diff(positions[:, PAWNS]) != 0) | (np.diff(piece_count(positions)) != 0)
    ply, row = plies["ply"].to_numpy().astype(np.int64), np.arange(len(positions))
    halfmoves = row - np.maximum.accumulate(np.where(resets | (ply == 0), row, 0))
    fullmoves = (ply + white_to_move(positions)) // 2 + 1
    clocks = np.stack([halfmoves, fullmoves], axis=1).astype(np.int32)

    result = pl.col("result").cast(pl.String).replace_strict(GAME_RESULTS, default=None)
    of_game = games.select("game", "line", result)
    frame = plies.join(of_game, on="game", how="left", maintain_order="left")
    labels = _labels(frame.with_columns(score=pl.col("eval").cast(pl.Float64).round(4)))
    keep = (labels["score"].is_not_null() | labels["mate"].is_not_null()).to_numpy() | (
        not labelled
    )
    return Records(positions[keep], clocks[keep], labels.filter(keep), _rejections([]))


def _table_cells(lines: pl.DataFrame, layout: Layout, has_quotes: bool) -> pl.DataFrame:
    """Each line is one row, so that a stray quote cannot swallow the lines after it."""
    text, delimiter = pl.col("text"), re.escape(layout.delimiter).replace("\\\t", r"\t")
    if has_quotes:
        cell = rf'(?:"(?:[^"]|"")*"|[^"{delimiter}]*)'
        is_sound = text.str.contains(rf"^{cell}(?:{delimiter}{cell})*$")
        text = pl.when(is_sound).then(text).otherwise(text.str.replace_all('"', "", literal=True))
    names = [str(place) for place in range(layout.width + 1)]
    body = lines.select(text.str.join("\n")).item()
    table = pl.read_csv(
        io.BytesIO(f"{layout.delimiter.join(names)}\n{body}".encode()),
        separator=layout.delimiter,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    is_long = pl.col(names[-1]).str.strip_chars() != ""
    cells = table.select(
        lines["line"],
        **{role: pl.col(str(place)).str.strip_chars() for role, place in layout.columns.items()},
        problem=pl.when(is_long).then(pl.lit("It has more cells than the first row.")),
    )
    return cells.filter(~pl.col("fen").is_in(["fen", "FEN", "Fen"]).fill_null(False))


def _epd_cells(lines: pl.DataFrame, content: str) -> pl.DataFrame:
    """A FEN a line, which EPD's operations or a result may follow."""
    text, rest = pl.col("text"), pl.col("rest")
    is_usual = rest.str.contains(rf"^\s*$|^[\s;]+(?:{_RESULT})$|{_OPERATIONS}")
    parts = (
        lines.with_columns(text.str.strip_chars(" \t,|"))
        .with_columns(rest=text.str.replace(_PLAIN_FEN, ""))
        .with_columns(is_usual=is_usual & ~rest.str.contains(_SECOND_FEN))
        .with_columns(fen=text.str.head(text.str.len_chars() - rest.str.len_chars()))
    )
    if not parts["is_usual"].all():  # `parse_fen` then gets all but a result
        whole = text.str.replace(rf"[\s;]+(?:{_RESULT})$", "")
        parts = parts.with_columns(fen=pl.when("is_usual").then("fen").otherwise(whole))

    unquoted = rest.str.replace_all(r'"[^"]*"', "") if '"' in content else rest
    parts = parts.with_columns(operations=unquoted)
    found: dict[str, list[pl.Expr]] = {}
    for role, name in _EPD_ROLES:
        if f"{name} " in content:  # each search of every line costs as much as reading its FEN
            operand = pl.col("operations").str.extract(rf"[ ;]{name} [^;]*", 0)
            found.setdefault(role, []).append(operand.str.slice(len(name) + 2).str.strip_chars())
    if "c9 " in content:
        found["result"] = [rest.str.extract(r'\bc9 +"?([^";]*)')]
    if "[" in content:
        bracket = r"\[([^\]]*)\](?:\s+([-+]?[0-9.]+))?$"
        found.setdefault("result", []).append(rest.str.extract(bracket, 1))
        found.setdefault("score", []).append(rest.str.extract(bracket, 2))
    elif "c9 " not in content:
        found["result"] = [rest.str.extract(r'^[\s;]+"?(1-0|0-1|1/2-1/2)"?;?$')]
    cells = parts.select("line", "fen", **{role: pl.coalesce(each) for role, each in found.items()})
    return _with_epd_clocks(cells) if found.keys() & {"hmvc", "fmvn"} else cells


_EPD_ROLES = (
    ("score", "ce"),
    ("mate", "dm"),
    ("move", "bm"),
    ("move", "sm"),
    ("move", "pv"),
    ("depth", "acd"),
    ("hmvc", "hmvc"),
    ("fmvn", "fmvn"),
)


def _with_epd_clocks(cells: pl.DataFrame) -> pl.DataFrame:
    clocks = (
        pl.col(name).fill_null(default) if name in cells else pl.lit(default)
        for name, default in (("hmvc", "0"), ("fmvn", "1"))
    )
    fen = pl.col("fen")
    lacks_clocks = fen.str.count_matches(" ", literal=True) == 3
    with_clocks = pl.concat_str(fen, *clocks, separator=" ")
    return cells.with_columns(fen=pl.when(lacks_clocks).then(with_clocks).otherwise(fen))


def _plain_cells(lines: pl.DataFrame) -> pl.DataFrame:
    """Stockfish's text: a line for each key and its value, and `e` after each position's."""
    key, value = pl.col("field_0"), pl.col("field_1").str.strip_chars()
    starts = (key == "fen") | (key.shift(1) == "e").fill_null(True)
    cells = (
        lines.select("line", pl.col("text").str.strip_chars().str.splitn(" ", 2).struct.unnest())
        .group_by(record=starts.cum_sum(), maintain_order=True)
        .agg(
            pl.col("line").first(),
            *(value.filter(key == k).first().alias(k) for k in ("fen", "move", "score", "result")),
        )
    )
    return cells.with_columns(pl.col("result").replace({"-1": "0", "0": "0.5"}))


def _lichess_row(text: str) -> tuple[Any, ...]:
    """The first line of the deepest evaluation. The JSON parser refuses 200 levels of nesting."""
    try:
        record = from_json(text)
    except ValueError as error:
        reason = re.sub(r" at line \d+", " at", str(error))
        reason = reason.replace("recursion limit exceeded", "it is nested more than 200 deep")
        return None, None, None, None, None, f"It is no JSON: {reason}."
    try:
        deepest = max(record["evals"], key=lambda evaluation: evaluation["depth"])
        best = deepest["pvs"][0]
        cells = record["fen"], best.get("cp"), best.get("mate"), best.get("line"), deepest["depth"]
    except (LookupError, TypeError, ValueError, AttributeError):
        return None, None, None, None, None, "It lacks `fen`, or `evals` with `depth` and `pvs`."
    return *(None if cell is None else str(cell) for cell in cells), None


def _lichess_cells(lines: pl.DataFrame) -> pl.DataFrame:
    schema = dict.fromkeys(("fen", "score", "mate", "move", "depth", "problem"), pl.String)
    cells = pl.DataFrame(list(map(_lichess_row, lines["text"])), schema, orient="row")
    return cells.with_columns(lines["line"])


def _without_thousands(texts: pl.Series) -> pl.Series:
    """Among whole numbers, `1.074` and `1,074` are a thousand and more."""
    marked = texts.filter(texts.str.contains("[0-9][., \u00a0\u202f][0-9]"))
    is_minority = 0 < 2 * len(marked) < texts.count()
    if is_minority and marked.str.contains(r"^[-+−]?[1-9][0-9]?[.,\s][0-9]{3}$").all():
        return texts.str.replace(r"[.,\s]", "")
    return texts


def _numbers(texts: pl.Series) -> pl.Series:
    """Null where a cell is no finite number, as spreadsheets write them."""
    if texts.name == "score":
        texts = _without_thousands(texts)
    values = texts.cast(pl.Float64, strict=False)
    odd = (values.is_null() & texts.is_not_null()).arg_true()
    if len(odd):
        spelled = texts.gather(odd).str.strip_chars(" '").str.replace("[−–]", "-")
        values.scatter(odd, spelled.str.replace(",", ".").cast(pl.Float64, strict=False))
    return values.set(~values.is_finite().fill_null(True), None)


def _label_columns(cells: pl.DataFrame) -> pl.DataFrame:
    """The labels as numbers, and in `problem` the first cell that is none."""
    roles = [role for role in ("score", "mate", "result", "depth") if role in cells]
    labels = _labels(cells.select("line", *(_numbers(cells[role]) for role in roles)))
    labels = labels.with_columns(problem=cells.get_column("problem", default=None))
    for role in ("score", "mate", "result"):
        if role not in cells or labels[role].null_count() == cells[role].null_count():
            continue
        odd = (labels[role].is_null() & cells[role].is_not_null()).arg_true()
        texts = cells[role].gather(odd).str.strip_chars().str.replace("[−–]", "-")
        is_read = texts.str.to_lowercase().is_in(_MISSING)
        if role == "result":
            target, values = role, texts.replace_strict(GAME_RESULTS, default=None)
        else:
            mates = texts.set(~texts.str.contains(_MATE), None).str.replace_all(r"[^-0-9]", "")
            target, values = "mate", mates.cast(pl.Int32)
        known = values.is_not_null()
        bad = ~(is_read | known)
        reasons = f"The {role} '" + texts.filter(bad).str.head(30) + "' cannot be read."
        labels = labels.with_columns(
            labels[target].scatter(odd.filter(known), values.filter(known).cast(LABELS[target])),
            labels["problem"].cast(pl.String).scatter(odd.filter(bad), reasons),
        )
    is_bare = pl.all_horizontal(pl.col("score", "mate", "result").is_null())
    bare = pl.when(is_bare).then(pl.lit("It has no score and no result."))
    return labels.with_columns(problem=pl.coalesce("problem", bare))


def _from_cells(cells: pl.DataFrame, labelled: bool) -> Records:
    """`cells` has `line` and `fen`, and any labels, as text; and any `problem` found so far."""
    positions, clocks, bad_fens = parse_column(cells["fen"])
    labels = _label_columns(cells) if labelled else _labels(cells.select("line"))
    problems = labels.get_column("problem", default=pl.Series([None] * cells.height))
    problems = problems.cast(pl.String)
    if bad_fens:
        reasons = pl.Series(list(bad_fens.values()))
        if "problem" in cells:
            reasons = cells["problem"].gather(list(bad_fens)).fill_null(reasons)
        problems.scatter(list(bad_fens), reasons)
    records = Records(positions, clocks, labels.select(list(LABELS)), _rejections([]))
    records = records.without(pl.lit(problems))
    if not labelled or "move" not in cells:
        return records
    moves = parse_moves(cells["move"].filter(problems.is_null()), records.positions)
    return replace(records, labels=records.labels.with_columns(move=moves))
