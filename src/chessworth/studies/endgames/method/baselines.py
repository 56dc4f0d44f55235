"""What a net has to beat, and what it could hope for: a guess by material, and an engine."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from chessworth.board.position import Positions, from_frame, material_counts, white_to_move
from chessworth.board.symmetry import from_movers_side, hashes
from chessworth.evaluators.protocol import Evaluator, require

CALIBRATION = 2000
"""Validation positions from which an engine's pawns are turned into expected scores."""


def called_rightly(predicted: NDArray[Any], scores: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether the nearest of loss, draw and win is the true result."""
    return np.round(2 * predicted) == 2 * scores


def material_keys(positions: Positions) -> NDArray[np.int64]:
    """Equal where the mover has the same pieces, and the opponent too."""
    return material_counts(from_movers_side(positions)).astype(np.int64) @ 16 ** np.arange(12)


def material_baseline(train: pl.DataFrame, positions: Positions) -> NDArray[np.float64]:
    """The mover's mean score in training with this material; the overall mean for a new one."""
    scores = train["score"].to_numpy().astype(np.float64)
    keys, index = np.unique(material_keys(from_frame(train)), return_inverse=True)
    means, wanted = np.bincount(index, scores) / np.bincount(index), material_keys(positions)
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, means[places], scores.mean())


def _movers_pawns(engine: Evaluator, positions: Positions) -> NDArray[np.float64]:
    return require(engine, positions).pawns * np.where(white_to_move(positions), 1, -1)


def engine_baseline(
    engine: Evaluator, validation: pl.DataFrame, positions: Positions
) -> NDArray[np.float64]:
    """The mover's expected score, by the rising curve of the engine's pawns that fits best.

    Lichess's curve is for people's games, and would make the engine look worse than it is.
    """
    sample = validation[np.argsort(hashes(from_frame(validation)))[:CALIBRATION]]
    pawns, index = np.unique(_movers_pawns(engine, from_frame(sample)), return_inverse=True)
    counts = np.bincount(index)
    curve = isotonic_regression(np.bincount(index, sample["score"]) / counts, weights=counts).x
    return np.interp(_movers_pawns(engine, positions), pawns, curve)
