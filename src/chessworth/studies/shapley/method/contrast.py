"""Two explanations side by side: before and after a move, or by two evaluators."""

import math
from dataclasses import dataclass

import chess

from chessworth.board.tactics import numbered, played
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.shapley.method.explanation import Explanation, explain_board
from chessworth.studies.shapley.settings import Sampling


@dataclass(frozen=True)
class PieceChange:
    """One piece's Shapley value in the first explanation and in the second."""

    square: str
    piece: str
    destination: str | None
    """Its square in the second; None if it was captured, which makes `second` zero."""
    first: float
    second: float
    change: float
    stderr: float


@dataclass(frozen=True)
class Contrast:
    """The changes sum to `second.value - first.value`."""

    move: str | None
    """The move between the two, such as "17...Be6"; None when evaluators are compared."""
    first: Explanation
    second: Explanation
    changes: list[PieceChange]
    """The largest in size first."""


def _independent(sampling: Sampling) -> Sampling:
    """Another sample for the second explanation, so that the two variances simply add."""
    return sampling.model_copy(update={"seed": sampling.seed + 1})


def _changes(
    first: Explanation, second: Explanation, moved: dict[str, str | None]
) -> list[PieceChange]:
    later = {piece.square: (piece.value, piece.stderr) for piece in second.pieces}
    changes = []
    for old in first.pieces:
        to = moved.get(old.square, old.square)
        value, error = later[to] if to else (0.0, 0.0)
        change, stderr = value - old.value, math.hypot(error, old.stderr)
        changes.append(PieceChange(old.square, old.piece, to, old.value, value, change, stderr))
    return sorted(changes, key=lambda piece: -abs(piece.change))


def compare_evaluators(
    board: chess.Board, one: Evaluator, other: Evaluator, sampling: Sampling
) -> Contrast:
    first = explain_board(board, one, sampling)
    second = explain_board(board, other, _independent(sampling))
    return Contrast(None, first, second, _changes(first, second, {}))


def contrast_move(
    board: chess.Board, move: chess.Move, evaluator: Evaluator, sampling: Sampling
) -> Contrast:
    """Explain a legal move. A promoted pawn stays the same player."""
    after = played(board, move)
    own, enemy = board.turn, not board.turn
    # Kings aside, one piece of the mover's changes square at most: in castling it is the rook.
    left = board.occupied_co[own] & ~after.occupied_co[own] & ~board.kings
    reached = after.occupied_co[own] & ~board.occupied_co[own] & ~after.kings
    taken = board.occupied_co[enemy] & ~after.occupied_co[enemy]
    moved: dict[str, str | None] = dict.fromkeys(map(chess.square_name, chess.SquareSet(taken)))
    if left:
        moved[chess.square_name(chess.lsb(left))] = chess.square_name(chess.lsb(reached))

    first = explain_board(board, evaluator, sampling)
    second = explain_board(after, evaluator, _independent(sampling))
    return Contrast(numbered(board, move), first, second, _changes(first, second, moved))
