"""A position as a cooperative game among its pieces, all but the kings, and exact Shapley values.

A coalition is an integer whose bit i is set when player i stays on the board. Its worth is
White's expected score, which for an engine comes from `evaluators.protocol.lichess_score`.
A king cannot be removed, so it has no Shapley value; its square is set against the others instead.
"""

from dataclasses import dataclass
from math import comb
from typing import Any, TypeAlias

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_boards, to_board
from chessworth.board.position import KINGS, STATE, TURN, WHITE, Positions
from chessworth.evaluators.protocol import Evaluator, complete
from chessworth.evaluators.rules import LATE_CLOCK, with_rules

Coalitions: TypeAlias = NDArray[np.int64]

BASE = 0.5
"""The worth of bare kings, and of a position that is illegal whoever is to move."""


def members(coalitions: Coalitions, players: int) -> NDArray[np.int64]:
    """Shape (n, players): 1 where the player is in the coalition, else 0."""
    return coalitions[:, None] >> np.arange(players) & 1


def _mean_over_sizes(gains: NDArray[np.float64]) -> float:
    """The mean of a table by coalition in which every size of coalition counts the same."""
    others = gains.size.bit_length() - 1
    weights = np.array([1 / (comb(others, size) * (others + 1)) for size in range(others + 1)])
    return float(gains.ravel() @ weights[np.bitwise_count(np.arange(gains.size))])


def _cube(worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """The table with an axis of length 2 for each player."""
    return worth.reshape((2,) * (len(worth).bit_length() - 1)).T


def shapley_values(worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each player's value, from the worth of all 2^n coalitions."""
    cube = _cube(worth)
    return np.array([_mean_over_sizes(np.diff(cube, axis=i)) for i in range(cube.ndim)])


def interactions(worth: NDArray[np.float64]) -> dict[tuple[int, int], float]:
    """For each pair i < j, what the two add together beyond what they add apart.

    This is Grabisch and Roubens's index: how far i's Shapley value rises when j is always there,
    from when j never is. `shap.ExactExplainer` gives another, the Shapley-Taylor index.
    """
    cube = _cube(worth)
    return {
        (i, j): _mean_over_sizes(np.diff(np.diff(cube, axis=i), axis=j))
        for j in range(cube.ndim)
        for i in range(j)
    }


def product_values(absent: NDArray[Any], present: NDArray[Any]) -> NDArray[Any]:
    """Values in games whose worth is a product of one factor a player, `absent` or `present`.

    All three shapes are (games, players). By Owen's formula a value is the mean gain from joining
    when the others take part with chance q, integrated over q. That is a polynomial, so Gauss's
    rule is exact.
    """
    # An even number of nodes avoids q = ½, where the factors 1 and -1 would average to zero.
    nodes, weights = np.polynomial.legendre.leggauss(2 * (present.shape[1] // 4 + 1))
    others = np.zeros_like(present)
    for chance, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        factors = absent + chance * (present - absent)
        others += weight * factors.prod(axis=1, keepdims=True) / factors
    return (present - absent) * others


def legal(positions: Positions) -> NDArray[np.bool_]:
    """Which positions are playable and hold no check that no move could have given."""
    result = rules.playable(positions)
    rows = np.flatnonzero(result)
    for row in rows[rules.in_check(positions[rows])]:
        board = to_board(positions[row])
        board.ep_square = None  # whatever removal uncovered this check, the last move did not
        result[row] = board.is_valid()
    return result


def at_clock(positions: Positions, clock: int) -> dict[int, chess.Board]:
    """By row, each position's board with this halfmove clock, if it is late enough to count."""
    boards = dict(enumerate(map(to_board, positions))) if clock >= LATE_CLOCK else {}
    for board in boards.values():
        board.halfmove_clock = clock
    return boards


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
        self._clock = board.halfmove_clock
        self._evaluator = with_rules(evaluator)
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
        positions = positions[usable]
        found = self._evaluator.evaluate(positions, at_clock(positions, self._clock))
        scores[usable] = complete(found, self._evaluator, positions).score
        self.switched += int((illegal & usable).sum())
        self.defaulted += int((~usable).sum())
        return scores


@dataclass(frozen=True)
class KingPlacement:
    square: str
    piece: str
    value: float | None
    """White's expected score less its mean with this king on each of its other legal squares.

    None if the evaluator does not cover them all, or if there are none.
    """
    alternatives: int
    """The number of those squares."""


def king_placement(
    board: chess.Board, colour: chess.Color, score: float, evaluator: Evaluator
) -> KingPlacement:
    """Try the king on every empty square, with the same side to move. `score` is the board's."""
    (home,) = board.pieces(chess.KING, colour)
    shifts = np.array([1 << home | 1 << to for to in ~chess.SquareSet(board.occupied)], np.uint64)
    positions = np.repeat(from_boards([board]), len(shifts), axis=0)
    positions[:, KINGS] ^= shifts
    if colour == chess.WHITE:
        positions[:, WHITE] ^= shifts
    positions = rules.cleaned(positions)
    positions = positions[legal(positions)]

    histories = at_clock(positions, board.halfmove_clock)
    scores = with_rules(evaluator).evaluate(positions, histories).score
    known = len(scores) > 0 and not np.isnan(scores).any()
    return KingPlacement(
        chess.square_name(home),
        chess.Piece(chess.KING, colour).symbol(),
        score - float(scores.mean()) if known else None,
        len(scores),
    )
