"""How far each piece reaches, and how much of that the enemy allows."""

from dataclasses import dataclass
from pathlib import Path

import chess

from chessworth.board.notation import parse_fen
from chessworth.board.tactics import occupied_square
from chessworth.compute.bundled import reference_table, table_origin
from chessworth.compute.frames import read_parquet
from chessworth.compute.outputs import output_file
from chessworth.pages.html.pictures import PICTURE_SUFFIXES, save_picture
from chessworth.studies.influence import figures
from chessworth.studies.influence.method.diagrams import (
    Contact,
    Obstruction,
    PieceActivity,
    PositionActivity,
    describe,
    mobility_table,
    obstruction,
)
from chessworth.studies.influence.method.features import TABLE, ScoreDistribution
from chessworth.studies.influence.page.section import least_engaged, piece_body, position_body


@dataclass(frozen=True)
class PositionInfluence(PositionActivity):
    obstructions: list[Obstruction]
    """For each side's least engaged minor or major piece, the less engaged one first."""
    table: str
    """Whose table of usual scores gave the percentiles."""


@dataclass(frozen=True)
class PieceInfluence(PieceActivity):
    """One piece's diagrams and score, with its mobility table and both constraint maps."""

    fen: str
    constraint_maps: dict[str, list[str]]
    contacts: list[Contact]
    obstruction: Obstruction
    table: str
    """Whose table of usual scores gave the percentile."""


def _describe(board: chess.Board) -> PositionActivity:
    return describe(board, ScoreDistribution.from_frame(read_parquet(reference_table(TABLE))))


def position_influence(
    fen: str, *, out: str | Path | None = None, force: bool = False
) -> PositionInfluence:
    """Every piece's diagrams and engagement score, and what blocks each side's worst piece.

    `out` is a picture to write, ending in .html or .svg; `force` replaces a file that is not
    chessworth's. A bad FEN is a ChessworthError.
    """
    board = parse_fen(fen)
    table = table_origin(TABLE)
    with output_file(out, PICTURE_SUFFIXES, force=force) as path:
        found = _describe(board)
        homes = [chess.parse_square(piece.square) for piece in least_engaged(found)]
        obstructions = [obstruction(board, home) for home in homes]
        if path:
            body = position_body(board, found, obstructions, table)
            save_picture(path, "Piece activity", body, [figures.score_board(board, found)])
    return PositionInfluence(**vars(found), obstructions=obstructions, table=table)


def piece_influence(
    fen: str, square: str, *, out: str | Path | None = None, force: bool = False
) -> PieceInfluence:
    """The diagrams and the mobility table of the piece on `square`, and what blocks it.

    `out` is a picture to write, ending in .html or .svg; `force` replaces a file that is not
    chessworth's. A bad FEN, or a square with no piece on it, is a ChessworthError.
    """
    board = parse_fen(fen)
    home = occupied_square(board, square)
    table = table_origin(TABLE)
    with output_file(out, PICTURE_SUFFIXES, force=force) as path:
        found = _describe(board)
        piece = next(piece for piece in found.pieces if piece.square == chess.square_name(home))
        contacts = mobility_table(board, home)
        blocked = obstruction(board, home)
        if path:
            body = piece_body(board, found, piece, contacts, blocked, table)
            boards = figures.piece_boards(board, piece) + figures.constraint_boards(board, found)
            save_picture(path, f"The {figures.label(piece)}", body, boards)
    return PieceInfluence(
        **vars(piece),
        fen=found.fen,
        constraint_maps=found.constraint_maps,
        contacts=contacts,
        obstruction=blocked,
        table=table,
    )
