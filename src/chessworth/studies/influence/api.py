"""How far each piece reaches, and how much of that the enemy allows."""

from dataclasses import dataclass
from pathlib import Path

import chess

from chessworth.board.notation import parse_fen
from chessworth.board.tactics import occupied_square
from chessworth.compute.bundled import reference_table
from chessworth.compute.frames import read_parquet
from chessworth.pages.html.pictures import save_picture
from chessworth.studies.influence import figures
from chessworth.studies.influence.method.diagrams import (
    Contact,
    PieceActivity,
    PositionActivity,
    describe,
    mobility_table,
)
from chessworth.studies.influence.method.usual import TABLE, Usual
from chessworth.studies.influence.page.position import piece_body, position_body


@dataclass(frozen=True)
class PieceInfluence(PieceActivity):
    """One piece's diagrams and score, with its mobility table and both constraint maps."""

    fen: str
    constraint_maps: dict[str, list[str]]
    contacts: list[Contact]


def _describe(board: chess.Board) -> PositionActivity:
    return describe(board, Usual.from_frame(read_parquet(reference_table(TABLE))))


def position_influence(fen: str, *, out: str | Path | None = None) -> PositionActivity:
    """Every piece's diagrams and engagement score, and which are badly placed or trapped.

    `out` is a picture to write, ending in .html or .svg. A bad FEN is a ChessworthError.
    """
    board = parse_fen(fen)
    found = _describe(board)
    if out is not None:
        body, scores = position_body(board, found), figures.score_board(board, found)
        save_picture(Path(out), "Piece activity", body, [scores])
    return found


def piece_influence(fen: str, square: str, *, out: str | Path | None = None) -> PieceInfluence:
    """The diagrams and the mobility table of the piece on `square`, such as "c1".

    `out` is a picture to write, ending in .html or .svg. A bad FEN, or a square with no piece on
    it, is a ChessworthError.
    """
    board = parse_fen(fen)
    home, found = occupied_square(board, square), _describe(board)
    piece = next(piece for piece in found.pieces if piece.square == chess.square_name(home))
    contacts = mobility_table(board, home)
    if out is not None:
        body = piece_body(board, found, piece, contacts)
        boards = figures.piece_boards(board, piece) + figures.constraint_boards(board, found)
        save_picture(Path(out), f"The {figures.label(piece)}", body, boards)
    return PieceInfluence(
        **vars(piece), fen=found.fen, constraint_maps=found.constraint_maps, contacts=contacts
    )
