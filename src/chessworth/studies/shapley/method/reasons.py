"""Which pieces make a move better than the others, or make a bad move's refutation work.

A piece's weight has two parts. Its effect is how far the move's softmax share among all legal moves
falls without it: the specificity of Puri and others, "Explain Your Move" (arXiv:1912.12191). Its
involvement is the part that it plays in the best line, which catches what removal cannot: a piece
whose job another would do, or whose loss makes the move all the more needed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_boards, from_move
from chessworth.board.position import Positions
from chessworth.board.tactics import numbered, played, points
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

RIVAL_FACTOR, MOVE_FACTOR, LINE_FACTOR, RECHECK_FACTOR = 0.1, 10, 50, 150
"""Of the search limit. A sacrifice looks bad to a short search, so the move gets more nodes than
its many rivals."""
LINE_PLIES = 7

Remarks = Iterator[tuple[chess.Square, str]]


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


class Role(NamedTuple):
    square: chess.Square
    """Where the piece stands before the line."""
    ply: int
    """The move of the line in which it plays this part, from 0."""
    text: str
    """A predicate, such as "plays 7...Nxd5"."""


def departures(board: chess.Board, move: chess.Move) -> dict[chess.Square, chess.Square]:
    """For each piece on the board after the move, by its square then, where it stood before."""
    after, own = played(board, move), board.turn
    squares = {square: square for square in chess.SquareSet(after.occupied)}
    if board.is_castling(move):
        before, now = board.pieces(chess.ROOK, own), after.pieces(chess.ROOK, own)
        squares[(now - before).pop()] = (before - now).pop()
    return squares | {move.to_square: move.from_square}


def _kind(board: chess.Board, square: chess.Square) -> str:
    return chess.piece_name(board.piece_type_at(square) or chess.PAWN)


def _pins(board: chess.Board, front: chess.Square) -> Iterator[tuple[chess.Square, chess.Square]]:
    """Each piece that pins the one on `front` to a dearer piece, and that dearer piece."""
    side = bool(board.color_at(front))
    without = board.copy(stack=False)
    without.remove_piece_at(front)
    for pinner in board.attackers(not side, front):
        uncovered = without.attacks(pinner) & ~board.attacks(pinner) & board.occupied_co[side]
        for behind in uncovered:
            if points(board, behind) > max(points(board, front), points(board, pinner)):
                yield pinner, behind


def _protection(after: chess.Board, square: chess.Square, move: str) -> Remarks:
    """What keeps the piece that has just arrived on `square` from being taken."""
    name, free_takers = chess.square_name(square), False
    for taker in after.attackers(after.turn, square):
        pins = [pin for pin in _pins(after, taker) if square not in chess.SquareSet.ray(*pin)]
        free_takers |= not pins
        for pinner, behind in pins:
            pinned = f"the {_kind(after, taker)} on {chess.square_name(taker)}"
            yield pinner, f"pins {pinned} to the {_kind(after, behind)}, so that {name} is safe"
            yield taker, f"is pinned, and cannot well take on {name}"
    if free_takers:
        guards = after.attackers(not after.turn, square)
        yield from ((guard, f"guards {name} for {move}") for guard in guards)


def _threats(board: chess.Board, move: chess.Move, name: str) -> Remarks:
    """New attacks on what is dearer, unguarded or pinned, by the moved piece or from behind it."""
    after, was = played(board, move), departures(board, move)
    for attacker in chess.SquareSet(after.occupied_co[board.turn]):
        new = after.attacks(attacker) & ~board.attacks(was[attacker])
        for target in new & after.occupied_co[after.turn]:
            behind = [back for pinner, back in _pins(after, target) if pinner == attacker]
            dearer = points(after, target) > points(after, attacker)
            if behind:
                yield target, f"is pinned to the {_kind(after, behind[0])} by {name}"
            elif dearer or not after.is_attacked_by(after.turn, target):
                yield target, f"is attacked by {name}"
            else:
                continue
            if attacker != move.to_square:
                yield attacker, f"is uncovered against the {_kind(after, target)} by {name}"


def _net(after: chess.Board, mover: chess.Square, name: str) -> Remarks:
    """What leaves a king in check with nowhere to go."""
    (king,) = after.pieces(chess.KING, after.turn)
    if not after.is_check() or any(after.generate_legal_moves(chess.BB_SQUARES[king])):
        return
    bare = after.copy(stack=False)
    bare.remove_piece_at(king)
    for square in chess.SquareSet(chess.BB_KING_ATTACKS[king] & ~chess.BB_SQUARES[mover]):
        covering = bare.attackers(not after.turn, square)
        if after.color_at(square) == after.turn:
            if not covering:
                yield square, f"blocks its own king's escape from {name}"
        elif mover not in covering:
            yield from ((guard, f"cuts off the king's escape from {name}") for guard in covering)


def roles(board: chess.Board, line: Sequence[chess.Move], side: chess.Color) -> list[Role]:
    """Who moves and is taken in a legal line, and who makes the moves of `side` work. In order."""
    origins = {square: square for square in chess.SquareSet(board.occupied)}
    found = []
    for ply, move in enumerate(line):
        name, after, was = numbered(board, move), played(board, move), departures(board, move)
        for square in origins.keys() - was.values():
            found.append(Role(origins[square], ply, f"is taken by {name}"))
        origins = {square: origins[before] for square, before in was.items()}
        moved = [square for square, before in was.items() if square != before]
        idle = board.turn != side and ply > 2 and not board.is_capture(move)  # any move would do
        remarks = [(square, f"plays {name}") for square in moved if not idle]
        if board.turn == side:
            remarks += _protection(after, move.to_square, name)
            remarks += _threats(board, move, name)
            remarks += _net(after, move.to_square, name)
        found += [Role(origins[square], ply, text) for square, text in dict.fromkeys(remarks)]
        board = after
    return found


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
