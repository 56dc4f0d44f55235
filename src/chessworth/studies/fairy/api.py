"""Values of fairy pieces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import polars as pl

from chessworth.board.notation import from_boards, parse_fen
from chessworth.board.position import SQUARE_NAMES
from chessworth.compute.bundled import reference_table, table_origin
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet, write_csv
from chessworth.compute.outputs import output_file
from chessworth.compute.progress import note, warn
from chessworth.learning.intervals import Interval
from chessworth.pages.html.pictures import PICTURE_SUFFIXES
from chessworth.studies.fairy.method.betza import caveats
from chessworth.studies.fairy.method.calibration import (
    CALIBRATION_TABLE,
    SAMPLE_TABLE,
    Calibration,
    estimates,
    measure,
    thinned,
)
from chessworth.studies.fairy.method.comparison import intervals_of, played_table
from chessworth.studies.fairy.method.pieces import ARTICLE_PIECES, BUILT_IN, DISTINCT, Piece, piece
from chessworth.studies.fairy.method.played import check_playable, played_value
from chessworth.studies.fairy.method.published import DIVISOR, FEN, Boards, rounded
from chessworth.studies.fairy.method.reach import for_colour
from chessworth.studies.fairy.page import pictures
from chessworth.studies.fairy.settings import PlayOptions

CSV_FORMAT = 1
METHODS = ("calibrated", "played", "published")


@dataclass(frozen=True)
class FairyValues:
    """Each dictionary is keyed by piece name. What a method does not give is None."""

    method: str
    betza: dict[str, str]
    values: dict[str, float]
    """Pawns. The published method rounds them to whole numbers, 1 at least. The others count a
    knight and a bishop as 3.25, a rook as 5 and a queen as 9.5."""
    intervals: dict[str, tuple[float, float]] | None = None
    """The calibrated and played methods' 95% intervals."""
    totals: dict[str, float] | None = None
    unrounded: dict[str, float] | None = None
    squares: dict[str, dict[str, float]] | None = None
    """The published method's score on each empty square."""
    games: dict[str, int] | None = None
    """The games that a played value rests on."""
    depths: dict[str, int] | None = None
    starts: dict[str, float] | None = None
    """The value that play started from."""
    table: str | None = None
    """Whose calibration table gave the calibrated values, here or for play to start from."""

    def as_table(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows of text."""
        columns = {"Piece": list(self.betza), "Betza": list(self.betza.values())}
        if self.totals and self.unrounded:
            columns["Total"] = [f"{total:g}" for total in self.totals.values()]
            columns["Unrounded"] = [f"{value:.2f}" for value in self.unrounded.values()]
        digits = 2 if self.intervals else 0
        columns["Pawns"] = [f"{value:.{digits}f}" for value in self.values.values()]
        if self.intervals:
            columns["95% interval"] = [f"{a:.2f} to {b:.2f}" for a, b in self.intervals.values()]
        if self.games:
            columns["Games"] = [f"{count:,}" for count in self.games.values()]
        return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def _save_csv(path: Path, result: FairyValues) -> None:
    columns: dict[str, Mapping[str, object] | None] = {
        "betza": result.betza,
        "value": result.values,
        "low": {name: low for name, (low, _) in (result.intervals or {}).items()},
        "high": {name: high for name, (_, high) in (result.intervals or {}).items()},
        "total": result.totals,
        "games": result.games,
        "depth": result.depths,
        "start": result.starts,
    }
    known = {title: list(column.values()) for title, column in columns.items() if column}
    write_csv(path, pl.DataFrame({"piece": list(result.betza), **known, "format": CSV_FORMAT}), 2)


def _with_intervals(method: str, pieces: list[Piece], found: Mapping[str, Interval]) -> FairyValues:
    return FairyValues(
        method,
        {placed.name: placed.betza for placed in pieces},
        {name: each.value for name, each in found.items()},
        intervals={name: (each.low, each.high) for name, each in found.items()},
    )


def _published(pieces: list[Piece], fen: str, colour: str, out: Path | None) -> FairyValues:
    board, white = parse_fen(fen), colour == "white"
    boards = Boards(for_colour(from_boards([board]), white))
    scores = {placed.name: boards.scores(placed)[:: -1 if white else 1, 0] for placed in pieces}
    totals = {name: float(each.sum()) for name, each in scores.items()}
    empty = [square for square in range(64) if board.piece_at(square) is None]
    result = FairyValues(
        "published",
        {placed.name: placed.betza for placed in pieces},
        {name: int(rounded(total)) for name, total in totals.items()},
        totals=totals,
        unrounded={name: total / DIVISOR for name, total in totals.items()},
        squares={
            name: {SQUARE_NAMES[square]: float(each[square]) for square in empty}
            for name, each in scores.items()
        },
    )
    if out:
        pictures.save_published(out, result.as_table(), board, colour, scores)
    return result


def _estimates(pieces: list[Piece]) -> dict[str, Interval]:
    calibration = Calibration.from_frame(read_parquet(reference_table(CALIBRATION_TABLE)))
    for placed in pieces:
        is_new = placed.betza not in (BUILT_IN[name] for name in calibration.targets)
        divergent = any(ray.moves != ray.captures for ray in placed.rays)
        if is_new and divergent and not calibration.counts_quiet_moves:
            warn(f"{placed.name} moves and captures differently; calibration counts its captures")
    sample = thinned(read_parquet(reference_table(SAMPLE_TABLE)))
    return estimates(calibration, measure(pieces, sample))


def _calibrated(pieces: list[Piece], out: Path | None) -> FairyValues:
    found = _estimates(pieces)
    table = table_origin(CALIBRATION_TABLE)
    result = replace(_with_intervals("calibrated", pieces, found), table=table)
    if out:
        pictures.save_values(out, "calibrated", result.as_table(), found, pieces, table)
    return result


def _shipped(out: Path | None) -> FairyValues:
    table = played_table()
    pieces, found = [piece(name) for name in table["piece"]], intervals_of(table)
    note("These values ship with chessworth. Name a piece with --piece to play it.")
    result = replace(
        _with_intervals("played", pieces, found),
        games=dict(table.select("piece", "games").iter_rows()),
        depths=dict(table.select("piece", "depth").iter_rows()),
        starts=dict(table.select("piece", "start").iter_rows()),
    )
    if out:
        pictures.save_values(out, "played", result.as_table(), found, pieces)
    return result


def _played(pieces: list[Piece], options: PlayOptions, out: Path | None) -> FairyValues:
    calibrated = _estimates(pieces)
    starts = {
        name: round(found.value, 2) if options.start is None else options.start
        for name, found in calibrated.items()
    }
    for placed in pieces:
        check_playable(placed, starts[placed.name])
        if placed.promotes:
            warn(f"{placed.name} is played as a piece: from the back rank, and never promoted")
    played = {}
    for placed in pieces:
        played[placed.name] = played_value(placed, starts[placed.name], options)
        if len(pieces) > 1:
            note(f"{placed.name}: {played[placed.name].fit.value.shown('.2f')}")
    result = replace(
        _with_intervals("played", pieces, {name: each.fit.value for name, each in played.items()}),
        games={name: each.games.height for name, each in played.items()},
        depths=dict.fromkeys(played, options.depth),
        starts=starts,
        table=table_origin(CALIBRATION_TABLE),
    )
    if out:
        published = _published(pieces, FEN, "black", None).unrounded or {}
        pictures.save_played(out, list(played.values()), calibrated, published, result.table)
    return result


def _named(texts: Iterable[str], method: str) -> dict[str, Piece]:
    given: dict[str, Piece] = {}
    # A pawn is the unit of played values, so no game can value it.
    every = [name for name in DISTINCT if (name, method) != ("pawn", "played")]
    for text in texts:
        for each in every if text.strip().lower() == "all" else [text]:
            new = piece(*each.split("=", 1))
            if given.setdefault(new.name, new) != new:
                raise ChessworthError(f"Two pieces are called {new.name!r}. Rename one.")
            for caveat in caveats(new.betza):
                warn(f"{new.name}: {caveat}")
    return given


def fairy_values(
    pieces: str | Iterable[str] = (),
    *,
    method: Literal["calibrated", "played", "published"] | None = None,
    fen: str | None = None,
    colour: Literal["white", "black"] | None = None,
    out: str | Path | None = None,
    force: bool = False,
    games: int | None = None,
    depth: int | None = None,
    seed: int | None = None,
    start: float | None = None,
) -> FairyValues:
    """Value `pieces`, each "NAME=BETZA", a built-in name or "all".

    The calibrated method, the default, averages a piece's mobility over master middlegames. The
    published one puts a piece of `colour` (black by default) on each empty square of `fen` (the
    article's by default), and giving either argument selects it. Both add the article's ten pieces.

    The played method plays `games` games for each of `pieces` at `depth`, with a search that first
    assumes `start` pawns, or else the calibrated value. With no pieces it gives the shipped values.

    `out` is a file to write: .html, .svg or .csv. `force` replaces one that is not chessworth's.
    Raises ChessworthError for a bad FEN or option, for notation that is not supported, and for a
    piece that cannot be played.
    """
    on_one_position = fen is not None or colour is not None
    method = method or ("published" if on_one_position else "calibrated")
    if method not in METHODS:
        raise ChessworthError(f"There is no method {method!r}. Use {', '.join(METHODS)}.")
    if colour not in (None, "white", "black"):
        raise ChessworthError(f"There is no colour {colour!r}. Use white or black.")
    if method != "published" and on_one_position:
        raise ChessworthError(
            f"{method.title()} values come from many positions in both colours. Leave out the "
            "position and the colour, or use the published method."
        )
    given = _named([pieces] if isinstance(pieces, str) else pieces, method)
    options = {"games": games, "depth": depth, "seed": seed, "start": start}
    options = {name: value for name, value in options.items() if value is not None}
    if options and not (method == "played" and given):
        raise ChessworthError(
            f"--{next(iter(options))} is for playing. Add --method played and a --piece to play."
        )
    listed = list(({name: piece(name) for name in ARTICLE_PIECES} | given).values())

    with output_file(out, (*PICTURE_SUFFIXES, ".csv"), force=force) as path:
        picture = None if path and path.suffix.lower() == ".csv" else path
        if method == "published":
            result = _published(listed, FEN if fen is None else fen, colour or "black", picture)
        elif method == "calibrated":
            result = _calibrated(listed, picture)
        elif given:
            result = _played(list(given.values()), PlayOptions.checked(options), picture)
        else:
            result = _shipped(picture)
        if path and not picture:
            _save_csv(path, result)
    return result
