"""Quiet positions: those whose evaluation is about the pieces as they stand."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import from_frame
from chessworth.board.rules import in_check, is_capture


def quiet_mask(frame: pl.DataFrame) -> NDArray[np.bool_]:
    """The labelled rows with no check, where the best move, or else the move played, is no capture.

    In the middle of an exchange the label already counts the recapture, so such rows make the
    piece that is about to be taken look worthless.
    """
    positions = from_frame(frame)
    best, played = frame["best_move"].to_numpy(), frame["move"].to_numpy()
    moves = np.where(best != 0, best, played).astype(np.uint16)
    return ~in_check(positions) & ~is_capture(positions, moves)
