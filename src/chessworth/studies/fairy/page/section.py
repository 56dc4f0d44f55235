"""The fairy study's part of the report, in sentences that claim no more than the intervals."""

import math
from collections.abc import Mapping

import polars as pl

from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import Card, Claim, Section, renderer, verdict_of
from chessworth.studies.fairy.figures import article_boards, value_plot
from chessworth.studies.fairy.method.comparison import MethodComparison, closer_by
from chessworth.studies.fairy.method.pieces import BUILT_IN, ORTHODOX, SCALE
from chessworth.studies.fairy.method.published import ENGINE_VALUES, MULLER_VALUES, TOTALS, rounded
from chessworth.studies.fairy.page.charts import crosses, spread_chart, value_chart

PAPER = "Neoliminal (2006)"
ON_THE_CARD = ("archbishop", "marshall", "commoner", "nightrider", "camel", "pao", "ferz", "wazir")
METHODS = {
    "played": "Played",
    "left_out": "Left out",
    "calibrated": "Calibrated",
    "published": "Published",
    "article": "Article's own",
}
TERMS = {
    "total": "Point of the published total",
    "moves": "Move or capture available",
    "control": "Square attacked",
    "forward": "Square attacked ahead of the piece",
    "two_moves": "Square within two moves",
    "moves²": "Unit of the moves, squared",
}

render = renderer(__file__)


def ranked(values: dict[str, Interval]) -> dict[str, Interval]:
    return dict(sorted(values.items(), key=lambda item: -item[1].value))


def _archbishop_ahead(found: MethodComparison) -> bool | None:
    """None where the two compounds' played intervals overlap."""
    archbishop, marshall = found.played["archbishop"], found.played["marshall"]
    if archbishop.low <= marshall.high and marshall.low <= archbishop.high:
        return None
    return archbishop.value > marshall.value


def _compounds(found: MethodComparison) -> str:
    relation = {True: "above", False: "below", None: "too close to rank against"}
    return (
        f"Play puts the archbishop, at {found.played['archbishop'].shown('.2f')}, "
        f"{relation[_archbishop_ahead(found)]} the marshall, at "
        f"{found.played['marshall'].shown('.2f')}."
    )


def _gain(gain: Interval) -> str:
    meaning = {True: "is beyond chance", False: "is a real loss", None: "could be chance"}
    return f"the gain of {gain.shown('.2f')} {meaning[gain.exceeds(0)]}"


def findings(found: MethodComparison) -> list[str]:
    values = found.values
    muller = found.errors(MULLER_VALUES)
    engine = found.errors(ENGINE_VALUES)
    controls = [found.played[name].exceeds(SCALE[name]) for name in SCALE if name in found.played]
    fairies = {name: value for name, value in values["played"].items() if name not in SCALE}
    by_play = found.errors(fairies)
    queen = found.spread.row(by_predicate=pl.col("piece") == "queen", named=True)
    return [
        f"Played values are {muller['played']:.2f} pawns from Muller's {len(MULLER_VALUES)} on "
        f"average, and published ones {muller['published']:.2f}. Of the {len(controls)} ordinary "
        f"pieces played as controls, {controls.count(None)} have their usual value within their "
        "interval.",
        _compounds(found),
        f"For {len(fairies)} fairy pieces, each left out of the fit in turn, the calibrated value "
        f"is {by_play['left_out']:.2f} pawns from the played one, against "
        f"{by_play['published']:.2f} for the published method; "
        f"{_gain(closer_by(values['left_out'], values['published'], fairies))}.",
        f"Against Fairy-Stockfish's values of {len(ENGINE_VALUES)} pieces, that error is "
        f"{engine['left_out']:.2f}, and the article's {engine['article']:.2f}; "
        f"{_gain(closer_by(values['left_out'], values['article'], ENGINE_VALUES))}.",
        f"Over {found.positions:,} middlegames in both colours, the published method values a "
        f"queen at {queen['p5']:.1f} to {queen['p95']:.1f} pawns (5th to 95th percentile), and "
        f"gets all five ordinary values in {(found.matches['right'] == 5).sum():,} of the "
        f"{found.matches.height:,} cases.",
    ]


