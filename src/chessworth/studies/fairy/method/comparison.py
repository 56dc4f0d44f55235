"""The three methods side by side, and their errors against outside values."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.notation import from_fens
from chessworth.board.position import COLUMNS, from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.studies.fairy.method.calibration import (
    Calibration,
    calibrate,
    estimates,
    measure,
    thinned,
)
from chessworth.studies.fairy.method.pieces import ARTICLE_PIECES, DISTINCT, ORTHODOX, SCALE, piece
from chessworth.studies.fairy.method.published import DIVISOR, FEN, TOTALS, Boards, rounded
from chessworth.studies.fairy.settings import Fairy
from chessworth.studies.squares.method.sample import is_endgame

PLAYED = Path(__file__).with_name("played.csv")
"""The built-in pieces' played values: `chessworth fairy --method played --piece all --out FILE`."""


def played_table() -> pl.DataFrame:
    """Columns: piece, betza, value, low, high, games, depth, start and format."""
    return pl.read_csv(PLAYED)


def intervals_of(table: pl.DataFrame) -> dict[str, Interval]:
    rows = table.select("piece", *Interval._fields).iter_rows()
    return {name: Interval(*ends) for name, *ends in rows}


QUANTILES = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}


@dataclass(frozen=True)
class MethodComparison:
    positions: int
    games: int
    totals: dict[str, float]
    """The published method's totals on the article's position, for every built-in piece."""
    spread: pl.DataFrame
    """Its values over the middlegames: `piece`, `mean`, `white`, `black` and QUANTILES."""
    matches: pl.DataFrame
    """For each position and colour: `men`, and how many orthodox pieces round `right`."""
    fit: Calibration
    total_alone: Calibration
    """The same fit with the article's total as its only term."""
    calibrated: dict[str, Interval]
    played: dict[str, Interval]

    @property
    def values(self) -> dict[str, dict[str, float]]:
        """Pawns by piece, for the article's own figures and for each way that we value them."""
        return {
            "article": {name: total / DIVISOR for name, total in TOTALS.items()},
            "published": {name: total / DIVISOR for name, total in self.totals.items()},
            "middlegames": dict(self.spread.select("piece", "mean").iter_rows()),
            "calibrated": {name: found.value for name, found in self.calibrated.items()},
            "left_out": self.fit.left_out,
            "played": {name: found.value for name, found in self.played.items()},
        }

    def errors(self, reference: Mapping[str, float]) -> dict[str, float]:
        """The mean distance from `reference` of each set of `values` that has all its pieces."""
        return {
            method: float(distances(values, reference).mean())
            for method, values in self.values.items()
            if reference.keys() <= values.keys()
        }


def distances(values: Mapping[str, float], reference: Mapping[str, float]) -> NDArray[np.float64]:
    return np.array([abs(values[name] - to) for name, to in reference.items()])


def closer_by(
    ours: Mapping[str, float], theirs: Mapping[str, float], reference: Mapping[str, float]
) -> Interval:
    """How many pawns nearer to `reference` `ours` is than `theirs`, as a mean over its pieces."""
    gains = distances(theirs, reference) - distances(ours, reference)
    return mean_interval(gains, np.arange(len(gains)))


def middlegames(frame: pl.DataFrame, settings: Fairy) -> pl.DataFrame:
    """A seeded sample of distinct middlegame positions, with their `group`, in game order."""
    found = frame.filter(
        pl.Series(~is_endgame(from_frame(frame))), pl.col("ply") >= settings.first_ply
    ).unique(COLUMNS, keep="first", maintain_order=True)
    if found["group"].n_unique() < 2:
        raise ChessworthError(
            "Fewer than two games reach a middlegame. Add games, or lower fairy.first_ply."
        )
    if found.height < settings.positions:
        warn(f"the games hold {found.height:,} middlegame positions, not {settings.positions:,}")
    chosen = np.random.default_rng(settings.seed).permutation(found.height)[: settings.positions]
    return found[np.sort(chosen)].select("group", *COLUMNS)


def _spread(measured: pl.DataFrame) -> pl.DataFrame:
    value = pl.col("total") / DIVISOR
    return measured.group_by("piece", maintain_order=True).agg(
        # Totals are whole or half numbers, so their sums are exact in any order.
        mean=pl.col("total").sum() / pl.len() / DIVISOR,
        white=pl.col("total").filter("white").sum() * 2 / pl.len() / DIVISOR,
        black=pl.col("total").filter(~pl.col("white")).sum() * 2 / pl.len() / DIVISOR,
        **{name: value.quantile(share, "linear") for name, share in QUANTILES.items()},
    )


def _matches(measured: pl.DataFrame) -> pl.DataFrame:
    parts = [measured.filter(piece=name) for name in ORTHODOX]
    right = [
        rounded(part["total"].to_numpy()) == value
        for part, value in zip(parts, ORTHODOX.values(), strict=True)
    ]
    return pl.DataFrame({"men": parts[0]["men"], "right": np.sum(right, axis=0)})


def compare_methods(sample: pl.DataFrame, played: Mapping[str, Interval]) -> MethodComparison:
    """Study the built-in pieces on a sample from `middlegames`, given their `played` values."""
    pieces = {name: piece(name) for name in DISTINCT}
    totals = measure([pieces[name] for name in ARTICLE_PIECES], sample, mobility=False)
    measured, home = measure(pieces.values(), thinned(sample)), Boards(from_fens([FEN]))
    # The orthodox pieces define the scale, and their games are only controls.
    targets = {name: found.value for name, found in played.items()} | SCALE
    fit = calibrate(measured, targets)
    return MethodComparison(
        sample.height,
        sample["group"].n_unique(),
        {name: float(home.scores(placed).sum()) for name, placed in pieces.items()},
        _spread(totals),
        _matches(totals),
        fit,
        calibrate(measured, targets, ("total",)),
        estimates(fit, measured),
        dict(played),
    )
