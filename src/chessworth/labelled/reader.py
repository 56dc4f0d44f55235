"""Read a file of positions in any format, as a stream: cut in portions, parsed on the executor."""

import functools
import io
import itertools
import re
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import ValidationError, field_validator

from chessworth.board.position import Positions
from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import stream_shards
from chessworth.compute.progress import progress, warn
from chessworth.compute.settings import Settings
from chessworth.games.text import MAX_LINE, NotTextError, Text, TruncatedError, open_bytes
from chessworth.labelled import binpack
from chessworth.labelled.fens import fen_column, move_column
from chessworth.labelled.layouts import (
    BINPACK,
    FIRST_ROWS,
    PGN,
    Layout,
    View,
    table_layout,
    text_layout,
)
from chessworth.labelled.records import Portion, Records, from_games, parse
from chessworth.labelled.scale import (
    Evidence,
    LabelScale,
    Unit,
    settle,
    with_stockfish_unit,
    without_marks,
)

HEAD_SIZE, PORTION_SIZE = 2**17, 2**22
"""Characters of text from which the layout is found, and that one task parses."""
PARQUET_ROWS = 2**16
SAMPLE_ROWS = 30_000
"""The first rows, from which the view and the unit are settled."""
HOPELESS = 1000
"""A file is refused when it starts with so many bad rows and no good one."""
LISTED = 5
"""Bad rows in a warning."""

_LABEL_TYPE = re.compile(
    r"(?:large_)?string|dictionary<values=\w*string|u?int|float|double|decimal"
)
"""The Arrow types of the columns that may hold FENs or labels."""
_DAMAGE = (OSError, UnicodeError, KeyError)


class LabelSettings(Settings):
    view: View | None = None
    """`white` or `mover`: whose side the scores are from, where the files leave it open."""
    unit: Unit | None = None
    """`pawns`, `cp`, or the number of units in a pawn, where the files leave it open."""

    @field_validator("unit", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, check: Callable[[Any], Any]) -> Any:
        try:
            return check(value)
        except ValidationError:
            raise ValueError("must be pawns, cp, or the number of units in a pawn") from None


@dataclass(frozen=True)
class LabelledFile:
    layout: Layout
    scale: LabelScale
    parts: Iterator[Records]
    """In order. Each `score` is White's and in pawns, and `mate` and `result` are White's too."""


def _bounded_lines(texts: Iterable[str], name: str) -> Iterator[str]:
    """The same texts, which are short, until a line that spans several passes the limit."""
    length = 0
    for text in texts:
        first_end = text.find("\n")
        length += len(text) if first_end < 0 else first_end
        if length > MAX_LINE:
            raise ChessworthError(
                f"{name} has a line of more than {MAX_LINE:,} characters. Give one position a line."
            )
        if first_end >= 0:
            length = len(text) - text.rfind("\n") - 1
        yield text


def _whole_rows(text: str) -> tuple[str, str]:
    """Cut text after its last whole line, or its last whole record of Stockfish's `.plain`."""
    rows, ending, rest = text.rpartition("\ne\n" if "\ne\n" in text else "\n")
    return rows + ending, rest


def _text_portions(texts: Iterable[str]) -> Iterator[Portion]:
    """The first is short, so that a wrong file costs little."""
    line, size, wanted = 1, 0, HEAD_SIZE
    waiting: list[str] = []
    try:
        for text in texts:
            waiting.append(text)
            size += len(text)
            if size >= wanted and "\n" in text:
                rows, rest = _whole_rows("".join(waiting))
                yield Portion(line, rows)
                line += rows.count("\n")
                waiting, size, wanted = [rest], len(rest), PORTION_SIZE
    except TruncatedError:
        if rows := _whole_rows("".join(waiting))[0]:
            yield Portion(line, rows)
        raise
    yield Portion(line, "".join(waiting))


def _open_text(
    file: io.BufferedReader, name: str, labelled: bool
) -> tuple[Layout, Iterator[Portion]]:
    portions = _text_portions(_bounded_lines(Text(file, name), name))
    try:
        head = next(portions)
    except NotTextError as error:
        raise ChessworthError(f"{error} Of binary files, Parquet and binpack are read.") from None
    return text_layout(str(head.content), name, labelled), itertools.chain([head], portions)


