"""Influence and engagement diagrams, constraint maps and scores, on boards and in tables."""

from collections.abc import Iterable, Sequence

import chess
from markupsafe import Markup

from chessworth.pages.boards import Cell, Scale, board_svg
from chessworth.pages.html.strings import (
    bullets,
    folded,
    heading,
    join,
    paragraph,
    side_by_side,
    table,
)
from chessworth.studies.influence.method.diagrams import Contact, PieceActivity, PositionActivity

LEGEND = "1, 2, 3: the moves needed to reach a square. X: constrained."
MAP_LEGEND = "Each square shows its cheapest attacker. N also stands for a bishop."
SCORE_LEGEND = (
    "The score counts the open squares of a piece's engagement diagram: 1 each for the first "
    "order, ½ for the second and ¼ for the third. Usual is the median for its kind in master games "
    "with about as many pieces on the board."
)

_ORDERS = {"1": "#2171b5", "2": "#8fc1e1", "3": "#e3eef9", "X": "#f6c088"}
_ATTACKERS = {"P": "#f1a340", "N": "#fdd49e", "R": "#fff3df", "Q": "#f7f7f7", "K": "#d9d9d9"}
_STATUS = {
    "empty": "empty",
    "enemy": "enemy",
    "friend_movable": "friend, movable",
    "friend_stuck": "friend, stuck",
}

Table = tuple[list[str], list[list[str]]]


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


def score_table(pieces: Iterable[PieceActivity]) -> Table:
    """Officers first and then kings and pawns, each from the least engaged for its kind."""
    ordered = sorted(pieces, key=lambda p: (p.piece in ("king", "pawn"), p.percentile or 0))
    return ["Piece", "Score", "Usual", "Percentile"], [
        [
            label(piece) + ", trapped" * piece.trapped,
            f"{piece.score:.2f}",
            "" if piece.usual is None else f"{piece.usual:.2f}",
            "" if piece.percentile is None else f"{piece.percentile:.0f}",
        ]
        for piece in ordered
    ]


def contact_table(contacts: Iterable[Contact]) -> Table:
    return ["Order", "After", "From", "To", "Status", "Constrained"], [
        [
            str(contact.order),
            ", ".join(contact.route),
            contact.start,
            contact.square,
            _STATUS[contact.status],
            "yes" * contact.constrained,
        ]
        for contact in contacts
    ]


def verdicts(found: PositionActivity) -> list[str]:
    labels = {piece.square: label(piece) for piece in found.pieces}
    return [
        f"{name}: {', '.join(labels[square] for square in squares) or 'none'}."
        for name, squares in (("Worst placed", found.worst_placed), ("Trapped", found.trapped))
    ]


def _maps(board: chess.Board, found: PositionActivity) -> list[Markup]:
    drawn = side_by_side(constraint_boards(board, found))
    return [heading("Constraint maps"), paragraph(MAP_LEGEND), drawn]


def position_body(board: chess.Board, found: PositionActivity) -> Markup:
    """A page's body: every score, then each piece's diagrams, open for those in trouble."""
    troubled = dict.fromkeys(found.trapped + found.worst_placed)
    pieces = {piece.square: piece for piece in found.pieces}
    officers = [piece for piece in found.pieces if piece.piece not in ("king", "pawn")]
    return join(
        [
            paragraph(found.fen),
            bullets(verdicts(found)),
            side_by_side([score_board(board, found), table(*score_table(officers))]),
            paragraph(SCORE_LEGEND),
            heading("Diagrams"),
            paragraph(LEGEND),
            *(side_by_side(piece_boards(board, pieces[square])) for square in troubled),
            *(
                folded(label(piece).capitalize(), side_by_side(piece_boards(board, piece)))
                for piece in officers
                if piece.square not in troubled
            ),
            *_maps(board, found),
        ]
    )


def piece_body(
    board: chess.Board, found: PositionActivity, piece: PieceActivity, contacts: Sequence[Contact]
) -> Markup:
    """A page's body for one piece, with its mobility table."""
    header, rows = contact_table(contacts)
    orders = [[row[1:] for row in rows if row[0] == order] for order in "123"]
    return join(
        [
            paragraph(found.fen),
            side_by_side(piece_boards(board, piece)),
            paragraph(LEGEND),
            table(*score_table([piece])),
            paragraph(SCORE_LEGEND),
            heading("Mobility table"),
            *(
                folded(f"Order {order}: {len(part)} contacts", table(header[1:], part, left=5))
                for order, part in enumerate(orders, 1)
            ),
            *_maps(board, found),
        ]
    )
