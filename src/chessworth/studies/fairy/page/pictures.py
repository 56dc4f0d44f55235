"""The pages that `chessworth fairy --out` writes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import chess
import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import renderer
from chessworth.pages.html.pictures import save_picture
from chessworth.studies.fairy.figures import initial, move_board, score_board
from chessworth.studies.fairy.method.games import imbalance_for, replay
from chessworth.studies.fairy.method.pieces import Piece
from chessworth.studies.fairy.method.played import PlayedValue
from chessworth.studies.fairy.method.rules import FAIRY, NO_PIECE, PAWN
from chessworth.studies.fairy.method.search import CHECKMATE, ENDINGS
from chessworth.studies.fairy.page.charts import odds_chart, value_chart

SYMBOLS = "PpNnBbRrQqKkXx."
"""By piece, with X for the fairy piece."""

Table: TypeAlias = tuple[list[str], list[list[str]]]

render = renderer(__file__)


def _written(move: int, before: NDArray[np.uint8], after: NDArray[np.uint8], fairy: str) -> str:
    """Long algebraic notation. The fairy's letter is in brackets, since it may be a king's too."""
    start, target = move & 63, move >> 6
    kind = before[start] >> 1
    letter = {PAWN: "", FAIRY: f"({fairy})"}.get(kind, SYMBOLS[2 * kind])
    joint = "×" if (after == NO_PIECE).sum() > (before == NO_PIECE).sum() else "–"
    promotion = "=Q" if after[target] != before[start] else ""
    return f"{letter}{chess.SQUARE_NAMES[start]}{joint}{chess.SQUARE_NAMES[target]}{promotion}"


def _example_game(played: PlayedValue) -> dict[str, Any]:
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
        "boards": ["".join(SYMBOLS[piece] for piece in board) for board in boards],
        "steps": steps,
    }


def save_published(
    path: Path,
    table: Table,
    board: chess.Board,
    colour: str,
    scores: Mapping[str, NDArray[np.float64]],
) -> None:
    drawn = [score_board(board, f"{colour.title()} {name}", each) for name, each in scores.items()]
    body = render("published.html", fen=board.fen(), table=table, boards=drawn)
    save_picture(path, "Fairy pieces by Neoliminal's method", body, drawn)


def save_values(
    path: Path,
    method: str,
    table: Table,
    found: Mapping[str, Interval],
    drawn: Sequence[Piece],
    calibration: str | None = None,
) -> None:
    ranked = dict(sorted(found.items(), key=lambda item: -item[1].value))
    boards = [move_board(placed) for placed in drawn]
    chart = value_chart(ranked, method.title())
    body = render("values.html", table=table, chart=chart, boards=boards, calibration=calibration)
    save_picture(path, f"{method.title()} values of fairy pieces", body, boards)


def save_played(
    path: Path,
    played: Sequence[PlayedValue],
    calibrated: Mapping[str, Interval],
    published: Mapping[str, float],
    calibration: str | None,
) -> None:
    boards = [move_board(each.piece) for each in played]
    pieces = [
        {
            "played": each,
            "calibrated": calibrated[each.piece.name],
            "published": published[each.piece.name],
            "moves": board,
            "chart": odds_chart(each.games, each.fit),
            "game": _example_game(each),
        }
        for each, board in zip(played, boards, strict=True)
    ]
    body = render(
        "played.html", pieces=pieces, imbalance_for=imbalance_for, calibration=calibration
    )
    save_picture(path, "Fairy pieces valued by play", body, boards)