def _open_parquet(path: Path, name: str, labelled: bool) -> tuple[Layout, Iterator[Portion]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, pl.exceptions.PolarsError, *_DAMAGE) as error:
            raise ChessworthError(
                f"{name} is damaged Parquet ({str(error)[:100]!r}). Download or copy it again."
            ) from None

    def texts(columns: list[str], rows: int) -> Iterator[pl.DataFrame]:
        with explained():
            for batch in table.iter_batches(rows, columns=columns, use_threads=False):
                batch.validate(full=True)  # Polars trusts that text is UTF-8
                frame = pl.DataFrame([pl.Series(name, batch[name]) for name in columns])
                yield frame.cast(pl.String)

    with explained():
        table = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        names = [each.name for each in table.schema_arrow if _LABEL_TYPE.match(str(each.type))]
    head = next(texts(names, FIRST_ROWS), pl.DataFrame()).fill_null("")
    layout = replace(table_layout(head.columns, head.rows(), name, labelled), format="parquet")
    roles = {names[place]: role for role, place in layout.columns.items()}
    frames = enumerate(texts(list(roles), PARQUET_ROWS))
    return layout, (Portion(1 + n * PARQUET_ROWS, frame.rename(roles)) for n, frame in frames)


def _game_records(path: Path, labelled: bool) -> Generator[Records, None, None]:
    from chessworth.games.reading import Reading
    from chessworth.games.settings import GameFilter

    reading = Reading([path], GameFilter(), keep_duplicates=True)
    with closing(reading.blocks()) as blocks:
        for games, plies in blocks:
            yield from_games(games, plies, labelled)
    for _, line, reason in reading.rejected.iter_rows():
        yield Records.refusal(line, f"The game is rejected: {reason}.")


def _parsed(
    layout: Layout, portions: Iterator[Portion], labelled: bool
) -> Generator[Records, None, None]:
    """A file that is cut short keeps the rows before the cut."""
    cut_after: list[int] = []

    def until_cut() -> Iterator[Portion]:
        portion = Portion(1, "")
        try:
            for portion in portions:
                yield portion
        except TruncatedError:
            lines = portion.content.count("\n") if isinstance(portion.content, str) else 0
            cut_after.append(portion.line + lines)

    ahead = 4 if layout is BINPACK else 16  # a block holds 400,000 rows, and other portions 60,000
    yield from stream_shards(functools.partial(parse, layout, labelled), until_cut(), ahead)
    for line in cut_after:
        yield Records.refusal(line, "The file is cut short here. Download or copy it again.")


@contextmanager
def _open(
    path: Path, labelled: bool, advance: Callable[[int], None]
) -> Iterator[tuple[Layout, Iterator[Records]]]:
    """The layout, and the rows with their labels as stated. `advance` is told of rows read."""
    name = str(path)
    with ExitStack() as stack:
        file = stack.enter_context(open_bytes(path))
        if file.peek().startswith(binpack.MAGIC):
            layout = BINPACK
            blocks = enumerate(binpack.read_blocks(file, name), 1)
            portions: Iterator[Portion] = itertools.starmap(Portion, blocks)
        elif file.peek().startswith(b"PAR1"):
            layout, portions = _open_parquet(_seekable(path, file, stack), name, labelled)
        else:
            layout, portions = _open_text(file, name, labelled)
        parts = (
            _game_records(path, labelled) if layout is PGN else _parsed(layout, portions, labelled)
        )
        stack.enter_context(closing(parts))

        def counted() -> Iterator[Records]:
            for part in parts:
                advance(len(part))
                yield part

        yield layout, counted()


def _seekable(path: Path, file: io.BufferedReader, stack: ExitStack) -> Path:
    """Parquet is read from its end, so a compressed one or a pipe is first copied."""
    if path.is_file():
        with path.open("rb") as stored:
            if stored.read(4) == b"PAR1":
                return path
    copy = stack.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    copy.flush()
    return Path(copy.name)


def _first_parts(parts: Iterator[Records]) -> tuple[list[Records], bool]:
    """The parts that hold the sample, and whether they are all."""
    sample, good, bad = [], 0, 0
    for part in parts:
        sample.append(part)
        good, bad = good + len(part), bad + part.rejected.height
        if good + bad >= SAMPLE_ROWS or (bad >= HOPELESS and not good):
            return sample, False
    return sample, True


