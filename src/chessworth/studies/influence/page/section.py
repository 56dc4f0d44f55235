"""The influence study's part of the report."""

import plotly.graph_objects as go
from markupsafe import Markup

from chessworth.board.notation import parse_fen
from chessworth.board.position import PIECE_NAMES
from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import Claim, Section, verdict_of
from chessworth.pages.html.strings import chart, heading, join, paragraph, side_by_side, table
from chessworth.studies.influence.method.diagrams import describe
from chessworth.studies.influence.method.gains import BASELINES, BaselineComparison
from chessworth.studies.influence.method.usual import BANDS, Usual
from chessworth.studies.influence.page.position import (
    LEGEND,
    SCORE_LEGEND,
    piece_boards,
    score_board,
    verdicts,
)

PAPER = "Jerz (2008)"
EXAMPLE = "r3k2r/p1p2ppp/3bb3/1p1n4/3Pp2q/5PN1/PP1P1QPP/RNB1KB1R b KQkq - 4 13"
"""The article's first position, from analysis of the game Estrin against Berliner."""
NAMES = {
    "material": "Material",
    "mobility": "Plain mobility",
    "squares": "Square values",
    "mobility_and_squares": "Mobility and squares",
    "first_order": "First order only",
    "unconstrained": "No constraints",
}


def example_boards(usual: Usual) -> dict[str, Markup]:
    board = parse_fen(EXAMPLE)
    found = describe(board, usual)
    bishop = next(piece for piece in found.pieces if piece.square == "c1")
    influence, engagement = piece_boards(board, bishop)
    return {"influence": influence, "engagement": engagement, "scores": score_board(board, found)}


def _shown(gain: Interval) -> str:
    return gain.shown("+.3f")


def _claims(quiet: BaselineComparison) -> list[Claim]:
    def claim(text: str, baseline: str, found: str) -> Claim:
        gain = quiet.gains[baseline].gain
        verdict = verdict_of(gain.exceeds(0))
        return Claim(PAPER, text, f"{found} changes test R² by {_shown(gain)}.", verdict)

    return [
        claim(
            "The diagrams can help a program to evaluate positions.",
            "mobility_and_squares",
            "Adding them to material, mobility and square values",
        ),
        claim(
            "Counting squares is not enough: it matters which ones the enemy denies.",
            "unconstrained",
            "Adding the engagement diagrams to the influence diagrams",
        ),
        claim(
            "A piece's prospects two and three moves ahead say more than its moves now.",
            "first_order",
            "Adding the second and third orders to the first",
        ),
    ]


def _gain_chart(comparisons: dict[str, BaselineComparison]) -> Markup:
    figure = go.Figure()
    for name, comparison in comparisons.items():
        gains = [comparison.gains[baseline].gain for baseline in BASELINES]
        figure.add_bar(
            x=[round(gain.value, 4) for gain in gains],
            y=[NAMES[baseline] for baseline in BASELINES],
            error_x={"array": [round(gain.high - gain.value, 4) for gain in gains]},
            orientation="h",
            name=name,
        )
    figure.update_layout(xaxis_title="Gain in test R²", yaxis_autorange="reversed")
    caption = "What the diagrams add to each baseline, with 95% intervals over test games."
    return chart(figure, caption)


def _usual_table(usual: Usual) -> Markup:
    def cell(kind: int, men: int) -> str:
        median = usual.median(kind, men)
        return "" if median is None else f"{median:.2f}"

    header = [f"{fewer + 1}–{most}" for fewer, most in zip((1, *BANDS), BANDS, strict=False)]
    rows = ([name, *(cell(kind, men) for men in BANDS)] for kind, name in enumerate(PIECE_NAMES))
    return table(["Pieces on the board", *header], rows)


def influence_section(
    quiet: BaselineComparison, everything: BaselineComparison, usual: Usual
) -> Section:
    """`quiet` is fitted and scored on quiet positions, and `everything` on all of them."""
    gains, boards = quiet.gains, example_boards(usual)
    findings = [
        "On quiet test positions, influence and engagement diagrams take R² from "
        f"{gains['material'].before:.3f}, for material alone, to {gains['material'].after:.3f}: "
        f"a change of {_shown(gains['material'].gain)}.",
        f"The change is {_shown(gains['mobility'].gain)} over plain mobility, and "
        f"{_shown(gains['squares'].gain)} over the adjusted square values.",
    ]
    rows = (
        [NAMES[name], f"{found.before:.3f}", f"{found.after:.3f}", _shown(found.gain)]
        for name, found in gains.items()
    )
    body = [
        heading("The article's position"),
        side_by_side(boards.values()),
        paragraph(" ".join([LEGEND, *verdicts(describe(parse_fen(EXAMPLE), usual))])),
        heading("An evaluation function"),
        paragraph(
            "Each model is a ridge regression of the label on White's counts less Black's, and "
            f"each has material and the move. The table is for {quiet.test_positions:,} quiet "
            f"positions from {quiet.test_games:,} test games. Its last two baselines have plain "
            "mobility and part of the diagrams already."
        ),
        table(["Baseline", "R²", "With the diagrams", "Gain (95% interval)"], rows),
        _gain_chart({"Quiet positions": quiet, "All positions": everything}),
        heading("Usual engagement"),
        paragraph(SCORE_LEGEND),
        _usual_table(usual),
    ]
    return Section("Piece activity", findings, join(body), _claims(quiet))
