"""A position as a cooperative game: the players are its pieces, all but the kings.

A coalition is an integer whose bit i is set when player i stays on the board. Its worth is
White's expected score, which for an engine comes from `evaluators.protocol.lichess_score`.
"""

from typing import TypeAlias

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_boards, to_board
from chessworth.board.position import KINGS, STATE, TURN, Positions, white_to_move
from chessworth.evaluators.protocol import Evaluator, require

Coalitions: TypeAlias = NDArray[np.int64]

BASE = 0.5
"""The worth of bare kings, and of a position that is illegal whoever is to move."""


def members(coalitions: Coalitions, players: int) -> NDArray[np.int64]:
    """Shape (n, players): 1 where the player is in the coalition, else 0."""
    return coalitions[:, None] >> np.arange(players) & 1


def legal(positions: Positions) -> NDArray[np.bool_]:
    """Which positions are playable and hold no check that no move could have given."""
    result = rules.playable(positions)
    rows = np.flatnonzero(result)
    for row in rows[rules.in_check(positions[rows])]:
        board = to_board(positions[row])
        board.ep_square = None  # whatever removal uncovered this check, the last move did not
        result[row] = board.is_valid()
    return result


def by_the_rules(positions: Positions) -> NDArray[np.float64]:
    """White's score after mate or stalemate, which tables and nets need not cover; else NaN."""
    winner = rules.in_check(positions) * np.where(white_to_move(positions), -1, 1)
    return np.where(rules.degree(positions) == 0, (winner + 1) / 2, np.nan)


class PieceGame:
    """The worth of any coalition of a position's pieces. Each is evaluated once at most."""

    def __init__(self, board: chess.Board, evaluator: Evaluator) -> None:
        self.squares = list(chess.SquareSet(board.occupied & ~board.kings))
        self.players = len(self.squares)
        self.everyone = (1 << self.players) - 1
        self.switched = 0
        """Coalitions so far that were legal only with the other side to move."""
        self.defaulted = 0
        """Coalitions so far that were legal with neither."""
        self._position = from_boards([board])
        self._evaluator = evaluator
        self._worth = {0: BASE}

    @property
    def evaluations(self) -> int:
        """Distinct coalitions valued so far, bare kings included."""
        return len(self._worth)

    def worth(self, coalitions: Coalitions) -> NDArray[np.float64]:
        """White's expected scores; a ChessworthError if the evaluator lacks one."""
        wanted = coalitions.tolist()
        if new := sorted(set(wanted) - self._worth.keys()):
            self._worth.update(zip(new, self._evaluate(np.array(new)).tolist(), strict=True))
        return np.array([self._worth[coalition] for coalition in wanted])

    def _evaluate(self, coalitions: Coalitions) -> NDArray[np.float64]:
        bits = np.array([1 << square for square in self.squares], np.uint64)
        kept = members(coalitions, self.players).astype(np.uint64) @ bits
        positions = np.repeat(self._position, len(coalitions), axis=0)
        positions[:, :STATE] &= (kept | self._position[0, KINGS])[:, None]
        positions = rules.cleaned(positions)

        illegal = ~legal(positions)
        positions[illegal, STATE] ^= TURN
        positions = rules.cleaned(positions)
        usable = ~illegal
        usable[illegal] = legal(positions[illegal])

        scores = np.full(len(coalitions), BASE)
        scores[usable] = by_the_rules(positions[usable])
        live = np.isnan(scores)
        scores[live] = require(self._evaluator, positions[live]).score
        self.switched += int((illegal & usable).sum())
        self.defaulted += int((~usable).sum())
        return scores