def place(path: Path, layout: Layout, line: int) -> str:
    kind = {"binpack": "block", "parquet": "row"}.get(layout.format, "line")
    return f"{path}, {kind} {line}"


def _no_rows(path: Path, layout: Layout, sample: list[Records]) -> ChessworthError:
    first = next((part.rejected.row(0) for part in sample if part.rejected.height), None)
    if first is None and layout is PGN:
        guess = "It seems to be PGN with no [%eval] comments, which `chessworth ingest` reads."
    elif first is None:
        guess = f"It seems to be {layout.format} with no rows."
    elif "no score" in first[1]:
        guess = (
            "It seems to be positions with no scores or results, which `chessworth evaluate "
            "--fens` takes. In a table, head their column `score` or `result`."
        )
    else:
        guess = f"It seems to be {layout.format}. {place(path, layout, first[0])}: {first[1]}"
    return ChessworthError(f"{path} has no usable row. {guess}")


@contextmanager
def open_labelled(path: Path, settings: LabelSettings) -> Iterator[LabelledFile]:
    """Settle a file's format, view and unit from its first rows, and then stream all its rows."""
    with (
        progress(f"Reading positions of {path.name}", None) as advance,
        _open(path, True, advance) as (layout, parts),
    ):
        first, is_whole_file = _first_parts(parts)
        if not any(map(len, first)):
            raise _no_rows(path, layout, first)
        layout = with_stockfish_unit(layout, first)
        sample = [without_marks(part.head(SAMPLE_ROWS), layout) for part in first]
        evidence = Evidence(sample, is_whole_file)
        scale = settle(str(path), layout, evidence, settings.view, settings.unit)
        parts = itertools.chain(first, parts)
        yield LabelledFile(layout, scale, (scale.applied(without_marks(p, layout)) for p in parts))


def read_positions(
    path: str | Path, view: View | None = None, unit: str | float | None = None
) -> pl.DataFrame:
    """A file's readable rows, in order, with repeats and with positions that are not quiet.

    The file is a table, EPD, a tuner's or a trainer's text, Lichess's evaluations, a binpack or PGN
    with [%eval], compressed or not. The columns are null where it has no such label:

    - `fen`
    - `pawns`: White's advantage; null for a mate
    - `mate`: moves to mate, positive where White mates; 0 where the mover is mated
    - `result`: White's score in the game: 1, 0.5 or 0
    - `move`: the best or played move, in standard UCI
    - `depth`: that of the search

    `view` ("white" or "mover") and `unit` ("pawns", "cp", or the number of units in a pawn) apply
    where the format leaves them open. Bad rows are left out, with a warning that lists the first.

    Raises ChessworthError for a file with no usable row, and for one whose view or unit is neither
    given nor clear from its data.
    """
    path = Path(path).expanduser()
    frames, rejected = [], []
    with open_labelled(path, LabelSettings.checked({"view": view, "unit": unit})) as file:
        for part in file.parts:
            rejected.append(part.rejected)
            frames.append(
                part.labels.select(
                    fen_column(part.positions, part.clocks),
                    pl.col("score").alias("pawns"),
                    "mate",
                    "result",
                    move_column(part.labels["move"]),
                    pl.when(pl.col("depth") > 0).then("depth"),
                )
            )
    if (bad := pl.concat(rejected)).height:
        first = (f"{place(path, file.layout, line)}: {why}" for line, why in bad[:LISTED].rows())
        summary = f"left out {bad.height:,} of the rows; `chessworth positions` lists them all."
        warn("\n  ".join([summary, *first]))
    return pl.concat(frames)


def read_fens(path: Path) -> tuple[list[str], Positions]:
    """Every position of such a file, with or without labels. A bad one is a ChessworthError."""
    fens: list[str] = []
    positions = []
    with progress("Reading FENs", None) as advance, _open(path, False, advance) as (layout, parts):
        for part in parts:
            for line, reason in part.rejected.iter_rows():
                raise ChessworthError(f"{place(path, layout, line)}: {reason}")
            fens += fen_column(part.positions, part.clocks).to_list()
            positions.append(part.positions)
    if not fens:
        raise _no_rows(path, layout, [])
    return fens, np.concatenate(positions)
