"""Explain a position by its pieces' Shapley values, and set two explanations side by side."""

import math
from dataclasses import dataclass

import chess
import numpy as np

from chessworth.board.tactics import numbered, played
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.shapley.method.estimate import estimate, smallest_budget
from chessworth.studies.shapley.method.game import (
    BASE,
    KingPlacement,
    PieceGame,
    interactions,
    king_placement,
    shapley_values,
)
from chessworth.studies.shapley.settings import Sampling


@dataclass(frozen=True)
class PieceValue:
    """One piece's part in White's expected score; negative numbers favour Black."""

    square: str
    piece: str
    """Its letter in a FEN: upper case for White."""
    value: float
    stderr: float
    """The sampling error of `value`, 0 when exact. The evaluator's own errors are not in it."""
    removal: float
    """The score with this piece less the score without it, all others staying."""


@dataclass(frozen=True)
class Interaction:
    """What two pieces add to White's score together, beyond what they add apart."""

    squares: tuple[str, str]
    value: float


@dataclass(frozen=True)
class Explanation:
    """White's expected score, `value`, as `base` plus the values of the pieces."""

    fen: str
    evaluator: str
    value: float
    base: float
    exact: bool
    evaluations: int
    """Distinct coalitions valued. The kings' other squares come on top."""
    switched: int
    """Of those, how many were legal only with the other side to move."""
    defaulted: int
    """And how many were legal with neither, and counted as `base`."""
    pieces: list[PieceValue]
    """The largest in size first."""
    interactions: list[Interaction]
    """Every pair, the strongest first; empty unless exact."""
    kings: list[KingPlacement]
    """White's and Black's. These are not Shapley values, and no part of the sum."""


def check_budget(board: chess.Board, sampling: Sampling) -> None:
    players = chess.popcount(board.occupied & ~board.kings)
    if sampling.budget < (least := smallest_budget(players)):
        raise ChessworthError(
            f"A budget of {sampling.budget} is too small for {players} pieces. "
            f"Give {least} or more."
        )


def explain_board(board: chess.Board, evaluator: Evaluator, sampling: Sampling) -> Explanation:
    """Explain a valid board: exactly if the budget covers every coalition, else from a sample.

    Raises ChessworthError if the budget is too small, or the evaluator lacks a coalition.
    """
    check_budget(board, sampling)
    game = PieceGame(board, evaluator)
    # This comes first so that an evaluator that lacks the position itself says just that.
    value = float(game.worth(np.array([game.everyone]))[0])
    names = [chess.square_name(square) for square in game.squares]
    pairs = []
    if exact := game.everyone < sampling.budget:
        table = game.worth(np.arange(game.everyone + 1))
        values, errors = shapley_values(table), np.zeros(game.players)
        pairs = [Interaction((names[i], names[j]), x) for (i, j), x in interactions(table).items()]
    else:
        values, errors = estimate(game.worth, game.players, sampling.budget, sampling.seed)
    removals = value - game.worth(game.everyone ^ 1 << np.arange(game.players))

    on = board.piece_map()
    numbers = np.column_stack([values, errors, removals]).tolist()
    pieces = [
        PieceValue(name, on[square].symbol(), *row)
        for name, square, row in zip(names, game.squares, numbers, strict=True)
    ]
    return Explanation(
        fen=board.fen(),
        evaluator=evaluator.name,
        value=value,
        base=BASE,
        exact=exact,
        evaluations=game.evaluations,
        switched=game.switched,
        defaulted=game.defaulted,
        pieces=sorted(pieces, key=lambda piece: -abs(piece.value)),
        interactions=sorted(pairs, key=lambda pair: -abs(pair.value)),
        kings=[
            king_placement(board, side, value, evaluator) for side in (chess.WHITE, chess.BLACK)
        ],
    )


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
