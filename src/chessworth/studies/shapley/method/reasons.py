"""Which pieces make a move better than the others, or make a bad move's refutation work.

A piece's weight has two parts. Its effect is how far the move's softmax share among all legal moves
falls without it: the specificity of Puri and others, "Explain Your Move" (arXiv:1912.12191). Its
involvement is the part that it plays in the best line, which catches what removal cannot: a piece
whose job another would do, or whose loss makes the move all the more needed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_boards, from_move, to_move
from chessworth.board.position import Positions
from chessworth.board.tactics import numbered, played
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import CHECKMATE_PAWNS, Evaluator, lichess_score
from chessworth.studies.shapley.method.contrast import Contrast
from chessworth.studies.shapley.method.game import by_the_rules
from chessworth.studies.shapley.method.roles import Role, departures, roles

Searcher = Callable[[float], Evaluator]
"""Gives the evaluator at a multiple of its node limit. One that does not search ignores that."""

RIVAL_EFFORT, MOVE_EFFORT, LINE_EFFORT, VERDICT_EFFORT = 0.1, 10, 50, 150
"""A sacrifice looks bad to a short search, so the move gets more nodes than its many rivals."""
LINE_PLIES = 7
MISTAKE = 10.0
"""The loss of winning chance, in points of 100, from which Lichess calls a move a mistake."""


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


class _Verdict(NamedTuple):
    best: chess.Move
    loss: float
    reply: chess.Move | None
    judge: str


def _look(
    positions: Positions, evaluator: Evaluator, side: chess.Color
) -> tuple[NDArray[np.float64], NDArray[np.uint16]]:
    """Pawns for `side`, NaN where the evaluator has no answer; and its best moves' codes."""
    pawns = (2 * by_the_rules(positions) - 1) * CHECKMATE_PAWNS
    live, codes = np.isnan(pawns), np.zeros(len(positions), np.uint16)
    found = evaluator.evaluate(positions[live])
    pawns[live], codes[live] = found.advantage, found.best_move
    return pawns if side else -pawns, codes


def _best_move(board: chess.Board, code: int, evaluator: Evaluator) -> chess.Move | None:
    """The move with this code, or for 0 the move to the position that the evaluator likes most."""
    if board.is_game_over():
        return None
    if code:
        return to_move(code)
    _, codes, after = rules.children(from_boards([board]))
    pawns, _ = _look(after, evaluator, board.turn)
    return None if np.isnan(pawns).all() else to_move(codes[np.nanargmax(pawns)])


def _judge(board: chess.Board, move: chess.Move, evaluator: Evaluator) -> _Verdict:
    after = played(board, move)
    pawns, codes = _look(from_boards([board, after]), evaluator, board.turn)
    if np.isnan(pawns[1]):
        raise ChessworthError(
            f"{evaluator.name} has no value for the position after {numbered(board, move)}. Use "
            "an evaluator that covers it."
        )
    best = _best_move(board, codes[0], evaluator) or move
    if not codes[0]:  # without a search, a position's value need not be its best move's
        pawns[:1], _ = _look(from_boards([played(board, best)]), evaluator, board.turn)
    loss = -100 * float(np.diff(lichess_score(pawns))[0])
    if best == move or after.is_checkmate() or loss <= -MISTAKE:  # a search can overlook it
        best, loss = move, 0.0
    return _Verdict(best, max(0.0, loss), _best_move(after, codes[1], evaluator), evaluator.name)


def _extended(
    board: chess.Board, line: Sequence[chess.Move], plies: int, evaluator: Evaluator
) -> list[chess.Move]:
    board = board.copy(stack=False)
    for move in line:
        board.push(move)
    while len(board.move_stack) < plies:
        _, (code,) = _look(from_boards([board]), evaluator, board.turn)
        if not (best := _best_move(board, code, evaluator)):
            break
        board.push(best)
    return board.move_stack


def _without(board: chess.Board, square: chess.Square) -> chess.Board:
    result = board.copy(stack=False)
    result.remove_piece_at(square)
    result.castling_rights = result.clean_castling_rights()
    if result.status() & chess.Status.INVALID_EP_SQUARE:
        result.ep_square = None
    return result


def _shares(
    positions: Positions, move: chess.Move, side: chess.Color, search: Searcher, temperature: float
) -> NDArray[np.float64]:
    """The move's softmax share in each position: 0 where it is illegal, NaN where unknown."""
    parents, codes, after = rules.children(positions)
    chosen = codes == from_move(move)
    rivals = ~chosen & np.isin(parents, parents[chosen])
    odds = np.zeros(len(after))
    for rows, effort in ((chosen, MOVE_EFFORT), (rivals, RIVAL_EFFORT)):
        pawns, _ = _look(after[rows], search(effort), side)
        odds[rows] = np.exp(pawns.clip(-CHECKMATE_PAWNS, CHECKMATE_PAWNS) / temperature)
    totals = np.bincount(parents, np.nan_to_num(odds), len(positions))
    shares = np.zeros(len(positions))
    shares[parents[chosen]] = odds[chosen] / totals[parents[chosen]]
    return shares


def _effects(
    board: chess.Board, move: chess.Move, search: Searcher, temperature: float
) -> dict[chess.Square, float]:
    """The part of the move's share that goes with each piece.

    A piece is left out if its removal would put the wrong king in check.
    """
    boards = {at: _without(board, at) for at in chess.SquareSet(board.occupied & ~board.kings)}
    boards = {square: less for square, less in boards.items() if less.is_valid()}
    positions = from_boards([board, *boards.values()])
    shares = _shares(positions, move, board.turn, search, temperature)
    falls = np.nan_to_num(1 - shares[1:] / shares[0]).clip(0, 1)
    return dict(zip(boards, falls.tolist(), strict=True))


def _involvement(role: Role, start: int, own: bool, weighting: Weighting) -> float:
    """What a mistake itself moves or takes counts like a piece that suffers the refutation."""
    if role.ply < start:
        return weighting.opponent
    return (1 if own else weighting.opponent) * weighting.decay ** ((role.ply - start) // 2)


def _reasons(
    board: chess.Board, line: list[chess.Move], start: int, search: Searcher, weighting: Weighting
) -> list[Reason]:
    """For the move `line[start]`, which is the first or the reply to it."""
    there = played(board, line[0]) if start else board
    effects = _effects(there, line[start], search, weighting.temperature)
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
    board: chess.Board, move: chess.Move, search: Searcher, weighting: Weighting | None = None
) -> MoveReasons:
    """Explain a legal move. A ChessworthError if the evaluator lacks the position after it."""
    verdict = _judge(board, move, search(LINE_EFFORT))
    if verdict.loss >= MISTAKE:  # look again, before calling a deep sacrifice a blunder
        verdict = _judge(board, move, search(VERDICT_EFFORT))
    line, start = [move], 0
    if verdict.reply:
        start = int(verdict.loss >= MISTAKE)
        line = _extended(board, [move, verdict.reply], start + LINE_PLIES, search(LINE_EFFORT))
    replay = board.copy(stack=False)
    sans = [replay.san_and_push(each) for each in line]
    return MoveReasons(
        move=numbered(board, move),
        fen=board.fen(),
        reasons=_reasons(board, line, start, search, weighting or Weighting()),
        line=sans,
        refutation=sans[1] if start else None,
        best=board.san(verdict.best),
        loss=round(verdict.loss, 2),
        judge=verdict.judge,
    )
