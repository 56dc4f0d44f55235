"""Explanations as sentences and rows of text, the same in a terminal and on a page."""

from typing import NamedTuple

from chessworth.studies.shapley.figures import (
    PieceShare,
    change_label,
    piece_label,
    shares,
    sides,
    signed,
)
from chessworth.studies.shapley.method.claims import TIE, Z_95
from chessworth.studies.shapley.method.explanation import Contrast, Explanation

STRONGEST_PAIRS = 5


class Listing(NamedTuple):
    """A table whose first column is text and whose others are numbers."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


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


def leaders(result: Explanation | Contrast) -> list[PieceShare]:
    """The largest share, and any that a tie or a 95% interval cannot tell from it."""
    ranked = shares(result)
    return [
        share
        for share in ranked
        if abs(ranked[0].value) - abs(share.value)
        <= max(Z_95 * (ranked[0].stderr + share.stderr), TIE)
    ]


def headline(result: Explanation | Contrast) -> str:
    """Which piece matters most, changes most or is most disputed."""
    top = [share for share in leaders(result) if abs(share.value) > TIE]
    if isinstance(result, Explanation):
        none, lead = "No piece changes the expected result.", "The piece that matters most"
        effect = "adds {:.2f} to {}'s expected score"
    elif result.move:
        none, lead = "No piece's value changes.", "The piece whose value changes most"
        effect = "moves by {:.2f} in {}'s favour"
    else:
        none, lead = "The two agree on every piece.", "The piece that they differ over most"
        effect = "counts {:.2f} more for {} by the second evaluator"
    if not top:
        return none
    first, *close = top
    effect = effect.format(abs(first.value), "White" if first.value > 0 else "Black")
    if not close:
        return f"{lead} is the {first.label}, which {effect}."
    if len(close) > 2:
        return f"{lead} is unclear: {len(top)} are too close to call. The {first.label} {effect}."
    names = " or the ".join(share.label for share in top)
    return f"{lead} is the {names}: they are too close to call. The {first.label} {effect}."


def summary(result: Explanation | Contrast) -> list[str]:
    """The headline, the scores and the method."""
    if isinstance(result, Explanation):
        return [
            headline(result),
            f"White's expected score, from 0 for a loss to 1 for a win, is {result.value:.3f} by "
            f"{result.evaluator}, against {result.base:.3f} for bare kings.",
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
        headline(result),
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
        ["Piece", "Difference", *sides(result), "Standard error"],
        [
            [change_label(c), *map(signed, (c.change, c.first, c.second)), f"{c.stderr:.3f}"]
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
