"""Lichess's rules for judging moves.

Evaluations are in pawns, with a forced mate as infinity. Winning chances run from 0 to 100.
"""

from typing import Literal, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from chessworth.evaluators.protocol import lichess_score

Floats: TypeAlias = NDArray[np.float64]
Judgement: TypeAlias = Literal["inaccuracy", "mistake", "blunder"]

JUDGEMENTS: tuple[Judgement | None, ...] = (None, "inaccuracy", "mistake", "blunder")
"""By severity."""
THRESHOLDS = INACCURACY, MISTAKE, BLUNDER = 5, 10, 15
START_PAWNS = 0.15
"""What the usual start position counts as."""


def winning_chance(pawns: Floats) -> Floats:
    """With the evaluation clipped at ten pawns, which is also what a mate counts as."""
    return 100 * lichess_score(pawns)


def loss(before: Floats, after: Floats) -> Floats:
    """The fall in winning chance between two evaluations, both from the mover's side."""
    fall = 100 * (lichess_score(before, clip=1000) - lichess_score(after, clip=1000))
    mates = np.isinf(before) | np.isinf(after)
    return np.maximum(np.where(mates, winning_chance(before) - winning_chance(after), fall), 0)


def severity(before: Floats, after: Floats) -> NDArray[np.intp]:
    """Each move's index in JUDGEMENTS. A mate allowed or missed counts less in a decided game."""
    allowed = (after == -np.inf) & (before > -np.inf)
    missed = (before == np.inf) & (after < np.inf)
    margin = np.where(allowed, -before, after)
    by_mate = np.select([margin > 9.99, margin > 7], [1, 2], 3)
    by_loss = np.digitize(np.nan_to_num(loss(before, after)), THRESHOLDS)
    return np.where(allowed | missed, by_mate, by_loss)


def game_accuracy(pawns: Floats, white_moves: NDArray[np.bool_]) -> dict[str, float | None]:
    """Each colour's accuracy from 0 to 100, or None if it made no move.

    `pawns` is White's evaluation of a game's n + 1 positions, and `white_moves` marks White's
    among its n moves.
    """
    chances = winning_chance(pawns)
    falls = np.diff(chances) * np.where(white_moves, -1, 1)
    accuracies = np.where(falls > 0, 103.1668 * np.exp(-0.043544 * falls) - 2.1669, 100)
    accuracies = accuracies.clip(0, 100)
    size = min(max(len(falls) // 10, 2), 8)
    spreads = sliding_window_view(chances, size).std(axis=1).clip(0.5, 12)
    weights = np.pad(spreads, (size - 2, 0), mode="edge")

    def of_side(own: NDArray[np.bool_]) -> float | None:
        if not own.any():
            return None
        harmonic = 1 / np.mean(1 / np.maximum(accuracies[own], 1))
        return float(harmonic + np.average(accuracies[own], weights=weights[own])) / 2

    return {"white": of_side(white_moves), "black": of_side(~white_moves)}
