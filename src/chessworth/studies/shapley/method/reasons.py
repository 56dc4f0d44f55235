"""Which pieces make a move better than the others, or make a bad move's refutation work.

A piece's weight has two parts. Its effect is how far the move's softmax share among all legal moves
falls without it: the specificity of Puri and others, "Explain Your Move" (arXiv:1912.12191). Its
involvement is the part that it plays in the best line, which catches what removal cannot: a piece
whose job another would do, or whose loss makes the move all the more needed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_boards, from_move
from chessworth.board.position import Positions
from chessworth.board.tactics import numbered, played
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.judging import (
    MISTAKE,
    after_move,
    best_lines,
    best_moves,
    in_san,
    winning_chance,
)
from chessworth.evaluators.protocol import CHECKMATE_PAWNS
from chessworth.evaluators.rules import RuledEvaluator
from chessworth.studies.shapley.method.explanation import Contrast
from chessworth.studies.shapley.method.roles import Role, departures, roles

RIVAL_FACTOR, MOVE_FACTOR, LINE_FACTOR, RECHECK_FACTOR = 0.1, 10, 50, 150
"""Of the search limit. A sacrifice looks bad to a short search, so the move gets more nodes than
its many rivals."""
LINE_PLIES = 7


class Weighting(NamedTuple):
    temperature: float = 2.0
    """Of the softmax, in pawns."""
    decay: float = 0.5
    """What a role counts for each full move that it comes later in the line."""
    opponent: float = 0.25
    """What a role counts for a piece of the side that suffers the line."""
    bystander: float = 0.5
    """What the effect counts for a piece with no role. Any loss of material has some effect."""


@dataclass(frozen=True)
class Reason:
    square: str
    """Where the piece stands before the move."""
    piece: str
    """Its letter in a FEN: upper case for White."""
    weight: float
    """From 0 to 1: how much it matters to the move, or to the refutation."""
    effect: float
    """From 0 to 1: how much of that move's share among the legal moves goes with the piece."""
    roles: list[str]
    """What it does in the line, such as "plays 7...Nxd5", the earliest first."""


@dataclass(frozen=True)
class MoveReasons:
    move: str
    """Such as "7.Bxd5"."""
    fen: str
    """The position before it."""
    reasons: list[Reason]
    """Every piece but the kings, the greatest weight first."""
    line: list[str]
    """The move and the best play after it, in SAN."""
    refutation: str | None
    """The best reply, if the move is a mistake. The reasons are then for that reply."""
    best: str
    """The best move that the evaluator found, in SAN."""
    loss: float
    """The mover's winning chance after `best` less that after the move, from 0 to 100."""
    judge: str
    """The evaluator that found `best` and `loss`."""


@dataclass(frozen=True)
class MoveExplanation(Contrast, MoveReasons):
    """A move's reasons, and the change in each piece's Shapley value."""

    move: str


class _JudgedMove(NamedTuple):
    best: chess.Move
    loss: float
    reply: chess.Move | None
    judge: str


def _judge(board: chess.Board, move: chess.Move, evaluator: RuledEvaluator) -> _JudgedMove:
    after = after_move(board, move)
    best, reply = best_moves([board, after], evaluator)
    best = best or move
    # Without a search, a position's value need not be that of its best move.
    before = board if evaluator.searches else after_move(board, best)
    pawns = evaluator.evaluate_boards([before, after]).advantage * (1 if board.turn else -1)
    if np.isnan(pawns[1]):
        raise ChessworthError(
            f"{evaluator.name} has no value for the position after {numbered(board, move)}. Use "
            "an evaluator that covers it."
        )
    loss = -float(np.diff(winning_chance(pawns))[0])
    if best == move or after.is_checkmate() or loss <= -MISTAKE:  # a search can overlook it
        best, loss = move, 0.0
    return _JudgedMove(best, max(0.0, loss), reply, evaluator.name)


def _without(board: chess.Board, square: chess.Square) -> chess.Board:
    result = board.copy(stack=False)
    result.remove_piece_at(square)
    result.castling_rights = result.clean_castling_rights()
    if result.status() & chess.Status.INVALID_EP_SQUARE:
        result.ep_square = None
    return result


