"""A reviewed game in a few sentences, each with the ply that shows it."""

from collections.abc import Iterator

import chess
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chessworth.evaluators.judging import INACCURACY, MISTAKE
from chessworth.studies.coach.method.review import PieceHistory, Review, ReviewedMove
from chessworth.studies.coach.page.words import numbered

MOST = 3
STEADY = 8
"""The plies for which a piece must hold a value, before and after a change."""
LEAST_CHANGE = 0.15
"""Of the higher of the two values, which must be a pawn or more."""


def mark(move: ReviewedMove) -> str:
    return {"inaccuracy": "?!", "mistake": "?", "blunder": "??"}.get(move.judgement or "", "")


def cost(move: ReviewedMove) -> str:
    """Why a move was judged. In a decided game that can only be a mate."""
    if move.loss >= INACCURACY:
        draw = named_draw(move)
        return f"loses {move.loss:.0f} points" + (f" to {draw}" if draw else "")
    return "misses a mate" if move.mate is None else "allows a mate"


def named_draw(move: ReviewedMove) -> str | None:
    """Such as "stalemate", if the move ends the game in a draw."""
    if move.ending in (None, "checkmate"):
        return None
    return move.ending if move.ending == "stalemate" else f"a draw by {move.ending}"


def piece_name(piece: PieceHistory) -> str:
    """Such as "bishop from f8", which is its name all through the game."""
    return f"{piece.piece} from {piece.start}"


def numbered_line(found: Review, ply: int, line: list[str]) -> list[str]:
    """A line that starts in place of the move `ply`."""
    board = chess.Board(found.fen)
    for move in found.moves[: ply - 1]:
        board.push_san(move.san)
    return numbered(board, line)


def turning_points(found: Review) -> list[tuple[int, str]]:
    """The costliest mistakes, in the order of play."""
    mistakes = [move for move in found.moves if move.loss >= MISTAKE]
    sentences = []
    for move in sorted(mistakes, key=lambda move: -move.loss)[:MOST]:
        played, best = (numbered_line(found, move.ply, [san])[0] for san in (move.san, move.best))
        after = move.chance if move.colour == "white" else 100 - move.chance
        effect = f"left the {move.hung} to be taken, and " if move.hung else ""
        if draw := named_draw(move):
            effect = f"ended the game in {draw}, and "
        text = (
            f"{played}{mark(move)} {effect}cut {move.colour.title()}'s winning chance from "
            f"{after + move.loss:.0f}% to {after:.0f}%. Better was {best}."
        )
        sentences.append((move.ply, text))
    return sorted(sentences)


def _side_changes(found: Review, colour: str) -> Iterator[tuple[float, int, str]]:
    pieces = [piece for piece in found.pieces if piece.colour == colour and piece.piece != "pawn"]
    if not pieces or len(found.moves) < 2 * STEADY:
        return
    trends = np.array([piece.trend for piece in pieces], float)
    levels = np.median(sliding_window_view(trends, STEADY, axis=1), axis=2)
    before, after = levels[:, :-STEADY], levels[:, STEADY:]
    shares = (after - before) / np.maximum(np.maximum(before, after), 1)
    for index, piece in enumerate(pieces):
        # What all of a side's pieces do together says nothing about this one.
        others = np.ma.masked_invalid(np.delete(shares, index, axis=0))
        common = np.ma.median(others, axis=0).filled(0) if len(others) else 0
        sizes = np.nan_to_num(np.minimum(np.abs(shares[index]), np.abs(shares[index] - common)))
        start = int(sizes.argmax())
        if sizes[start] >= LEAST_CHANGE:
            ply, old, new = start + STEADY, before[index, start], after[index, start]
            square = piece.squares[ply]
            place = "" if square == piece.start else f", now on {square},"
            text = (
                f"Around move {(chess.Board(found.fen).ply() + ply - 1) // 2 + 1}, "
                f"{colour.title()}'s {piece_name(piece)}{place} "
                f"{'rose' if new > old else 'fell'} from {old:.1f} to {new:.1f} pawns."
            )
            yield sizes[start], ply, text


def piece_changes(found: Review) -> list[tuple[int, str]]:
    """The largest lasting changes in the worth of a knight, bishop, rook or queen."""
    changes = sorted([*_side_changes(found, "white"), *_side_changes(found, "black")])
    return sorted((ply, text) for _, ply, text in changes[-MOST:])
