"""A position's activity as sentences and tables, and the `influence` command's pages."""

import functools
from collections.abc import Iterable, Sequence

import chess
from markupsafe import Markup

from chessworth.pages.html.page import listed, renderer
from chessworth.studies.influence import figures
from chessworth.studies.influence.figures import label
from chessworth.studies.influence.method.diagrams import (
    Contact,
    Obstruction,
    PieceActivity,
    PositionActivity,
)

DIAGRAM_LEGENDS = (
    "The influence diagram shows where the piece could get to if the opponent stood still: 1, 2 "
    "or 3 is the number of moves needed, counting any that clear its own pieces out of the way.",
    "The engagement diagram shows how much of that the opponent allows: an X marks a square where "
    "the piece would be lost, on arriving or on the way. Many numbers mean an active piece.",
)
MAP_LEGEND = (
    "A constraint map shows the squares that one side attacks, each with the letter of its "
    "cheapest attacker. N also stands for a bishop."
)
SCORE_LEGEND = (
    "The score counts the squares that a piece can reach safely: 1 for each that is one move away, "
    "½ for two moves and ¼ for three. Usual is the median for its kind in master games with about "
    "as many pieces on the board, and the percentile is the share of those that score less."
)
ADVICE_LEGEND = (
    "A freeing move hangs nothing and allows no mate in one, but no engine has checked it."
)

_STATUS = {
    "empty": "empty",
    "enemy": "enemy",
    "friend_movable": "friend, movable",
    "friend_stuck": "friend, stuck",
}

Table = tuple[list[str], list[list[str]]]


def score_table(pieces: Iterable[PieceActivity]) -> Table:
    """Kings and pawns come last. Each group runs from the least engaged for its kind."""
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


def problem_pieces(found: PositionActivity) -> list[str]:
    labels = {piece.square: label(piece) for piece in found.pieces}
    return [
        f"{name}: {', '.join(labels[square] for square in squares) or 'none'}."
        for name, squares in (("Worst placed", found.worst_placed), ("Trapped", found.trapped))
    ]


def least_engaged(found: PositionActivity) -> list[PieceActivity]:
    """Each side's minor or major piece with the lowest percentile, the lower one first."""
    ranked = [piece for piece in minor_and_major(found) if piece.percentile is not None]
    by_colour: dict[str, PieceActivity] = {}
    for piece in sorted(ranked, key=lambda piece: (piece.percentile, piece.square)):
        by_colour.setdefault(piece.colour, piece)
    return list(by_colour.values())


def minor_and_major(found: PositionActivity) -> list[PieceActivity]:
    return [piece for piece in found.pieces if piece.piece not in ("king", "pawn")]


def obstruction_text(board: chess.Board, piece: PieceActivity, found: Obstruction) -> str:
    blockers = []
    for square in found.blockers:
        blocker = board.piece_map()[chess.parse_square(square)]
        whose = "its own" if chess.COLOR_NAMES[blocker.color] == piece.colour else "the enemy"
        blockers.append(f"{whose} {chess.piece_name(blocker.piece_type)} on {square}")
    cause = f"The {label(piece)} is blocked by {listed(blockers) or 'no one piece'}."
    if found.move is None:
        return f"{cause} No single safe move frees it."
    move = found.move if piece.colour == "white" else f"...{found.move}"
    return (
        f"{cause} The move {move} frees it most, and takes its score from {piece.score:g} to "
        f"{found.score_after:g}."
    )


def table_text(origin: str) -> str:
    return f"The table of usual scores is {origin}."


render = functools.partial(
    renderer(__file__),
    figures=figures,
    problem_pieces=problem_pieces,
    score_table=score_table,
    DIAGRAM_LEGENDS=DIAGRAM_LEGENDS,
    ADVICE_LEGEND=ADVICE_LEGEND,
    MAP_LEGEND=MAP_LEGEND,
    SCORE_LEGEND=SCORE_LEGEND,
)


def position_body(
    board: chess.Board, found: PositionActivity, advice: Sequence[Obstruction], origin: str
) -> Markup:
    """Every score, then each piece's diagrams, unfolded for those in trouble."""
    pieces = {piece.square: piece for piece in minor_and_major(found)}
    troubled = [pieces.pop(square) for square in dict.fromkeys(found.trapped + found.worst_placed)]
    return render(
        "position.html",
        board=board,
        found=found,
        advice=[
            obstruction_text(board, *each)
            for each in zip(least_engaged(found), advice, strict=True)
        ],
        table_text=table_text(origin),
        pieces=minor_and_major(found),
        troubled=troubled,
        others=pieces.values(),
    )


def piece_body(
    board: chess.Board,
    found: PositionActivity,
    piece: PieceActivity,
    contacts: Sequence[Contact],
    advice: Obstruction,
    origin: str,
) -> Markup:
    """One piece's diagrams, with its mobility table in a part for each order."""
    header, rows = contact_table(contacts)
    return render(
        "piece.html",
        board=board,
        found=found,
        piece=piece,
        advice=obstruction_text(board, piece, advice),
        table_text=table_text(origin),
        header=header[1:],
        orders=[[row[1:] for row in rows if row[0] == order] for order in "123"],
    )