def _shares(
    positions: Positions,
    move: chess.Move,
    side: chess.Color,
    evaluator: RuledEvaluator,
    temperature: float,
) -> NDArray[np.float64]:
    """The move's softmax share in each position: 0 where it is illegal, NaN where unknown."""
    parents, codes, after = rules.children(positions)
    chosen = codes == from_move(move)
    rivals = ~chosen & np.isin(parents, parents[chosen])
    odds = np.zeros(len(after))
    for rows, factor in ((chosen, MOVE_FACTOR), (rivals, RIVAL_FACTOR)):
        pawns = evaluator.scaled(factor).evaluate(after[rows]).advantage * (1 if side else -1)
        odds[rows] = np.exp(pawns.clip(-CHECKMATE_PAWNS, CHECKMATE_PAWNS) / temperature)
    totals = np.bincount(parents, np.nan_to_num(odds), len(positions))
    shares = np.zeros(len(positions))
    shares[parents[chosen]] = odds[chosen] / totals[parents[chosen]]
    return shares


def _effects(
    board: chess.Board, move: chess.Move, evaluator: RuledEvaluator, temperature: float
) -> dict[chess.Square, float]:
    """The part of the move's share that goes with each piece.

    A piece is left out if its removal would put the wrong king in check.
    """
    boards = {at: _without(board, at) for at in chess.SquareSet(board.occupied & ~board.kings)}
    boards = {square: less for square, less in boards.items() if less.is_valid()}
    positions = from_boards([board, *boards.values()])
    shares = _shares(positions, move, board.turn, evaluator, temperature)
    falls = np.nan_to_num(1 - shares[1:] / shares[0]).clip(0, 1)
    return dict(zip(boards, falls.tolist(), strict=True))


def _involvement(role: Role, start: int, own: bool, weighting: Weighting) -> float:
    """What a mistake itself moves or takes counts like a piece that suffers the refutation."""
    if role.ply < start:
        return weighting.opponent
    return (1 if own else weighting.opponent) * weighting.decay ** ((role.ply - start) // 2)


def _reasons(
    board: chess.Board,
    line: list[chess.Move],
    start: int,
    evaluator: RuledEvaluator,
    weighting: Weighting,
) -> list[Reason]:
    """For the move `line[start]`, which is the first or the reply to it."""
    there = played(board, line[0]) if start else board
    effects = _effects(there, line[start], evaluator, weighting.temperature)
    if start:
        was = departures(board, line[0])
        effects = {was[square]: effect for square, effect in effects.items()}
    found, reasons = roles(board, line, there.turn), []
    for square, piece in board.piece_map(mask=~board.kings).items():
        parts, effect = [role for role in found if role.square == square], effects.get(square, 0.0)
        own = piece.color == there.turn
        involvement = max((_involvement(role, start, own, weighting) for role in parts), default=0)
        weight = (involvement + effect * (1 if parts else weighting.bystander)) / 2
        name, texts = chess.square_name(square), list(dict.fromkeys(role.text for role in parts))
        reasons.append(Reason(name, piece.symbol(), round(weight, 4), round(effect, 4), texts))
    return sorted(reasons, key=lambda reason: (-reason.weight, reason.square))


def find_reasons(
    board: chess.Board,
    move: chess.Move,
    evaluator: RuledEvaluator,
    weighting: Weighting | None = None,
) -> MoveReasons:
    """Explain a legal move. A ChessworthError if the evaluator lacks the position after it."""
    judged = _judge(board, move, evaluator.scaled(LINE_FACTOR))
    if judged.loss >= MISTAKE:  # look again, before calling a deep sacrifice a blunder
        judged = _judge(board, move, evaluator.scaled(RECHECK_FACTOR))
    line, start = [move], 0
    if judged.reply:
        start = int(judged.loss >= MISTAKE)
        after, plies = after_move(board, move), start + LINE_PLIES - 1
        line += best_lines(
            [after], [from_move(judged.reply)], evaluator.scaled(LINE_FACTOR), plies
        )[0]
    sans = in_san(board, line)
    return MoveReasons(
        move=numbered(board, move),
        fen=board.fen(),
        reasons=_reasons(board, line, start, evaluator, weighting or Weighting()),
        line=sans,
        refutation=sans[1] if start else None,
        best=board.san(judged.best),
        loss=round(judged.loss, 2),
        judge=judged.judge,
    )
