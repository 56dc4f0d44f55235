"""The played method: rounds of games, until the value that they give is the value they assume.

The value comes from a logistic regression of the score on the imbalance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, stdtrit

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.learning.intervals import Interval
from chessworth.studies.fairy.method.games import IMBALANCES, Conditions, imbalance_for, play_round
from chessworth.studies.fairy.method.pieces import Piece
from chessworth.studies.fairy.method.reach import stops
from chessworth.studies.fairy.settings import PlayOptions

ARRAY_PAWN = 0.8
"""What a pawn missing from the array costs, since it also opens lines. In games of orthodox pieces
alone, a minor piece is worth 4.2 such pawns, not 3.25, and a queen 12.2, not 9.5."""

_PRIOR_SLOPE = 0.4
_PRIOR_PRECISION = np.diag([1 / 0.2**2, 1 / 3.0**2])
"""Weak normal priors, on the log-odds that a pawn gives and on the piece's surplus. The first
weighs as much as a hundred games. They keep a short or one-sided match from giving no answer."""


class OddsFit(NamedTuple):
    """The piece has log-odds of `slope * (copies * value - worth + ARRAY_PAWN * odds)`."""

    value: Interval
    slope: float


def fit_odds(games: pl.DataFrame) -> OddsFit:
    """Fit games with a `score`, `odds`, `pair`, `copies`, rivals' `worth` and `assumed` value.

    The interval is by the delta method, from a covariance that is clustered by pair.
    """
    score, odds, copies, worth = games.select("score", "odds", "copies", "worth").to_numpy().T
    centre = float(games["assumed"].to_numpy().mean())
    design = np.column_stack([copies * centre - worth + ARRAY_PAWN * odds, copies])
    prior = np.array([_PRIOR_SLOPE, 0.0])
    weights = np.zeros(2)
    for _ in range(25):  # Newton's method
        expected = expit(design @ weights)
        information = design.T * expected * (1 - expected) @ design + _PRIOR_PRECISION
        inverse = np.linalg.inv(information)
        step = design.T @ (score - expected) - _PRIOR_PRECISION @ (weights - prior)
        weights += inverse @ step

    pairs = np.unique(games["pair"].to_numpy(), return_inverse=True)[1]
    residuals = np.array([np.bincount(pairs, column * (score - expected)) for column in design.T])
    covariance = inverse @ (residuals @ residuals.T + _PRIOR_PRECISION) @ inverse

    slope, surplus = max(weights[0], _PRIOR_SLOPE / 10), weights[1]
    gradient = np.array([-surplus / slope**2, 1 / slope])
    standard_error = np.sqrt(gradient @ covariance @ gradient)
    margin = float(stdtrit(max(pairs.max(), 1), 0.975) * standard_error)
    value = float(centre + surplus / slope)
    return OddsFit(Interval(value, value - margin, value + margin), float(slope))


def fit_across_rivals(games: pl.DataFrame) -> OddsFit:
    """As `fit_odds`, but the interval widens where different rivals give different values.

    It takes in half of the gap between the highest and the lowest, less what chance explains.
    """
    fit = fit_odds(games)
    parts = sorted(fit_odds(part).value for part in games.partition_by("copies", "worth"))
    chance = sum(((part.high - part.value) / 1.96) ** 2 for part in (parts[0], parts[-1]))
    gap = np.sqrt(max((parts[-1].value - parts[0].value) ** 2 - chance, 0))
    value = fit.value.value
    margin = float(np.hypot(fit.value.high - value, gap / 2))
    return OddsFit(Interval(value, value - margin, value + margin), fit.slope)


GAMES = 2400
"""The default for one copy of a piece. Two copies double the signal, and get half as many."""
ROUNDS, MOST_ROUNDS = 4, 12
_LEAST, _MOST = 0.1, IMBALANCES[-1].worth + 4
"""The values that a search may assume."""


class Round(NamedTuple):
    assumed: float
    games: int
    found: Interval
    """From this round's games alone."""
    kept: bool


