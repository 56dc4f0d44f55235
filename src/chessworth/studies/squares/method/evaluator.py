"""A saved square model as an evaluator. Either method comes down to a table, so needs no torch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import STATE, Positions, piece_count, white_to_move
from chessworth.evaluators.protocol import Evaluation
from chessworth.learning.saved import SavedModel
from chessworth.studies.squares.method.estimate import state_rows
from chessworth.studies.squares.method.sample import (
    METHODS,
    PLACEMENTS,
    Floats,
    Sample,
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


def model_predictions(
    table: SquareTable, sample: Sample, method: str
) -> tuple[NDArray[np.intp], Floats, Floats]:
    """For each example of a `method`: its position's index, the prediction and the target.

    An example of the paper's is a piece. One of the adjusted method is a quiet position, which a
    table of either method can be asked about.
    """
    if method == "paper":
        states, targets = state_rows(sample)
        rows = np.concatenate([own.nonzero()[0] for own in sample.own()])
        return rows, table.table[0][states], targets.astype(np.float64)
    quiet = sample.rows_of("adjusted")
    positions = quiet.positions
    positions[:, STATE] = quiet.turn > 0
    return np.flatnonzero(sample.quiet), table.evaluate(positions).pawns, quiet.pawns


def from_saved(model: SavedModel, name: str) -> SquareTable:
    method = model.config["method"]
    if method not in METHODS:
        raise ValueError(f"no method is called {method!r}")
    table = model.weights["table"].astype(np.float64).reshape(2, 2 * PLACEMENTS)
    return SquareTable(name, method, table, model.weights["move"].astype(np.float64).reshape(2))
