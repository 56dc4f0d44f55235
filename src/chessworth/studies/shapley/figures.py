"""Explanations on boards: red favours White and blue favours Black."""

from typing import NamedTuple

import chess
import numpy as np
from markupsafe import Markup

from chessworth.pages.boards import RED_BLUE, Cell, Scale, board_svg
from chessworth.studies.shapley.method.explanation import Contrast, Explanation, PieceChange


def signed(value: float) -> str:
    return f"{value:+z.3f}"


def piece_label(symbol: str, square: str) -> str:
    """Such as "White rook e3"."""
    piece = chess.Piece.from_symbol(symbol)
    return f"{'White' if piece.color else 'Black'} {chess.piece_name(piece.piece_type)} {square}"


def change_label(change: PieceChange) -> str:
    label = piece_label(change.piece, change.square)
    if change.destination == change.square:
        return label
    return f"{label}-{change.destination}" if change.destination else f"{label}, taken"


def sides(contrast: Contrast) -> tuple[str, str]:
    """What to call the first and the second explanation."""
    if contrast.move:
        return "Before", "After"
    return contrast.first.evaluator, contrast.second.evaluator


class PieceShare(NamedTuple):
    """A piece's value, or for a contrast the change in it."""

    square: str
    label: str
    value: float
    stderr: float


def shares(result: Explanation | Contrast) -> list[PieceShare]:
    if isinstance(result, Contrast):
        return [PieceShare(c.square, change_label(c), c.change, c.stderr) for c in result.changes]
    return [
        PieceShare(p.square, piece_label(p.piece, p.square), p.value, p.stderr)
        for p in result.pieces
    ]


def common_scale(*results: Explanation | Contrast) -> Scale:
    largest = max((abs(share.value) for result in results for share in shares(result)), default=0)
    limit = np.ceil(max(largest, 0.01) * 100) / 100
    return Scale(-limit, limit, "← for Black · expected score · for White →", RED_BLUE)


def values_board(
    result: Explanation | Contrast, title: str = "", scale: Scale | None = None
) -> Markup:
    """The board with each piece's value; for a contrast, the first board with the changes."""
    scale = scale or common_scale(result)
    cells = {
        chess.parse_square(share.square): Cell(
            scale.colour(share.value), signed(share.value), f"{share.label}: {signed(share.value)}"
        )
        for share in shares(result)
    }
    if isinstance(result, Contrast):
        board = chess.Board(result.first.fen)
        usual = f"Change with {result.move}" if result.move else " to ".join(sides(result))
    else:
        board = chess.Board(result.fen)
        usual = f"Shapley values, {'White' if board.turn else 'Black'} to move"
    return board_svg(cells, title or usual, board=board, scale=scale)