@dataclass(frozen=True)
class PlayedValue:
    piece: Piece
    options: PlayOptions
    fit: OddsFit
    rounds: list[Round]
    games: pl.DataFrame
    """Those that the fit rests on: the rows of `play_round`, with the columns of `fit_odds`."""


def check_playable(placed: Piece, start: float) -> None:
    """Raise a ChessworthError, in under a second, if games cannot value the piece."""
    if not any(stops(ray, square) for ray in placed.rays for square in range(56, 64)):
        raise ChessworthError(
            f"{placed.name} ({placed.betza}) cannot move from the back rank, so games cannot value "
            "it. Give it a forward or sideways move, or use the calibrated method."
        )
    _sound_games(Conditions(placed, _assumable(start), 2, 0), range(40), least=0.5)


def _assumable(value: float) -> float:
    return round(min(max(value, _LEAST), _MOST), 2)


def _sound_games(conditions: Conditions, pairs: range, least: float = 0) -> pl.DataFrame:
    games = play_round(conditions, pairs)
    sound, placed = games.filter(~pl.col("trap")), conditions.piece
    if sound.height <= least * games.height:
        raise ChessworthError(
            f"{placed.name} ({placed.betza}) mates at once, or gives check before a move is made, "
            f"in {1 - sound.height / games.height:.0%} of the opening arrays, so games cannot "
            "value it. Shorten its leaps or hops, or use the calibrated method."
        )
    imbalance = imbalance_for(conditions.assumed)
    return sound.with_columns(
        assumed=conditions.assumed, copies=imbalance.copies, worth=imbalance.worth
    )


def _agrees(assumed: float, found: Interval) -> bool:
    tolerance = max(0.25 + 0.05 * assumed, found.high - found.value)
    return abs(_assumable(found.value) - assumed) <= tolerance


def played_value(placed: Piece, start: float, options: PlayOptions) -> PlayedValue:
    """Value a piece by self-play, with a search that first takes it to be worth `start` pawns.

    Each round assumes the value found so far. A round that assumed a value far from it is set
    aside and another played, so the result rests on games that assumed about the result.
    """
    rounds: list[pl.DataFrame] = []
    assumptions: list[float] = []
    kept: list[int] = []
    value, next_pair = start, 0
    while len(kept) < ROUNDS and len(rounds) < MOST_ROUNDS:
        assumptions.append(_assumable(value))
        wanted = options.games or GAMES // imbalance_for(assumptions[-1]).copies
        # Spread the pairs over the rounds, so that any four in a row add up to what is wanted.
        count = ((wanted + 1) // 2 + len(rounds) % ROUNDS) // ROUNDS
        pairs = range(next_pair, next_pair + count)
        conditions = Conditions(placed, assumptions[-1], options.depth, options.seed)
        rounds.append(_sound_games(conditions, pairs))
        next_pair = pairs.stop
        found = fit_odds(pl.concat([*(rounds[index] for index in kept), rounds[-1]])).value
        kept = [index for index, assumed in enumerate(assumptions) if _agrees(assumed, found)]
        value = found.value
    if len(kept) < ROUNDS:
        warn(f"the value of {placed.name} did not settle in {MOST_ROUNDS} rounds; play more games")
        kept = list(range(len(rounds)))[-ROUNDS:]
    traps = 1 - sum(each.height for each in rounds) / (2 * next_pair)
    if traps > 0.02:
        warn(f"left out {traps:.0%} of the arrays, in which {placed.name} checks or mates at once")
    used = pl.concat(rounds[index] for index in kept)
    history = [
        Round(assumed, each.height, fit_odds(each).value, index in kept)
        for index, (assumed, each) in enumerate(zip(assumptions, rounds, strict=True))
    ]
    return PlayedValue(placed, options, fit_across_rivals(used), history, used)
