"""One of a piece's games, in the form that game.js steps through."""

from typing import Any

import chess
import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.studies.fairy.figures import initial
from chessworth.studies.fairy.method.arrays import imbalance_for
from chessworth.studies.fairy.method.games import replay
from chessworth.studies.fairy.method.played import PlayedValue
from chessworth.studies.fairy.method.rules import FAIRY, NOBODY, PAWN
from chessworth.studies.fairy.method.search import CHECKMATE, ENDINGS

SYMBOLS = "PpNnBbRrQqKkXx."
"""By man, with X for the fairy piece."""


def _written(move: int, before: NDArray[np.uint8], after: NDArray[np.uint8], fairy: str) -> str:
    """Long algebraic notation. The fairy's letter is in brackets, since it may be a king's too."""
    start, target = move & 63, move >> 6
    kind = before[start] >> 1
    letter = {PAWN: "", FAIRY: f"({fairy})"}.get(kind, SYMBOLS[2 * kind])
    joint = "×" if (after == NOBODY).sum() > (before == NOBODY).sum() else "–"
    promotion = "=Q" if after[target] != before[start] else ""
    return f"{letter}{chess.SQUARE_NAMES[start]}{joint}{chess.SQUARE_NAMES[target]}{promotion}"


def example_game(played: PlayedValue) -> dict[str, Any]:
    """The first game with the piece as White and the least odds; one played to mate, if any is."""
    order = [~pl.col("white"), pl.col("odds").abs(), pl.col("ending") != CHECKMATE]
    game = played.games.sort(order, maintain_order=True).row(0, named=True)
    boards, letter = replay(game["board"], game["moves"]), initial(played.piece)
    steps = [{"text": "Start", "squares": list[int]()}]
    for ply, move in enumerate(game["moves"]):
        number = f"{ply // 2 + 1}{'…' if ply % 2 else '.'}"
        text = f"{number} {_written(move, boards[ply], boards[ply + 1], letter)}"
        steps.append({"text": text, "squares": [move & 63, move >> 6]})
    return {
        "imbalance": str(imbalance_for(game["assumed"])),
        "odds": game["odds"],
        "result": {1: "White wins", 0.5: "Drawn", 0: "Black wins"}[game["score"]],
        "ending": ENDINGS[game["ending"]],
        "letter": letter,
        "boards": ["".join(SYMBOLS[man] for man in board) for board in boards],
        "steps": steps,
    }
