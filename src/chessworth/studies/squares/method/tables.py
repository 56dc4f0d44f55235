"""Every table of one corpus: both methods, three phases, and what is known about each square."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import KINGS, PAWNS, PIECE_NAMES, SQUARE_NAMES
from chessworth.compute.frames import read_parquet, write_parquet
from chessworth.compute.progress import progress
from chessworth.studies.squares.method.adjusted import adjusted_values, unexplained
from chessworth.studies.squares.method.estimate import (
    Estimate,
    state_cells,
    state_means,
    win_probability,
)
from chessworth.studies.squares.method.sample import (
    COLOURS,
    METHODS,
    PHASES,
    PIECE,
    PLACEMENTS,
    POSSIBLE,
    SQUARE,
    ZONE,
    ZONE_NAMES,
    Floats,
    Sample,
    cells,
    indicator,
)
from chessworth.studies.squares.settings import Squares

REFERENCE_NAME, REFERENCE_FILE = "masters", "squares.parquet"
BIN_CENTRES = np.linspace(-5, 5, 21)
"""Of the histograms, in pawns. The outer two bins also hold everything beyond them."""
KEY_SQUARES = 3

_STATES = pl.DataFrame(
    {
        "colour": np.repeat(COLOURS, PLACEMENTS),
        "piece": np.take(PIECE_NAMES, np.tile(PIECE, 2)),
        "square": np.take(SQUARE_NAMES, np.concatenate([SQUARE, SQUARE ^ 56])),
        "possible": np.tile(POSSIBLE, 2),
    }
)
_PUBLISHED = (
    *("method", "phase", "colour", "piece", "square", "value", "low", "high", "win_probability"),
    *("games", "base", "zone", "enough_games", "key"),
    *("difference", "difference_low", "difference_high", "beyond_noise", "histogram"),
)


@dataclass(frozen=True)
class ValueTables:
    name: str
    source: str
    """Where the labels come from."""
    games: int
    values: pl.DataFrame
    """For each method and phase, the 768 states in order.

    `level` and `level_stderr` are what another corpus is compared with: the mean label, or for
    the adjusted method the mean of what its table leaves unexplained.
    """

    @property
    def zones(self) -> bool:
        return bool(self.values["zone"].is_not_null().any())

    @property
    def typical_margin(self) -> float:
        """Half the width of the median interval of a knight's adjusted values; NaN with none."""
        knights = self.table("adjusted").filter("enough_games", colour="white", piece="knight")
        margins = (knights["high"] - knights["value"]).to_numpy()
        return float(np.median(margins)) if len(margins) else np.nan

    def table(self, method: str, phase: str = "all") -> pl.DataFrame:
        return self.values.filter(method=method, phase=phase)

    def published(self) -> pl.DataFrame:
        """The rows that have a value, in the columns that users get."""
        rows = self.values.drop_nulls("value")
        return rows.select(pl.lit(self.name).alias("corpus"), *_PUBLISHED)

    def save(self, path: Path) -> None:
        about = {"corpus": self.name, "source": self.source, "corpus_games": self.games}
        values = self.values.with_columns(pl.col(pl.Float64).round(4))
        write_parquet(path, values.with_columns(pl.lit(v).alias(k) for k, v in about.items()))

    @classmethod
    def load(cls, path: Path) -> Self:
        frame, about = read_parquet(path), ("corpus", "source", "corpus_games")
        name, source, games = frame.select(about).row(0)
        return cls(name, source, games, frame.drop(about))


def _estimate(rows: Sample, method: str, settings: Squares, zones: bool) -> Estimate:
    if method == "paper":
        return state_means(rows, rows.pawns, state_cells(method, zones))
    return adjusted_values(rows, settings.adjusted.shrinkage, zones, settings.seed)


def piece_weights(table: Estimate, zones: bool) -> Floats:
    """Shape (6, 768): what turns a table into each piece's mean over the squares it stood on."""
    cell = cells(zones)
    counts = table.count * np.tile(POSSIBLE / np.bincount(cell, POSSIBLE).clip(1)[cell], 2)
    # A piece that never appears counts its squares equally.
    weights = (np.tile(PIECE, 2) == np.arange(6)[:, None]) * (counts + 1e-9)
    return weights / weights.sum(axis=1, keepdims=True)


