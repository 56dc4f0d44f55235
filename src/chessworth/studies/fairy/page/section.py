"""The fairy study's part of the report."""

import plotly.graph_objects as go
import polars as pl
from markupsafe import Markup

from chessworth.board.notation import from_boards, parse_fen
from chessworth.pages.html.page import Claim, Section, verdict_of
from chessworth.pages.html.strings import chart, heading, join, paragraph, side_by_side, table
from chessworth.studies.fairy.figures import score_board, value_chart
from chessworth.studies.fairy.method.article import DIVISOR, ENGINE_VALUES, FEN, TOTALS
from chessworth.studies.fairy.method.pieces import BUILT_IN, ORTHODOX, piece
from chessworth.studies.fairy.method.published import Boards, rounded
from chessworth.studies.fairy.method.survey import FairySurvey

PAPER = "Neoliminal (2006)"
METHODS = {
    "article": "Article",
    "published": "Its method",
    "middlegames": "Its method, all middlegames",
    "calibrated": "Calibrated",
}


def article_boards() -> dict[str, Markup]:
    """Heatmaps on the article's position, for the two compounds whose order it disputes."""
    board = parse_fen(FEN)
    boards = Boards(from_boards([board]))
    return {
        name: score_board(board, f"Black {name}", boards.scores(piece(name))[:, 0])
        for name in ("archbishop", "marshall")
    }


def _compounds(values: dict[str, float]) -> str:
    archbishop, marshall = values["archbishop"], values["marshall"]
    place = "below" if archbishop < marshall else "above"
    return f"the archbishop ({archbishop:.2f}) {place} the marshall ({marshall:.2f})"


def _findings(found: FairySurvey) -> list[str]:
    errors, chosen = found.engine_errors, found.fits[0]
    queen = found.spread.row(by_predicate=pl.col("piece") == "queen", named=True)
    covered = sum(
        found.calibrated[name].low <= value <= found.calibrated[name].high
        for name, value in ENGINE_VALUES.items()
    )
    return [
        f"Calibrated values of five fairy pieces are {errors['calibrated']:.2f} pawns from an "
        f"engine's on average, against {errors['article']:.2f} for the article's, and put "
        f"{_compounds(found.values['calibrated'])}.",
        f"The model ({chosen.name}) was chosen by its leave-one-out error on the orthodox pieces, "
        f"{chosen.error:.2f} pawns. Its intervals hold {covered} of the 5 engine values.",
        f"Over {found.positions:,} middlegames in both colours, the article's method values a "
        f"queen at {queen['p5']:.1f} to {queen['p95']:.1f} pawns (5th to 95th percentile), and "
        f"gets all five orthodox values in {(found.matches['right'] == 5).sum():,} of the "
        f"{found.matches.height:,} cases.",
    ]


def _claims(found: FairySurvey) -> list[Claim]:
    wrong = [
        f"the {name} rounds to {rounded(found.totals[name])}, not {value}"
        for name, value in ORTHODOX.items()
        if rounded(found.totals[name]) != value
    ]
    full = found.matches.filter(men=32)["right"].to_numpy()
    alone = next(fit for fit in found.fits if list(fit.weights) == ["total"])
    moving = next(fit for fit in found.fits if fit is not alone)
    values = found.values
    above = {v["archbishop"] > v["marshall"] for v in (values["calibrated"], ENGINE_VALUES)}
    return [
        Claim(
            PAPER,
            "On its position, the method gives the customary 9, 5, 3, 3 and 1.",
            f"Our closest reading of its rules gives {5 - len(wrong)} of the five"
            + "".join(f"; {text}" for text in wrong)
            + ".",
            # The article leaves its rules open, so one miss may be our reading's.
            "undecided" if len(wrong) == 1 else verdict_of(not wrong),
        ),
        Claim(
            PAPER,
            "Other master middlegames with nothing captured should give much the same values.",
            f"At least four of the five come out right in {(full >= 4).sum():,} of "
            f"{len(full):,} such cases.",
            verdict_of((full >= 4).mean() > 0.5) if len(full) >= 30 else "undecided",
        ),
        Claim(
            PAPER,
            "An archbishop is worth more than a marshall.",
            f"Over real middlegames its method puts {_compounds(values['middlegames'])}; "
            f"calibration puts {_compounds(values['calibrated'])}, and the engine "
            f"{_compounds(ENGINE_VALUES)}.",
            verdict_of(all(above)) if len(above) == 1 else "undecided",
        ),
        Claim(
            PAPER,
            "The method needs a term for movement.",
            f"The leave-one-out error is {alone.error:.2f} pawns without one, and "
            f"{moving.error:.2f} with the best.",
            verdict_of(moving.error < alone.error),
        ),
    ]


