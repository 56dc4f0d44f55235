"""The influence study's part of the report."""

import chess
import plotly.graph_objects as go
from markupsafe import Markup

from chessworth.board.position import PIECE_NAMES
from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import Card, Claim, Section, verdict_of
from chessworth.studies.influence.figures import EXAMPLE, example_boards
from chessworth.studies.influence.method.diagrams import describe
from chessworth.studies.influence.method.features import BANDS, ScoreDistribution
from chessworth.studies.influence.method.gains import BASELINES, BaselineComparison
from chessworth.studies.influence.page.position import Table, render

PAPER = "Jerz (2008)"
NAMES = {
    "material": "Material",
    "mobility": "Mobility",
    "squares": "Square values",
    "mobility_and_squares": "Mobility and squares",
    "first_order": "One move ahead",
    "unconstrained": "Safety ignored",
}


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
            "Adding the squares two and three moves away",
        ),
    ]


def _gain_chart(comparisons: dict[str, BaselineComparison]) -> go.Figure:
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
    return figure.update_layout(xaxis_title="Gain in test R²", yaxis_autorange="reversed")


def _usual_table(usual: ScoreDistribution) -> Table:
    def cell(kind: int, pieces: int) -> str:
        median = usual.median(kind, pieces)
        return "" if median is None else f"{median:.2f}"

    header = [f"{fewer + 1}–{most}" for fewer, most in zip((1, *BANDS), BANDS, strict=False)]
    rows = [
        [name, *(cell(kind, pieces) for pieces in BANDS)] for kind, name in enumerate(PIECE_NAMES)
    ]
    return ["Pieces on the board", *header], rows


def _findings(quiet: BaselineComparison) -> list[str]:
    fair, gains = quiet.gains["mobility"], quiet.gains
    effect = {True: "improve on", False: "do worse than", None: "cannot be told apart from"}
    return [
        f"Influence and engagement diagrams {effect[fair.gain.exceeds(0)]} mobility: R² goes from "
        f"{fair.before:.3f} to {fair.after:.3f}, a change of {_shown(fair.gain)}.",
        f"The change is {_shown(gains['squares'].gain)} over the adjusted square values, and "
        f"{_shown(gains['mobility_and_squares'].gain)} over those and mobility together.",
        f"Over material alone it is {_shown(gains['material'].gain)}, which includes what any "
        "count of moves would add.",
    ]


def _card(quiet: BaselineComparison, picture: Markup) -> Card:
    fair = quiet.gains["mobility"]
    answer, certainty = {
        True: ("Yes", "The gain is more than chance would give"),
        False: ("No", "The loss is more than chance would give"),
        None: ("This run cannot tell", "The difference could be chance"),
    }[fair.gain.exceeds(0)]
    return Card(
        "Does it matter where a piece can safely go in its next three moves?",
        f"{answer}. Material and a count of each piece's moves account for {fair.before:.0%} of "
        "the swings in an engine's evaluation. Looking three moves ahead, and at which squares "
        f"are safe, makes it {fair.after:.0%}. The board shows how many moves the outlined bishop "
        "needs to reach each square, with an X where the way is unsafe.",
        f"{certainty}: it lies between {100 * fair.gain.low:+.0f} and {100 * fair.gain.high:+.0f} "
        f"points, in {quiet.test_games:,} games kept aside for the test.",
        picture,
    )


def influence_section(
    quiet: BaselineComparison, everything: BaselineComparison, usual: ScoreDistribution
) -> Section:
    """`quiet` is fitted and scored on quiet positions, and `everything` on all of them."""
    boards = example_boards(usual)
    body = render(
        "activity.html",
        boards=boards,
        example=describe(chess.Board(EXAMPLE), usual),
        quiet=quiet,
        gain_rows=[
            [NAMES[name], _shown(found.gain), f"{found.before:.3f}", f"{found.after:.3f}"]
            for name, found in quiet.gains.items()
        ],
        chart=_gain_chart({"Quiet positions": quiet, "All positions": everything}),
        usual_table=_usual_table(usual),
    )
    card = _card(quiet, boards["engagement"])
    return Section(
        "Piece activity", _findings(quiet), body, _claims(quiet), card, render("intro.html")
    )
