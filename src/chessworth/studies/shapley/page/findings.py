"""Explanations as sentences and rows of text, the same in a terminal and on a page."""

from typing import NamedTuple

import chess

from chessworth.studies.shapley.method.contrast import Contrast, PieceChange
from chessworth.studies.shapley.method.explanation import Explanation

STRONGEST_PAIRS = 5


class Listing(NamedTuple):
    """A table whose first column is text and whose others are numbers."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


def signed(value: float) -> str:
    return f"{value:+z.3f}"


def piece_label(symbol: str, square: str) -> str:
    """Such as "White rook e3"."""
    piece = chess.Piece.from_symbol(symbol)
    return f"{'White' if piece.color else 'Black'} {chess.piece_name(piece.piece_type)} {square}"


def change_label(change: PieceChange) -> str:
    label = piece_label(change.piece, change.square)
    if change.destination == change.square:
        return label
    return f"{label}-{change.destination}" if change.destination else f"{label}, taken"


def sides(contrast: Contrast) -> tuple[str, str]:
    """What to call the first and the second explanation."""
    if contrast.move:
        return "Before", "After"
    return contrast.first.evaluator, contrast.second.evaluator


def method(explanation: Explanation) -> str:
    count = f"{explanation.evaluations:,}"
    if explanation.exact:
        how = f"Exact, from all {count} sets of pieces"
    else:
        how = f"Estimated from {count} of {2 ** len(explanation.pieces):,} sets of pieces"
    return (
        f"{how}; {explanation.switched:,} needed the other side to move, and "
        f"{explanation.defaulted:,} counted as {explanation.base} for being illegal either way."
    )


def summary(result: Explanation | Contrast) -> list[str]:
    if isinstance(result, Explanation):
        return [
            f"White's expected score is {result.value:.3f} by {result.evaluator}, against "
            f"{result.base:.3f} for bare kings.",
            method(result),
        ]
    first, second = result.first, result.second
    if result.move:
        lead = (
            f"{result.move} takes White's expected score from {first.value:.3f} to "
            f"{second.value:.3f}, by {first.evaluator}."
        )
    else:
        lead = (
            f"White's expected score is {first.value:.3f} by {first.evaluator} and "
            f"{second.value:.3f} by {second.evaluator}."
        )
    return [
        lead,
        *(f"{n}: {method(e)}" for n, e in zip(sides(result), (first, second), strict=True)),
    ]


def _pieces(explanation: Explanation) -> Listing:
    return Listing(
        "Pieces",
        "Positive numbers favour White. A Shapley value averages what the piece adds over all sets "
        "of the others; the removal effect is what it adds to this board alone.",
        ["Piece", "Shapley value", "Standard error", "Removal effect"],
        [
            [piece_label(p.piece, p.square), signed(p.value), f"{p.stderr:.3f}", signed(p.removal)]
            for p in explanation.pieces
        ],
    )


def _pairs(explanation: Explanation) -> Listing:
    labels = {p.square: piece_label(p.piece, p.square) for p in explanation.pieces}
    return Listing(
        "Strongest interactions",
        "What two pieces add for White together, beyond what they add apart.",
        ["Pair", "Interaction"],
        [
            [" and ".join(labels[square] for square in pair.squares), signed(pair.value)]
            for pair in explanation.interactions[:STRONGEST_PAIRS]
        ],
    )


def _placement(value: float | None) -> str:
    return "unknown" if value is None else signed(value)


def _kings(header: list[str], rows: list[list[str]]) -> Listing:
    note = (
        "Not Shapley values, and no part of their sum: White's score less its mean with the king "
        "on each of its other legal squares. So a well-placed black king has a negative number."
    )
    return Listing("King placement", note, ["King", *header], rows)


def _explanation_listings(result: Explanation) -> list[Listing]:
    kings = [
        [piece_label(king.piece, king.square), _placement(king.value), str(king.alternatives)]
        for king in result.kings
    ]
    return [_pieces(result), _pairs(result), _kings(["Placement", "Other squares"], kings)]


def _contrast_listings(result: Contrast) -> list[Listing]:
    changes = Listing(
        "Changes" if result.move else "Disagreements",
        "Each piece's Shapley value, the largest difference first. Positive numbers favour White.",
        ["Piece", *sides(result), "Difference", "Standard error"],
        [
            [change_label(c), *map(signed, (c.first, c.second, c.change)), f"{c.stderr:.3f}"]
            for c in result.changes
        ],
    )
    kings = [
        [
            piece_label(old.piece, "-".join(dict.fromkeys([old.square, new.square]))),
            _placement(old.value),
            _placement(new.value),
        ]
        for old, new in zip(result.first.kings, result.second.kings, strict=True)
    ]
    return [changes, _kings([*sides(result)], kings)]


def _without_errors(listing: Listing) -> Listing:
    kept = [index for index, name in enumerate(listing.header) if name != "Standard error"]
    header, *rows = ([row[index] for index in kept] for row in (listing.header, *listing.rows))
    return listing._replace(header=header, rows=rows)


def listings(result: Explanation | Contrast) -> list[Listing]:
    """The tables that have rows. Exact values go without a column of standard errors."""
    if isinstance(result, Explanation):
        found, exact = _explanation_listings(result), result.exact
    else:
        found, exact = _contrast_listings(result), result.first.exact and result.second.exact
    return [_without_errors(listing) if exact else listing for listing in found if listing.rows]