def _crosses(values: dict[str, float], name: str, symbol: str) -> go.Scatter:
    marker = {"symbol": symbol, "size": 10}
    x = [round(value, 2) for value in values.values()]
    return go.Scatter(x=x, y=list(values), name=name, mode="markers", marker=marker)


def _spread_chart(found: FairySurvey) -> Markup:
    ends = {"lowerfence": "p5", "q1": "p25", "median": "median", "q3": "p75", "upperfence": "p95"}
    boxes = go.Box(
        y=found.spread["piece"].to_list(),
        orientation="h",
        name="Middlegames",
        **{end: found.spread[column].round(2).to_list() for end, column in ends.items()},
    )
    figure = go.Figure([boxes, _crosses(found.values["article"], "Article", "diamond")])
    figure.update_layout(xaxis_title="Pawns", yaxis_autorange="reversed")
    caption = (
        f"The total divided by {DIVISOR}, over {found.positions:,} positions from {found.games:,} "
        "games, in both colours. Boxes hold the middle half, and whiskers 90%."
    )
    return chart(figure, caption, 440)


def _comparison(found: FairySurvey) -> Markup:
    values = found.values
    rows = [
        [name, *(f"{values[method][name]:.2f}" for method in METHODS), f"{engine:.1f}"]
        for name, engine in ENGINE_VALUES.items()
    ]
    errors = ["Mean error", *(f"{found.engine_errors[method]:.2f}" for method in METHODS), ""]
    figure = value_chart(found.calibrated)
    figure.add_trace(_crosses(values["article"], "Article", "diamond"))
    figure.add_trace(_crosses(ENGINE_VALUES, "Fairy-Stockfish", "x"))
    caption = "Calibrated values with 95% intervals. The first five pieces set the weights."
    return chart(figure, caption, 440) + table(
        ["Piece", *METHODS.values(), "Fairy-Stockfish"], [*rows, errors]
    )


def fairy_section(found: FairySurvey) -> Section:
    totals = (
        [name, BUILT_IN[name], TOTALS[name], f"{total:g}", f"{total - TOTALS[name]:g}"]
        for name, total in found.totals.items()
    )
    fits = (
        [fit.name, ", ".join(f"{w:.3g}" for w in fit.weights.values()), f"{fit.error:.2f}"]
        for fit in found.fits
    )
    body = [
        heading("The article's position"),
        paragraph(
            "A test piece goes on each empty square and scores the pieces that it attacks or "
            "guards, or nothing where it can be taken by a piece that it does not attack."
        ),
        side_by_side(article_boards().values()),
        table(["Piece", "Betza", "Article's total", "Ours", "Difference"], totals, left=2),
        heading("Other positions"),
        _spread_chart(found),
        heading("Adding mobility"),
        paragraph(
            "Each model is fitted to four orthodox pieces and tested on the fifth. Its terms are "
            "the article's total, the number of moves, the squares controlled, and the squares "
            "within two moves. The engine's values play no part in the choice."
        ),
        table(["Model", "Weights", "Leave-one-out error"], fits),
        _comparison(found),
    ]
    return Section("Fairy pieces", _findings(found), join(body), _claims(found))
