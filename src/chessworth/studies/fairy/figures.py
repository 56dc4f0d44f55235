"""Boards of a piece's scores and moves, and a plot of values, as SVG."""

from collections.abc import Mapping

import chess
import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from chessworth.board.notation import from_boards, parse_fen
from chessworth.learning.intervals import Interval
from chessworth.pages.boards import SEQUENTIAL, Cell, Scale, board_svg, heatmap_svg
from chessworth.pages.charts import PALETTE
from chessworth.studies.fairy.method.pieces import Piece, piece
from chessworth.studies.fairy.method.published import FEN, Boards
from chessworth.studies.fairy.method.reach import for_colour, reach

_OBSTACLES = "8/8/3p4/4p3/2p5/8/8/8"
_MARKS = {
    (True, True): ("#9ecae1", "●", "moves or captures"),
    (True, False): ("#a1d99b", "○", "moves only"),
    (False, True): ("#fdbe85", "×", "captures only"),
}


def score_board(board: chess.Board, name: str, scores: NDArray[np.float64]) -> Markup:
    """The 64 `scores` of the piece called `name`, on the empty squares of `board`."""
    shown = np.where([board.piece_at(square) is None for square in chess.SQUARES], scores, np.nan)
    scale = Scale(0, max(float(scores.max()), 1), "points", SEQUENTIAL)
    title = f"{name}: total {scores.sum():g}"
    return heatmap_svg(shown, title, scale, number_format="g", board=board)


def article_boards() -> dict[str, Markup]:
    """Heatmaps on the article's position, for the two compounds whose order it disputes."""
    board = parse_fen(FEN)
    boards = Boards(from_boards([board]))
    return {
        name: score_board(board, f"Black {name}", boards.scores(piece(name))[:, 0])
        for name in ("archbishop", "marshall")
    }


def initial(placed: Piece) -> str:
    return placed.name[0].upper()


def move_board(placed: Piece) -> Markup:
    """Where a white piece on d4 goes. A hopper or lame leaper gets some pawns in its way."""
    board = chess.Board.empty()
    if any(ray.manner != "plain" for ray in placed.rays):
        board.set_board_fen(_OBSTACLES)
    found = reach(placed.rays, for_colour(from_boards([board]), white=True))
    walks, attacks = (int(each[63 - chess.D4, 0]) for each in (found.walks, found.attacks))
    cells = {chess.D4: Cell("#ffffff", initial(placed), placed.name, marked=True)}
    for square in chess.SQUARES:
        moves = bool(walks >> 63 - square & 1) and not board.piece_at(square)
        if mark := _MARKS.get((moves, bool(attacks >> 63 - square & 1))):
            cells[square] = Cell(mark[0], mark[1], f"{chess.square_name(square)}: {mark[2]}")
    return board_svg(cells, f"{placed.name} ({placed.betza})", board=board)


def value_plot(values: Mapping[str, Interval]) -> Markup:
    """A bar for each piece from the top down, with its interval."""
    unit, height = 185 / max(found.high for found in values.values()), 28 * len(values) + 28
    row = Markup(
        '<g transform="translate(100 {y})"><text x="-8" y="15" text-anchor="end">{name}</text>'
        '<rect width="{value:.1f}" height="20" rx="3" fill="{colour}"/>'
        '<path d="M{low:.1f} 5v10m0 -5H{high:.1f}m0 -5v10" stroke="#1d232a" fill="none"/>'
        '<text x="{high:.1f}" dx="5" y="15">{pawns:.1f}</text></g>'
    )
    rows = Markup().join(
        row.format(
            y=28 + 28 * index,
            name=name,
            colour=PALETTE[4],
            pawns=found.value,
            **{end: max(pawns, 0) * unit for end, pawns in found._asdict().items()},
        )
        for index, (name, found) in enumerate(values.items())
    )
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 320 {0}" role="img" font-size="14" '
        'font-family="system-ui, sans-serif" aria-label="{1}"><text x="160" y="16" '
        'text-anchor="middle" font-weight="600">{1}</text>{2}</svg>'
    ).format(height, "Pawns by play; a knight is 3.25", rows)
