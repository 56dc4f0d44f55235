"""The Shapley study's part of the report."""

import itertools

import chess
import numpy as np

from chessworth.board.tactics import POINTS
from chessworth.pages.html.page import Card, Claim, Section, renderer, verdict_of
from chessworth.studies.shapley.figures import piece_label, signed, values_board
from chessworth.studies.shapley.method.claims import Explained, holds, published_gaps
from chessworth.studies.shapley.method.explanation import Contrast, Explanation, PieceValue
from chessworth.studies.shapley.page.findings import leaders, listings, summary
from chessworth.studies.shapley.page.position import waterfall
from chessworth.studies.shapley.settings import Example, PieceClaim

PAPER = "Spinnato (2025)"

render = renderer(__file__)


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
            f"Of Spinnato's {len(claims)} claims about single pieces, Shapley values support "
            f"{verdicts.count('supported')}, contradict {verdicts.count('contradicted')} and leave "
            f"{verdicts.count('undecided')} undecided ({comparison.first.evaluator}).",
        )
    if gaps := [gap for pair in explained for gap in published_gaps(*pair)]:
        findings.append(
            f"Our values differ from the {len(gaps)} published values by {np.mean(gaps):.3f} of "
            f"a point on average, and by {max(gaps):.3f} at most."
        )
    if pieces := [piece for _, explanation in explained for piece in explanation.pieces]:
        apart = sum(abs(piece.value - piece.removal) > 0.1 for piece in pieces)
        findings.append(
            f"For {apart} of {len(pieces)} pieces, the Shapley value and the effect of removing "
            "that piece differ by more than 0.1."
        )
    findings += [
        f"In one position, no piece's value by {comparison.first.evaluator} is more than "
        f"{abs(change.change):.3f} from that by {comparison.second.evaluator}."
        for change in comparison.changes[:1]
    ]
    return findings


def _points(piece: PieceValue) -> int:
    return POINTS[chess.Piece.from_symbol(piece.piece).piece_type]


def _upset(explanation: Explanation) -> tuple[int, str]:
    """The clearest case of a piece outweighing a dearer one: the gap in pawns, and a sentence."""
    upsets = [
        (
            _points(dear) - _points(cheap),
            f"the {piece_label(cheap.piece, cheap.square)} counts for more than the "
            f"{piece_label(dear.piece, dear.square)}",
        )
        for cheap, dear in itertools.combinations(explanation.pieces, 2)
        if holds(PieceClaim(text="", outweighs=((cheap.square, dear.square),)), explanation)
    ]
    return max(upsets, default=(0, ""))


def _card(explained: Explained, claims: list[Claim]) -> Card:
    example, shown = max(explained, key=lambda pair: _upset(pair[1])[0])
    gap, upset = _upset(shown)
    if gap > 0:
        answer = f"Not always the dearest ones. In this position {upset}."
    elif top := " and the ".join(share.label for share in leaders(shown)):
        answer = f"In this position, the {top}. No piece clearly outweighs a dearer one."
    else:
        answer = "This position has only kings."
    certainty = (
        "Every set of these pieces was tried" if shown.exact else "A sample of piece sets was tried"
    ) + f", but it is one engine's view ({shown.evaluator})."
    if verdicts := [claim.verdict for claim in claims]:
        certainty += (
            f" Of {len(verdicts)} published judgements of this kind, it bears out "
            f"{verdicts.count('supported') or 'none'} and goes against "
            f"{verdicts.count('contradicted') or 'none'}."
        )
    answer += " The numbers are each piece's share of the result, where a win is 1."
    picture = values_board(shown, example.name)
    return Card("Which pieces decide a position?", answer, certainty, picture)


def _piece_rows(example: Example, explanation: Explanation) -> list[list[str]]:
    return [
        [
            piece_label(piece.piece, piece.square),
            signed(piece.value),
            signed(example.published[piece.square]) if piece.square in example.published else "",
            signed(piece.removal),
            f"{piece.stderr:.3f}",
        ]
        for piece in explanation.pieces
    ]


def shapley_section(explained: Explained, comparison: Contrast) -> Section:
    claims = [_claim(e, e.claim, explanation) for e, explanation in explained if e.claim]
    body = render(
        "pieces.html",
        explained=explained,
        comparison=comparison,
        differences=listings(comparison)[0],
        piece_rows=_piece_rows,
        summary=summary,
        values_board=values_board,
        waterfall=waterfall,
    )
    findings, card = _findings(explained, claims, comparison), _card(explained, claims)
    return Section("Piece by piece", findings, body, claims, card, render("intro.html"))
