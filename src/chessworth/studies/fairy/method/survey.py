"""The whole study: both methods on real middlegames, then their errors against engine values."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from chessworth.board.notation import from_fens
from chessworth.board.position import COLUMNS, from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.learning.intervals import Interval
from chessworth.studies.fairy.method.article import DIVISOR, ENGINE_VALUES, FEN, TOTALS
from chessworth.studies.fairy.method.calibration import Calibration, calibrate, estimates
from chessworth.studies.fairy.method.measures import measure
from chessworth.studies.fairy.method.pieces import ARTICLE_PIECES, ORTHODOX, piece
from chessworth.studies.fairy.method.published import Boards, rounded
from chessworth.studies.fairy.settings import Fairy
from chessworth.studies.squares.method.sample import is_endgame

QUANTILES = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}


@dataclass(frozen=True)
class FairySurvey:
    positions: int
    games: int
    totals: dict[str, float]
    """The published method's totals on the article's position."""
    spread: pl.DataFrame
    """Its values over the middlegames: `piece`, `mean`, `white`, `black` and QUANTILES."""
    matches: pl.DataFrame
    """For each position and colour: `men`, and how many orthodox pieces round `right`."""
    fits: list[Calibration]
    """The chosen one comes first."""
    calibrated: dict[str, Interval]

    @property
    def values(self) -> dict[str, dict[str, float]]:
        """Pawns by piece, for the article's own figures and for each way that we value them."""
        return {
            "article": {name: total / DIVISOR for name, total in TOTALS.items()},
            "published": {name: total / DIVISOR for name, total in self.totals.items()},
            "middlegames": dict(self.spread.select("piece", "mean").iter_rows()),
            "calibrated": {name: found.value for name, found in self.calibrated.items()},
        }

    @property
    def engine_errors(self) -> dict[str, float]:
        """The mean distance of each set of `values` from the engine's, in pawns."""
        return {
            method: float(np.mean([abs(values[name] - to) for name, to in ENGINE_VALUES.items()]))
            for method, values in self.values.items()
        }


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


def survey(sample: pl.DataFrame) -> FairySurvey:
    """Study the article's ten pieces on a sample from `middlegames`."""
    pieces = [piece(name) for name in ARTICLE_PIECES]
    measured, home = measure(pieces, sample), Boards(from_fens([FEN]))
    fits = calibrate(measured)
    return FairySurvey(
        sample.height,
        sample["group"].n_unique(),
        {placed.name: float(home.scores(placed).sum()) for placed in pieces},
        _spread(measured),
        _matches(measured),
        fits,
        estimates(fits[0], measured),
    )