def card(found: MethodComparison, games: int) -> Card:
    shown = ranked({name: found.played[name] for name in ON_THE_CARD})
    archbishop, marshall, commoner = (shown[name].value for name in ON_THE_CARD[:3])
    margin = math.ceil(10 * max(each.high - each.value for each in shown.values())) / 10
    tie = _archbishop_ahead(found) is None
    order = " The archbishop and the marshall are too close to rank." if tie else ""
    return Card(
        "What would a new kind of piece be worth?",
        f"A piece that moves as a bishop or a knight (the archbishop) is worth about "
        f"{archbishop:.1f} pawns, and one that moves as a rook or a knight (the marshall) about "
        f"{marshall:.1f}. A king that can be taken (the commoner) is worth about {commoner:.1f}. "
        f"The bars set them beside {len(shown) - 3} other invented pieces.",
        f"From {games:,} quick engine games. Chance could move a value shown here by up to "
        f"{margin:.1f} pawns, and stronger players could move it further.{order}",
        value_plot(shown),
    )


def claims(found: MethodComparison) -> list[Claim]:
    wrong = [
        f"the {name} rounds to {rounded(found.totals[name])}, not {value}"
        for name, value in ORTHODOX.items()
        if rounded(found.totals[name]) != value
    ]
    full = found.matches.filter(men=32)["right"].to_numpy()
    movement = closer_by(found.fit.left_out, found.total_alone.left_out, found.fit.targets)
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
            _compounds(found),
            verdict_of(_archbishop_ahead(found)),
        ),
        Claim(
            PAPER,
            "The method needs a term for movement.",
            f"For pieces left out of the fit, the error is {found.total_alone.error:.2f} pawns "
            f"without one and {found.fit.error:.2f} with; {_gain(movement)}.",
            verdict_of(movement.exceeds(0)),
        ),
    ]


def _against(
    found: MethodComparison, source: str, reference: Mapping[str, float]
) -> tuple[list[str], list[list[str]]]:
    values, errors = found.values, found.errors(reference)
    methods = [method for method in METHODS if method in errors]
    rows = [
        [name, f"{value:.2f}", *(f"{values[method][name]:.2f}" for method in methods)]
        for name, value in reference.items()
    ]
    rows.append(["Error", "", *(f"{errors[method]:.2f}" for method in methods)])
    return ["Piece", source, *(METHODS[method] for method in methods)], rows


def fairy_section(found: MethodComparison, played: pl.DataFrame) -> Section:
    """`played` is the table of shipped values."""
    values, by_play = found.values, ranked(found.played)
    chart = value_chart(by_play, "Played")
    for method, symbol in (("calibrated", "diamond-open"), ("published", "x-thin-open")):
        chart.add_trace(crosses({n: values[method][n] for n in by_play}, METHODS[method], symbol))
    body = render(
        "methods.html",
        found=found,
        played=played,
        value_chart=chart,
        value_rows=[
            [
                name,
                value.shown(".2f"),
                found.calibrated[name].shown(".2f"),
                f"{values['published'][name]:.2f}",
                BUILT_IN[name],
            ]
            for name, value in by_play.items()
        ],
        outside=[
            _against(found, "Muller", MULLER_VALUES),
            _against(found, "Fairy-Stockfish", ENGINE_VALUES),
        ],
        weight_rows=[[TERMS[term], f"{weight:.4f}"] for term, weight in found.fit.weights.items()],
        boards=article_boards().values(),
        total_rows=[
            [name, f"{found.totals[name]:g}", total, f"{found.totals[name] - total:g}"]
            for name, total in TOTALS.items()
        ],
        spread_chart=spread_chart(found.spread, values["article"]),
    )
    summary = card(found, int(played["games"].sum()))
    return Section(
        "Fairy pieces", findings(found), body, claims(found), summary, render("intro.html")
    )
