"""The pages that `chessworth fairy --out` writes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import renderer
from chessworth.pages.html.pictures import save_picture
from chessworth.studies.fairy.figures import move_board, score_board
from chessworth.studies.fairy.method.arrays import imbalance_for
from chessworth.studies.fairy.method.pieces import Piece
from chessworth.studies.fairy.method.played import PlayedValue
from chessworth.studies.fairy.page.charts import odds_chart, value_chart
from chessworth.studies.fairy.page.game import example_game

Table: TypeAlias = tuple[list[str], list[list[str]]]

render = renderer(__file__)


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
    path: Path, method: str, table: Table, found: Mapping[str, Interval], drawn: Sequence[Piece]
) -> None:
    ranked = dict(sorted(found.items(), key=lambda item: -item[1].value))
    boards = [move_board(placed) for placed in drawn]
    chart = value_chart(ranked, method.title())
    body = render("values.html", method=method, table=table, chart=chart, boards=boards)
    save_picture(path, f"{method.title()} values of fairy pieces", body, boards)


def save_played(
    path: Path,
    played: Sequence[PlayedValue],
    calibrated: Mapping[str, Interval],
    published: Mapping[str, float],
) -> None:
    boards = [move_board(each.piece) for each in played]
    pieces = [
        {
            "played": each,
            "calibrated": calibrated[each.piece.name],
            "published": published[each.piece.name],
            "moves": board,
            "chart": odds_chart(each.games, each.fit),
            "game": example_game(each),
        }
        for each, board in zip(played, boards, strict=True)
    ]
    body = render(
        "played.html",
        pieces=pieces,
        imbalance_for=imbalance_for,
    )
    save_picture(path, "Fairy pieces valued by play", body, boards)
