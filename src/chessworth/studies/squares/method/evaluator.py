"""A saved square model as an evaluator. Either method comes down to a table, so needs no torch."""

from dataclasses import dataclass

import numpy as np

from chessworth.board.position import Positions, piece_count, white_to_move
from chessworth.evaluators.protocol import Evaluation
from chessworth.learning.saved import SavedModel
from chessworth.studies.squares.method.sample import (
    METHODS,
    PLACEMENTS,
    Floats,
    is_endgame,
    state_matrix,
)


@dataclass(frozen=True)
class SquareTable:
    """The adjusted method adds up the pieces' values.

    Under the paper's, each piece is a guess at the whole evaluation, so they are averaged.
    """

    name: str
    method: str
    table: Floats
    """Shape (2, 768): each state's value for its owner, in the middlegame and in the endgame."""
    move: Floats
    """Shape (2,): what having the move is worth in each."""

    def evaluate(self, positions: Positions) -> Evaluation:
        for_white = self.table * np.repeat([1, -1], PLACEMENTS)
        phase = is_endgame(positions).astype(np.intp)
        pawns = (state_matrix(positions) @ for_white.T)[np.arange(len(positions)), phase]
        if self.method == "paper":
            pawns /= piece_count(positions)
        turn = np.where(white_to_move(positions), 1, -1)
        return Evaluation.of_pawns(pawns + turn * self.move[phase])


def from_saved(model: SavedModel, name: str) -> SquareTable:
    method = model.config["method"]
    if method not in METHODS:
        raise ValueError(f"no method is called {method!r}")
    table = model.weights["table"].astype(np.float64).reshape(2, 2 * PLACEMENTS)
    return SquareTable(name, method, table, model.weights["move"].astype(np.float64).reshape(2))
