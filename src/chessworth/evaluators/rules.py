"""The rules of chess round any evaluator: a game that is over has its result, whoever is asked.

A packed position shows mate, stalemate and insufficient material. It has no halfmove clock and no
past, so the fifty-move rule and repetitions need a python-chess board as well. A draw that a
player may claim counts as claimed.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import checkers, load, whites_turn
from chessworth.board.movegen import MAX_MOVES, generate
from chessworth.board.notation import from_boards
from chessworth.board.position import Positions, white_to_move
from chessworth.board.rules import playable
from chessworth.board.walks import is_dead
from chessworth.compute.kernels import kernel
from chessworth.evaluators.protocol import Evaluation, Evaluator

FIFTY_MOVES = 100
"""The halfmove clock at which the game is drawn."""
LATE_CLOCK = 60
"""The halfmove clock from which it counts. Before that a position shares its label with itself at
any clock, as no short search reaches the draw."""
LAST_PLIES = 4
"""So near the fifty-move draw, every line up to it is played out."""


@kernel
def scores_by_rule(positions: Positions) -> NDArray[np.float64]:
    """`final_scores` from the mover's side, for positions that are known to be playable."""
    scores = np.full(len(positions), np.nan)
    moves = np.empty(MAX_MOVES, np.uint16)
    for index in range(len(positions)):
        row = load(positions, index)
        if is_dead(row):
            scores[index] = 0.5
        elif generate(row, moves) == 0:
            scores[index] = 0.0 if checkers(row, whites_turn(row)) else 0.5
    return scores


def final_scores(positions: Positions) -> NDArray[np.float64]:
    """White's score after mate, stalemate or insufficient material; NaN in any other position."""
    legal = playable(positions)
    movers = np.full(len(positions), np.nan)
    movers[legal] = scores_by_rule(positions[legal])
    return np.where(white_to_move(positions), movers, 1 - movers)


def ending(board: chess.Board) -> str | None:
    """How the game has ended, in words; None if it goes on."""
    if not any(board.legal_moves):
        return "checkmate" if board.is_check() else "stalemate"
    if board.is_insufficient_material():
        return "insufficient material"
    if board.halfmove_clock >= FIFTY_MOVES:
        return "the fifty-move rule"
    return "threefold repetition" if board.is_repetition(3) else None


def history_matters(board: chess.Board) -> bool:
    """Whether the clock is late, or a position has repeated since the last capture or pawn move."""
    if board.halfmove_clock >= LATE_CLOCK:
        return True
    replay = board.copy(stack=board.halfmove_clock)
    while replay.move_stack and not replay.is_repetition(2):
        replay.pop()
    return bool(replay.move_stack)


def late_clocks(fens: Sequence[str]) -> dict[int, chess.Board]:
    """By index, the boards of those six-field FENs whose halfmove clock counts."""
    clocks = (int(fen.rsplit(" ", 2)[1]) for fen in fens)
    return {row: chess.Board(fens[row]) for row, clock in enumerate(clocks) if clock >= LATE_CLOCK}


class RuledEvaluator(ABC):
    """An evaluator that obeys the rules. It is only asked about games that go on."""

    name: str
    searches = False
    """Whether each answer takes a search, as an engine's does."""

    def scaled(self, factor: float) -> "RuledEvaluator":
        """The evaluator at so many times its search limit. One that does not search has none."""
        return self

    @abstractmethod
    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        """The evaluator's own opinion. Impossible positions come here too."""

    def evaluate_with_history(self, boards: Sequence[chess.Board]) -> Evaluation:
        """The same, for an evaluator that can use the clock and the moves so far."""
        return self.evaluate_unfinished(from_boards(boards))

    def evaluate(
        self, positions: Positions, histories: Mapping[int, chess.Board] | None = None
    ) -> Evaluation:
        """`histories` gives, by row, the board of each position whose clock or past counts."""
        histories = histories or {}
        results = final_scores(positions)
        for row, board in histories.items():
            if np.isnan(results[row]) and ending(board):
                results[row] = 0.5
        found = Evaluation.of_results(results)

        plain = np.isnan(results)
        with_history = [row for row in histories if plain[row]]
        plain[with_history] = False
        if plain.any():
            found.put(plain, self.evaluate_unfinished(positions[plain]))
        if with_history:
            boards = [histories[row] for row in with_history]
            found.put(with_history, self.evaluate_with_history(boards))
        for row in with_history:
            if self._runs_into_draw(histories[row], found.score[row]):
                found.score[row], found.pawns[row], found.moves_to_mate[row] = 0.5, 0, np.nan
        return found

    def evaluate_boards(self, boards: Sequence[chess.Board]) -> Evaluation:
        """Evaluate python-chess boards, with their clocks and their move stacks."""
        histories = {row: board for row, board in enumerate(boards) if history_matters(board)}
        return self.evaluate(from_boards(boards), histories)

    def _runs_into_draw(self, board: chess.Board, score: float) -> bool:
        """Whether the side that `score` favours is about to be stopped by a draw."""
        if np.isnan(score) or score == 0.5:
            return False
        left = FIFTY_MOVES - board.halfmove_clock
        leader = bool(score > 0.5)
        return self._cannot_win(board.copy(), leader, left if left <= LAST_PLIES else 1)

    def _cannot_win(self, board: chess.Board, leader: chess.Color, plies: int) -> bool:
        if over := ending(board):
            return over != "checkmate" or board.turn == leader
        if plies == 0:
            return False

        def in_vain(move: chess.Move) -> bool:
            board.push(move)
            if board.halfmove_clock:
                result = self._cannot_win(board, leader, plies - 1)
            elif board.turn == leader:
                result = False  # the defender has started the count again
            else:
                score = self.evaluate(from_boards([board])).score[0]
                result = bool(score <= 0.5 if leader else score >= 0.5)
            board.pop()
            return result

        moves = sorted(board.legal_moves, key=board.is_zeroing)  # the cheap ones first
        return (all if board.turn == leader else any)(map(in_vain, moves))


class _Wrapped(RuledEvaluator):
    def __init__(self, evaluator: Evaluator) -> None:
        self.name = evaluator.name
        self._evaluator = evaluator

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        return self._evaluator.evaluate(positions)


def with_rules(evaluator: Evaluator) -> RuledEvaluator:
    """Any evaluator, made to obey the rules. One that does already is returned as it is."""
    return evaluator if isinstance(evaluator, RuledEvaluator) else _Wrapped(evaluator)
