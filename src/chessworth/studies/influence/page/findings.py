"""A position's activity as sentences and rows of text, the same in a terminal and on a page."""

from collections.abc import Iterable

from chessworth.studies.influence.figures import label
from chessworth.studies.influence.method.diagrams import Contact, PieceActivity, PositionActivity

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

_STATUS = {
    "empty": "empty",
    "enemy": "enemy",
    "friend_movable": "friend, movable",
    "friend_stuck": "friend, stuck",
}

Table = tuple[list[str], list[list[str]]]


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


def least_engaged(found: PositionActivity) -> PieceActivity | None:
    """Of the knights, bishops, rooks and queens, the one with the lowest percentile."""
    ranked = [p for p in officers(found) if p.percentile is not None]
    return min(ranked, key=lambda piece: (piece.percentile, piece.square), default=None)


def officers(found: PositionActivity) -> list[PieceActivity]:
    return [piece for piece in found.pieces if piece.piece not in ("king", "pawn")]


def place_hint(fen: str, piece: PieceActivity) -> tuple[str, str]:
    """A sentence, and the command that it introduces."""
    return (
        f"To see where the {label(piece)} would stand best:",
        f'chessworth place "{fen}" --square {piece.square}',
    )
