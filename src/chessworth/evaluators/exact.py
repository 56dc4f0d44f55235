"""What tablebases and label tables share: exact win, draw or loss values."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import Positions, white_to_move
from chessworth.evaluators.protocol import Evaluation
from chessworth.evaluators.rules import RuledEvaluator


def wdl_score(wdl: NDArray[np.float64], cursed_as_draw: bool = True) -> NDArray[np.float64]:
    """Syzygy's -2 to 2 as 0, ½ or 1. Values ±1 are results that the fifty-move rule spoils."""
    return (np.sign(np.trunc(wdl / 2) if cursed_as_draw else wdl) + 1) / 2


class ExactEvaluator(RuledEvaluator):
    @abstractmethod
    def wdl(self, positions: Positions) -> NDArray[np.float64]:
        """-2 to 2 for the side to move, with the fifty-move clock at zero; NaN where unknown."""

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        score = wdl_score(self.wdl(positions))
        return Evaluation.of_scores(np.where(white_to_move(positions), score, 1 - score))
