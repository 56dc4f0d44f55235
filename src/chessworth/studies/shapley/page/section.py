"""The Shapley study's part of the report."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from chessworth.pages.html.page import Claim, Section, verdict_of
from chessworth.pages.html.strings import heading, join, paragraph, side_by_side, table
from chessworth.studies.shapley.method.claims import holds, published_gaps
from chessworth.studies.shapley.method.contrast import Contrast
from chessworth.studies.shapley.method.explanation import Explanation
from chessworth.studies.shapley.page.findings import (
    change_label,
    listings,
    piece_label,
    signed,
    summary,
)
from chessworth.studies.shapley.page.position import values_board, waterfall
from chessworth.studies.shapley.settings import Example, PieceClaim

PAPER = "Spinnato (2025)"

Explained = Sequence[tuple[Example, Explanation]]


def _claim(example: Example, claim: PieceClaim, explanation: Explanation) -> Claim:
    on = {piece.square: piece for piece in explanation.pieces}
    found = ", ".join(
        f"{square} {signed(on[square].value)}"
        + f" (s.e. {on[square].stderr:.3f})" * (not explanation.exact)
        for square in claim.squares
    )
    verdict = verdict_of(holds(claim, explanation))
    return Claim(PAPER, f"{example.name}: {claim.text}", found, verdict)


def _findings(explained: Explained, claims: list[Claim], comparison: Contrast) -> list[str]:
    exact = sum(explanation.exact for _, explanation in explained)
    findings = [f"Positions explained: {exact} exactly, and {len(explained) - exact} by sampling."]
    if verdicts := [claim.verdict for claim in claims]:
        findings.insert(
            0,
            f"Of the paper's {len(claims)} claims about single pieces, Shapley values support "
            f"{verdicts.count('supported')}, contradict {verdicts.count('contradicted')} and leave "
            f"{verdicts.count('undecided')} undecided ({comparison.first.evaluator}).",
        )
    if gaps := [gap for pair in explained for gap in published_gaps(*pair)]:
        findings.append(
            f"They differ from the {len(gaps)} published values by {np.mean(gaps):.3f} of a point "
            f"on average, and by {max(gaps):.3f} at most."
        )
    if pieces := [piece for _, explanation in explained for piece in explanation.pieces]:
        apart = sum(abs(piece.value - piece.removal) > 0.1 for piece in pieces)
        findings.append(
            f"For {apart} of {len(pieces)} pieces, the Shapley value and the effect of removing "
            "that piece differ by more than 0.1."
        )
    findings += [
        f"The two node limits differ most over the {change_label(change)}: {signed(change.first)} "
        f"by {comparison.first.evaluator}, and {signed(change.second)} by "
        f"{comparison.second.evaluator}."
        for change in comparison.changes[:1]
    ]
    return findings


def _position(example: Example, explanation: Explanation, *, opened: bool) -> Markup:
    rows = [
        [
            piece_label(piece.piece, piece.square),
            signed(piece.value),
            f"{piece.stderr:.3f}",
            signed(example.published[piece.square]) if piece.square in example.published else "",
            signed(piece.removal),
        ]
        for piece in explanation.pieces
    ]
    body = [
        paragraph(" ".join(summary(explanation))),
        side_by_side([values_board(explanation), waterfall(explanation)]),
        table(["Piece", "Shapley value", "Standard error", "Published", "Removal effect"], rows),
    ]
    return Markup("<details{}><summary>{}</summary>{}</details>").format(
        " open" * opened, example.name, join(body)
    )


def shapley_section(explained: Explained, comparison: Contrast) -> Section:
    claims = [_claim(e, e.claim, explanation) for e, explanation in explained if e.claim]
    differences = listings(comparison)[0]
    parts = [
        heading("Positions"),
        paragraph(
            "A piece's Shapley value is what it adds to White's expected score, averaged over all "
            "sets of the other pieces. Red favours White and blue favours Black."
        ),
        *(_position(*pair, opened=index == 0) for index, pair in enumerate(explained)),
        heading("Two node limits"),
        side_by_side([values_board(comparison), table(differences.header, differences.rows)]),
    ]
    return Section("Piece by piece", _findings(explained, claims, comparison), join(parts), claims)
