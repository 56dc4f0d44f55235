"""The played method: rounds of games, until the value that they give is the value they assume."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn
from chessworth.learning.intervals import Interval
from chessworth.studies.fairy.method.arrays import IMBALANCES, imbalance_for
from chessworth.studies.fairy.method.games import Conditions, play_round
from chessworth.studies.fairy.method.pieces import Piece
from chessworth.studies.fairy.method.reach import stops
from chessworth.studies.fairy.method.regression import OddsFit, fit_across_rivals, fit_odds
from chessworth.studies.fairy.settings import PlayOptions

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
    if not any(True for ray in placed.rays for square in range(56, 64) for _ in stops(ray, square)):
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
        pairs = range(next_pair, next_pair + ((wanted + 1) // 2 + len(rounds) % ROUNDS) // ROUNDS)
        conditions = Conditions(placed, assumptions[-1], options.depth, options.seed)
        rounds.append(_sound_games(conditions, pairs))
        next_pair = pairs.stop
        found = fit_odds(pl.concat([*(rounds[index] for index in kept), rounds[-1]])).value
        kept = [index for index, assumed in enumerate(assumptions) if _agrees(assumed, found)]
        value = found.value
    if len(kept) < ROUNDS:
        warn(f"the value of {placed.name} did not settle in {MOST_ROUNDS} rounds; play more games")
        kept = list(range(len(rounds)))[-ROUNDS:]
    if (traps := 1 - sum(each.height for each in rounds) / (2 * next_pair)) > 0.02:
        warn(f"left out {traps:.0%} of the arrays, in which {placed.name} checks or mates at once")
    used = pl.concat(rounds[index] for index in kept)
    history = [
        Round(assumed, each.height, fit_odds(each).value, index in kept)
        for index, (assumed, each) in enumerate(zip(assumptions, rounds, strict=True))
    ]
    return PlayedValue(placed, options, fit_across_rivals(used), history, used)