def _histograms(rows: Sample, cell: NDArray[np.intp]) -> NDArray[np.int32]:
    size = len(BIN_CENTRES)
    counts = np.zeros((cell.max() + 1) * size, np.int64)
    for _, chunk in rows.chunks():
        for own, states, sign in zip(chunk.own(), np.split(cell, 2), (1, -1), strict=True):
            bins = np.digitize(sign * chunk.pawns, (BIN_CENTRES[1:] + BIN_CENTRES[:-1]) / 2)
            np.add.at(
                counts.reshape(-1, size),
                states,
                (own.T @ indicator(bins, size)).toarray().astype(int),
            )
    return counts.reshape(-1, size)[cell].astype(np.int32)


def _key_squares(low: Floats, enough: NDArray[np.bool_], zones: bool) -> NDArray[np.bool_]:
    """A piece's surest good squares, by the low end of the interval, or its surest zone.

    A pawn's would all be on the seventh rank, so as in the paper it gets one on each rank.
    """
    piece, rank = np.tile(PIECE, 2), np.tile(SQUARE // 8, 2)
    by_rank = (piece == PAWNS) & (not zones)
    rivals = pl.DataFrame(
        {"board": np.arange(2 * PLACEMENTS) // 64, "rank": rank * by_rank, "low": low}
    ).with_columns(pl.col("low").fill_nan(None), enough=enough)
    order = pl.when("enough").then("low").rank("dense", descending=True).over("board", "rank")
    place = rivals.select(order.fill_null(PLACEMENTS)).to_series().to_numpy()
    return np.where(by_rank, (place == 1) & (rank >= 3), place <= (1 if zones else KEY_SQUARES))


def _columns(
    rows: Sample, table: Estimate, method: str, min_games: int, zones: bool
) -> dict[str, Any]:
    cell, possible = state_cells(method, zones), np.tile(POSSIBLE, 2)
    if method == "paper":
        base, level, known = np.zeros(2 * PLACEMENTS), table, table.games > 0
    else:
        means = piece_weights(table, zones) @ table.value
        base = np.where(np.arange(6) == KINGS, 0, means)[np.tile(PIECE, 2)]
        level = state_means(rows, unexplained(rows, table.value), cell)
        known = np.full(2 * PLACEMENTS, len(rows) > 0)
    value = np.where(known & possible, table.value, np.nan)
    enough = (table.games >= min_games) & possible
    return {
        "value": value,
        "low": value - table.margin,
        "high": value + table.margin,
        "win_probability": win_probability(value - base),
        "games": table.games.astype(np.int64) * possible,
        "base": base,
        "zone": pl.Series(ZONE_NAMES if zones else [None] * 9, dtype=pl.String)[np.tile(ZONE, 2)],
        "enough_games": enough,
        "key": _key_squares(value - table.margin, enough, zones),
        "histogram": _histograms(rows, cell),
        "level": level.value,
        "level_stderr": level.stderr,
    }


def fit_tables(
    sample: Sample, name: str, source: str, settings: Squares, zones: bool
) -> tuple[ValueTables, dict[str, Estimate]]:
    """The tables of a corpus, and each method's table for all phases with its covariance.

    The differences are null until `compare.compared` fills them in.
    """
    tables, whole = [], {}
    with progress("Fitting tables", len(METHODS) * len(PHASES)) as advance:
        for method, phase in product(METHODS, PHASES):
            rows = sample.rows_of(method, phase)
            table = _estimate(rows, method, settings, zones)
            columns = pl.DataFrame(_columns(rows, table, method, settings.min_games, zones))
            tables.append(
                columns.with_columns(*_STATES, method=pl.lit(method), phase=pl.lit(phase))
            )
            if phase == "all":
                whole[method] = table
            advance(1)
    values = pl.concat(tables).with_columns(
        pl.col(pl.Float64).fill_nan(None),
        *(pl.lit(None, pl.Float64).alias(f"difference{end}") for end in ("", "_low", "_high")),
        beyond_noise=pl.lit(None, pl.Boolean),
    )
    return ValueTables(name, source, sample.games, values), whole
