"""Check an explanation against what the paper published and claimed."""

import itertools
from collections.abc import Iterator, Sequence

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.studies.shapley.method.explanation import Explanation
from chessworth.studies.shapley.settings import Example, PieceClaim

Explained = Sequence[tuple[Example, Explanation]]

Z_95 = 1.96
TIE = 0.005
"""Margins under this decide nothing: even exact values hold the engine's own noise."""


def example_board(example: Example) -> chess.Board:
    """The example's board; a ChessworthError if it is impossible or lacks a piece that is named."""
    try:
        board = parse_fen(example.fen)
    except ChessworthError as error:
        raise ChessworthError(f"Position '{example.name}': {error}") from None
    for square in (*example.published, *(example.claim.squares if example.claim else ())):
        if board.piece_type_at(chess.parse_square(square)) in (None, chess.KING):
            raise ChessworthError(
                f"Position '{example.name}' names {square}, which is empty or holds a king. "
                "Correct the square or the FEN."
            )
    return board


def _margins(claim: PieceClaim, explanation: Explanation) -> Iterator[tuple[float, float]]:
    """By how much each condition holds, and a bound on its error whatever the correlations."""
    on = {piece.square: piece for piece in explanation.pieces}
    for a, b in claim.outweighs:
        yield abs(on[a].value) - abs(on[b].value), on[a].stderr + on[b].stderr
    for a in claim.hinders:
        yield on[a].value * (-1 if on[a].piece.isupper() else 1), on[a].stderr
    for a, b in itertools.combinations(claim.alike, 2):
        yield claim.tolerance - abs(on[a].value - on[b].value), on[a].stderr + on[b].stderr
    if group := [on[square] for square in claim.cancel]:
        total = sum(piece.value for piece in group)
        yield claim.tolerance - abs(total), sum(piece.stderr for piece in group)


def holds(claim: PieceClaim, explanation: Explanation) -> bool | None:
    """Whether every condition holds; None when a tie or a 95% interval leaves it open."""
    ratios = [margin / max(Z_95 * error, TIE) for margin, error in _margins(claim, explanation)]
    return None if abs(min(ratios)) <= 1 else min(ratios) > 0


def published_gaps(example: Example, explanation: Explanation) -> list[float]:
    """How far each published value is from ours."""
    values = {piece.square: piece.value for piece in explanation.pieces}
    return [abs(values[square] - value) for square, value in example.published.items()]
