"""Influence and engagement diagrams, constraint maps and scores, on boards."""

from collections.abc import Sequence

import chess
from markupsafe import Markup

from chessworth.pages.boards import Cell, Scale, board_svg
from chessworth.studies.influence.method.diagrams import PieceActivity, PositionActivity, describe
from chessworth.studies.influence.method.features import ScoreDistribution

EXAMPLE = "r3k2r/p1p2ppp/3bb3/1p1n4/3Pp2q/5PN1/PP1P1QPP/RNB1KB1R b KQkq - 4 13"
"""Jerz's first position, from analysis of the game Estrin against Berliner."""

_ORDERS = {"1": "#2171b5", "2": "#8fc1e1", "3": "#e3eef9", "X": "#f6c088"}
_ATTACKERS = {"P": "#f1a340", "N": "#fdd49e", "R": "#fff3df", "Q": "#f7f7f7", "K": "#d9d9d9"}


def _marks(diagram: Sequence[str]) -> dict[int, str]:
    return {at: mark for at, mark in enumerate("".join(reversed(diagram))) if mark != "."}


def label(piece: PieceActivity) -> str:
    return f"{piece.colour} {piece.piece} on {piece.square}"


def piece_boards(board: chess.Board, piece: PieceActivity) -> list[Markup]:
    """The influence diagram, then the engagement diagram."""
    drawn = []
    for name, diagram in (("Influence", piece.influence), ("Engagement", piece.engagement)):
        cells = {
            square: Cell(_ORDERS[mark], mark) if mark in _ORDERS else Cell("#fff", marked=True)
            for square, mark in _marks(diagram).items()
        }
        drawn.append(board_svg(cells, f"{name}: {label(piece)}", board=board))
    return drawn


def constraint_boards(board: chess.Board, found: PositionActivity) -> list[Markup]:
    return [
        board_svg(
            {at: Cell(_ATTACKERS[mark.upper()], mark) for at, mark in _marks(diagram).items()},
            f"{colour.title()}'s constraint map",
            board=board,
        )
        for colour, diagram in found.constraint_maps.items()
    ]


def score_board(board: chess.Board, found: PositionActivity) -> Markup:
    scale = Scale(0, 100, "percentile for its kind; trapped pieces are outlined")
    cells = {
        chess.parse_square(piece.square): Cell(
            scale.colour(piece.percentile),
            f"{piece.percentile:.0f}",
            f"{label(piece)}: score {piece.score:g}, usually {piece.usual:g}",
            marked=piece.trapped,
        )
        for piece in found.pieces
        if piece.percentile is not None
    }
    return board_svg(cells, "How engaged each piece is", board=board, scale=scale)


def example_boards(usual: ScoreDistribution) -> dict[str, Markup]:
    """The diagrams of the example's bishop on c1, and the scores of all its pieces."""
    board = chess.Board(EXAMPLE)
    found = describe(board, usual)
    bishop = next(piece for piece in found.pieces if piece.square == "c1")
    influence, engagement = piece_boards(board, bishop)
    return {"influence": influence, "engagement": engagement, "scores": score_board(board, found)}
