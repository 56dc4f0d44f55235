"""Piece activity in words and tables: the command's text and pages, and the report's section."""

import functools
from collections.abc import Iterable, Sequence

import chess
import plotly.graph_objects as go
from markupsafe import Markup

from chessworth.board.position import PIECE_NAMES
from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import Card, Claim, Section, listed, renderer, verdict_of
from chessworth.studies.influence import figures
from chessworth.studies.influence.figures import EXAMPLE, example_boards, label
from chessworth.studies.influence.method.diagrams import (
    Contact,
    Obstruction,
    PieceActivity,
    PositionActivity,
    describe,
)
from chessworth.studies.influence.method.features import BANDS, ScoreDistribution
from chessworth.studies.influence.method.gains import BASELINES, BaselineComparison

PAPER = "Jerz (2008)"
NAMES = {
    "material": "Material",
    "mobility": "Mobility",
    "squares": "Square values",
    "mobility_and_squares": "Mobility and squares",
    "first_order": "One move ahead",
    "unconstrained": "Safety ignored",
}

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
