"""The bodies of the `influence` command's pages."""

from collections.abc import Sequence

import chess
from markupsafe import Markup

from chessworth.pages.html.page import renderer
from chessworth.studies.influence import figures
from chessworth.studies.influence.method.diagrams import Contact, PieceActivity, PositionActivity
from chessworth.studies.influence.page import findings

render = renderer(__file__)


def position_body(board: chess.Board, found: PositionActivity) -> Markup:
    """Every score, then each piece's diagrams, unfolded for those in trouble."""
    pieces = {piece.square: piece for piece in findings.officers(found)}
    troubled = [pieces.pop(square) for square in dict.fromkeys(found.trapped + found.worst_placed)]
    return render(
        "position.html",
        board=board,
        found=found,
        troubled=troubled,
        others=pieces.values(),
        figures=figures,
        findings=findings,
    )


def piece_body(
    board: chess.Board, found: PositionActivity, piece: PieceActivity, contacts: Sequence[Contact]
) -> Markup:
    """One piece's diagrams, with its mobility table in a part for each order."""
    header, rows = findings.contact_table(contacts)
    return render(
        "piece.html",
        board=board,
        found=found,
        piece=piece,
        header=header[1:],
        orders=[[row[1:] for row in rows if row[0] == order] for order in "123"],
        figures=figures,
        findings=findings,
    )
