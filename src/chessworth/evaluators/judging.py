"""Judge moves with any evaluator: their values, what they lose by Lichess's rules, and best play.

`loss` and `severity` take pawns, with a forced mate as infinity. Winning chances run from 0 to 100.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import checkers, load, store, whites_turn
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.notation import from_boards, to_move
from chessworth.board.position import Positions
from chessworth.compute.kernels import kernel
from chessworth.evaluators.protocol import Evaluator, complete, lichess_score
from chessworth.evaluators.rules import ending, with_rules

Floats: TypeAlias = NDArray[np.float64]
Judgement: TypeAlias = Literal["inaccuracy", "mistake", "blunder"]

JUDGEMENTS: tuple[Judgement | None, ...] = (None, "inaccuracy", "mistake", "blunder")
"""By severity."""
THRESHOLDS = INACCURACY, MISTAKE, BLUNDER = 5, 10, 15
"""The least loss of winning chance for each."""
LINE_PLIES = 5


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


def after_move(board: chess.Board, move: chess.Move) -> chess.Board:
    """A new board, with as much of the move stack as can repeat."""
    after = board.copy(stack=board.halfmove_clock)
    after.push(move)
    return after


@dataclass(frozen=True)
class MoveValue:
    """A move, with White's expected score and advantage after it."""

    san: str
    uci: str
    score: float
    pawns: float | None


def move_values(board: chess.Board, evaluator: Evaluator) -> list[MoveValue]:
    """Every legal move, the best for the side to move first; of equals, a mate comes first."""
    moves = list(board.legal_moves)
    boards = [after_move(board, move) for move in moves]
    found = complete(with_rules(evaluator).evaluate_boards(boards), evaluator, from_boards(boards))
    sign = -1 if board.turn else 1
    keys = sign * np.nan_to_num(found.pawns), sign * found.score, found.moves_to_mate != 0
    values = []
    for row in np.lexsort(keys):
        move = moves[row]
        pawns = None if np.isnan(found.pawns[row]) else float(found.pawns[row])
        values.append(MoveValue(board.san(move), move.uci(), float(found.score[row]), pawns))
    return values


def best_moves(boards: Sequence[chess.Board], evaluator: Evaluator) -> list[chess.Move | None]:
    """The evaluator's own move, or else the move to the position that it likes most.

    None where the game is over, or where the evaluator knows nothing.
    """
    ruled = with_rules(evaluator)

    def best(board: chess.Board, code: int) -> chess.Move | None:
        if ending(board):
            return None
        if code:
            return to_move(code)
        moves = list(board.legal_moves)
        pawns = ruled.evaluate_boards([after_move(board, move) for move in moves]).advantage
        if np.isnan(pawns).all():
            return None
        return moves[np.nanargmax(pawns if board.turn else -pawns)]

    return list(map(best, boards, ruled.evaluate_boards(boards).best_move.tolist()))


def best_lines(
    boards: Sequence[chess.Board],
    firsts: Sequence[int],
    evaluator: Evaluator,
    plies: int = LINE_PLIES,
) -> list[list[chess.Move]]:
    """From each board, its move code in `firsts` (0 for no line) and the best play after it."""
    lines: list[list[chess.Move]] = [[] for _ in boards]
    ends = list(boards)
    going = {index: to_move(code) for index, code in enumerate(firsts) if code}
    for ply in range(1, plies + 1):
        for index, move in going.items():
            lines[index].append(move)
            ends[index] = after_move(ends[index], move)
        if ply < plies:
            replies = best_moves([ends[index] for index in going], evaluator)
            going = {index: move for index, move in zip(going, replies, strict=True) if move}
    return lines


def in_san(board: chess.Board, line: Sequence[chess.Move]) -> list[str]:
    scratch = board.copy(stack=False)
    return [scratch.san_and_push(move) for move in line]


@kernel
def is_forced_mate(positions: Positions, index: int, plies: int) -> bool:
    """By brute force, whether a position is a mate in `plies` or fewer against any defence.

    The side to move gives the mate if `plies` is odd, and suffers it if that is even.
    """
    line = np.empty((plies + 1, 8), np.uint64)
    moves = np.empty((plies + 1, MAX_MOVES), np.uint16)
    left = np.zeros(plies + 1, np.int64)
    row, ply = load(positions, index), 0
    while True:
        store(line, ply, row)
        left[ply] = generate(row, moves[ply])
        if left[ply] == 0 or ply == plies:
            is_mate = left[ply] == 0 and checkers(row, whites_turn(row)) != 0
            mated = is_mate and (plies - ply) % 2 == 0
            ply -= 1
            # One mating move settles the attacker's turn, and one escape the defender's.
            while ply >= 0 and (left[ply] == 0 or mated == ((plies - ply) % 2 == 1)):
                ply -= 1
            if ply < 0:
                return mated
        left[ply] -= 1
        row = play(load(line, ply), moves[ply, left[ply]])
        ply += 1
