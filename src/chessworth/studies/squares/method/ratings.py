"""Piece values by the players' rating, from the results of their games.

In each band of ratings, a logistic regression predicts White's score from the lead in each piece,
the move, and the gap between the ratings. So a piece's value is that at an equal gap.
"""

import numpy as np
import polars as pl
from scipy.special import expit, stdtrit

from chessworth.board.position import KINGS, PIECE_NAMES
from chessworth.studies.squares.method.adjusted import material_lead
from chessworth.studies.squares.method.labels import RESULT_SCORE
from chessworth.studies.squares.method.sample import Floats, Sample, indicator, ranks

ALL = "all"
BAND = 200
"""Rating points in a band. A game belongs to that of its players' mean rating."""
LEAST_GAMES = 300
"""A band with fewer is left out."""
ELO = 400 / np.log(10)
"""Elo points to a unit of log odds."""
PIECES = PIECE_NAMES[:KINGS]
_PULL = 0.01  # a ridge penalty that keeps a piece solvable when its owner always wins

_SCHEMA = {"rating": pl.String, "games": pl.Int64, "piece": pl.String} | {
    unit + end: pl.Float64 for unit in ("pawns", "elo") for end in ("", "_low", "_high")
}


def _balances(sample: Sample) -> pl.DataFrame:
    """Each game's balances of material, with the number of quiet positions that had each."""
    parts = []
    for _, chunk in sample.chunks():
        frame = pl.DataFrame(material_lead(chunk), PIECES, orient="row").with_columns(
            game=chunk.game, group=chunk.group, turn=chunk.turn
        )
        parts.append(frame.filter(chunk.quiet).group_by(pl.all(), maintain_order=True).len())
    return pl.concat(parts)


def _fit(rows: pl.DataFrame) -> tuple[Floats, Floats]:
    """The pieces' coefficients in log odds, and their covariance with games as clusters."""
    terms = rows.select(*PIECES, "turn", pl.col("gap") / 100, pl.lit(1))
    design, weight = terms.cast(pl.Float64).to_numpy(), rows["len"].to_numpy()
    score, fitted = rows["score"].to_numpy(), np.zeros(terms.width)
    for _ in range(50):  # Newton's method
        expected = expit(design @ fitted)
        misses, spread = weight * (score - expected), weight * expected * (1 - expected)
        inverse = np.linalg.inv(design.T @ (design * spread[:, None]) + _PULL * np.eye(len(fitted)))
        step = inverse @ (design.T @ misses - _PULL * fitted)
        fitted += step
        if np.abs(step).max() < 1e-7:
            break
    group = ranks(rows["group"].to_numpy())
    scores = indicator(group, group.max() + 1).T @ (design * misses[:, None]) @ inverse
    return fitted[:KINGS], (scores.T @ scores)[:KINGS, :KINGS]


def _values(band: str, rows: pl.DataFrame) -> pl.DataFrame:
    games = rows["group"].n_unique()
    if games < LEAST_GAMES:
        return pl.DataFrame(schema=_SCHEMA)
    fitted, covariance = _fit(rows)
    pawns, t = fitted / fitted[0], stdtrit(games - 1, 0.975)
    slopes = (np.eye(KINGS) - np.outer(pawns, np.eye(KINGS)[0])) / fitted[0]  # the delta method
    margins = [t * np.sqrt(np.diag(c)) for c in (slopes @ covariance @ slopes.T, covariance)]
    if fitted[0] <= margins[1][0]:  # a pawn that may be worth nothing is no unit
        pawns = np.full(KINGS, np.nan)
    columns: dict[str, Floats] = {}
    for unit, value, margin in (
        ("pawns", pawns, margins[0]),
        ("elo", ELO * fitted, ELO * margins[1]),
    ):
        columns |= {unit: value, f"{unit}_low": value - margin, f"{unit}_high": value + margin}
    about = {"rating": band, "games": games, "piece": PIECES}
    return pl.DataFrame(about | columns, _SCHEMA).fill_nan(None)


def values_by_rating(sample: Sample, games: pl.DataFrame) -> pl.DataFrame:
    """A row for each band and piece, with all the rated games first; none if they are few."""
    white, black = (pl.col(f"{colour}_elo").cast(pl.Int32) for colour in ("white", "black"))
    rated = games.select(
        pl.col("game").cast(pl.Int32),
        score=RESULT_SCORE,
        gap=white - black,
        band=(white + black) // (2 * BAND) * BAND,
    )
    rows = _balances(sample).join(rated.drop_nulls(), on="game", maintain_order="left")
    bands = [
        _values(f"{low} to {low + BAND - 1}", rows.filter(band=low))
        for low in rows["band"].unique().sort()
    ]
    return pl.concat([_values(ALL, rows), *bands])
