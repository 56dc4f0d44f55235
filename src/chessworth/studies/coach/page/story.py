"""A reviewed game in a few sentences, each with the ply that shows it."""

import chess
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chessworth.studies.coach.method.judgement import MISTAKE
from chessworth.studies.coach.method.pieces import PieceHistory
from chessworth.studies.coach.method.review import Review, ReviewedMove
from chessworth.studies.coach.page.words import numbered

MOST = 3
STEADY = 6
"""The plies for which a piece must hold a value, before and after a change."""
LEAST_CHANGE = 1.25
"""In pawns."""
UNDECIDED = 35
"""Values are compared only within this many points of an even game: past that they shrink."""


def mark(move: ReviewedMove) -> str:
    return {"inaccuracy": "?!", "mistake": "?", "blunder": "??"}.get(move.judgement or "", "")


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
        text = (
            f"{played}{mark(move)} {effect}cut {move.colour.title()}'s winning chance from "
            f"{after + move.loss:.0f}% to {after:.0f}%. Better was {best}."
        )
        sentences.append((move.ply, text))
    return sorted(sentences)


def piece_name(piece: PieceHistory) -> str:
    return f"{piece.piece} from {piece.start}"


def _change(found: Review, piece: PieceHistory) -> tuple[float, int, str] | None:
    chances = np.array([found.chance, *(move.chance for move in found.moves)])
    trend = np.where(np.abs(chances - 50) <= UNDECIDED, np.array(piece.trend, float), np.nan)
    if len(trend) < 2 * STEADY:
        return None
    levels = np.median(sliding_window_view(trend, STEADY), axis=1)
    changes = np.nan_to_num(levels[STEADY:] - levels[:-STEADY])
    start = int(np.abs(changes).argmax())
    if abs(changes[start]) < LEAST_CHANGE:
        return None
    ply = start + STEADY + STEADY // 2
    number = (chess.Board(found.fen).ply() + start + STEADY - 1) // 2 + 1
    text = (
        f"Around move {number}, {piece.colour.title()}'s {piece.piece} on {piece.squares[ply]} "
        f"{'rose' if changes[start] > 0 else 'fell'} from {levels[start]:.1f} to "
        f"{levels[start + STEADY]:.1f} pawns."
    )
    return abs(changes[start]) / np.sqrt(max(levels[start], levels[start + STEADY], 1)), ply, text


def piece_changes(found: Review) -> list[tuple[int, str]]:
    """The largest lasting changes in the worth of a knight, bishop, rook or queen."""
    changes = (_change(found, piece) for piece in found.pieces if piece.piece != "pawn")
    return sorted((ply, text) for _, ply, text in sorted(filter(None, changes))[-MOST:])
