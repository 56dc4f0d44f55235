"""The arena's part of the report."""

import dataclasses
from itertools import combinations

import plotly.graph_objects as go

from chessworth.pages.html.page import Card, Claim, Section, renderer, verdict_of
from chessworth.search.match import MatchResult
from chessworth.search.table import PieceSquareTable
from chessworth.studies.arena.figures import ranking_svg, table_maps
from chessworth.studies.arena.method.contest import FITTED, Standing, TermTrial

NAMES = {
    "material": "Material alone",
    "paper": "Mean evaluations",
    "adjusted": "Adjusted values",
    FITTED: "Fitted in this run",
    "tuned": "The package's tuned table",
    "pesto": "PeSTO",
}
_IN_WORDS = {
    "paper": "the mean evaluations",
    "adjusted": "the adjusted values",
    FITTED: "the values fitted in this run",
    "tuned": "the package's tuned table",
}
LABELS = {"disturbed": "disturbed positions", "games": "positions from games"}

render = renderer(__file__)


def _elo(match: MatchResult) -> str:
    return f"{match.interval.shown('+.0f')} Elo"


def _versus(match: MatchResult) -> str:
    verbs = {True: "beats", False: "loses to", None: "cannot be told apart from"}
    return verbs[match.interval.exceeds(0)]


def _effect(match: MatchResult) -> str:
    return {True: "helps", False: "hurts", None: "has no clear effect"}[match.interval.exceeds(0)]


def _fit_and_play(standings: list[Standing], labels: str) -> str:
    """Among the pairs of tables whose intervals of Elo do not overlap. The stronger is first."""
    clear = [(a, b) for a, b in combinations(standings, 2) if a.elo.low > b.elo.high]
    agree = sum(a.mse[labels].value < b.mse[labels].value for a, b in clear)
    best = min(standings, key=lambda each: each.mse[labels].value)
    return (
        f"On {LABELS[labels]} the lowest MSE is that of {best.name}, and the table with the lower "
        f"MSE is the stronger in {agree} of the {len(clear)} pairs that the games tell apart."
    )


def _findings(
    standings: list[Standing], matches: dict[str, MatchResult], terms: dict[str, TermTrial]
) -> list[str]:
    tuned, fitted = matches["tuned"], matches[FITTED]
    others = [f"{name} {_elo(m)}" for name, m in matches.items() if name not in ("tuned", FITTED)]
    return [
        f"The package's table, tuned, {_versus(tuned)} PeSTO: {_elo(tuned)}, over "
        f"{tuned.games:,} games at {tuned.limits}. The table fitted in this run "
        f"{_versus(fitted)} PeSTO: {_elo(fitted)}.",
        f"The other tables against PeSTO: {'; '.join(others)}.",
        *(_fit_and_play(standings, labels) for labels in LABELS),
        *(
            f"Adding {term} to the fitted table {_effect(trial.equal_depth)} at equal depth: "
            f"{_elo(trial.equal_depth)}. With its cost in time counted, it "
            f"{_effect(trial.equal_time)}: {_elo(trial.equal_time)}."
            for term, trial in terms.items()
        ),
    ]


def _claims(terms: dict[str, TermTrial]) -> list[Claim]:
    if not (trial := terms.get("influence")):
        return []
    return [
        Claim(
            "Jerz (2008)",
            f"The diagrams can improve a search's evaluation of its leaves (tested {how}).",
            f"Adding them to the fitted table gives {_elo(match)}.",
            verdict_of(match.interval.exceeds(0)),
        )
        for how, match in (
            ("at equal depth", trial.equal_depth),
            ("in equal time", trial.equal_time),
        )
    ]


def _points(match: MatchResult) -> str:
    return f"{(match.wins + match.draws / 2) / match.games:.0%}"


def _card(standings: list[Standing], matches: dict[str, MatchResult]) -> Card:
    """It speaks of the chart's top bar, the run's own table, and material alone."""
    material = matches["material"]
    best = max(matches.keys() - {"material"}, key=lambda name: (matches[name].elo, name))
    top = matches[best]
    answer = "Yes" if top.low > material.high else "No" if top.high < material.low else "Unclear"
    results = " ".join(
        f"With {_IN_WORDS[name]} it scores {_points(matches[name])}, and so "
        f"{_versus(matches[name])} PeSTO."
        for name in dict.fromkeys([best, FITTED])
    )
    return Card(
        "Does knowing what squares are worth win games?",
        f"{answer}. Against PeSTO, the square values that engine authors copy, a small program "
        f"that only counts material scores {_points(material)}. {results}",
        f"Each table played {top.games:,} games. The best is between {top.low:+.0f} and "
        f"{top.high:+.0f} rating points from PeSTO.",
        ranking_svg({NAMES[each.name]: each.elo for each in standings}, "Rating points from PeSTO"),
    )


def _scatter(standings: list[Standing], labels: str) -> go.Figure:
    figure = go.Figure()
    for each in standings:
        figure.add_scatter(
            x=[round(each.mse[labels].value, 3)],
            y=[round(each.elo.value)],
            error_y={
                "array": [round(each.elo.high - each.elo.value)],
                "arrayminus": [round(each.elo.value - each.elo.low)],
            },
            name=each.name,
            mode="markers",
            marker_size=10,
        )
    return figure.update_layout(
        xaxis_title=f"Test MSE on {LABELS[labels]}", yaxis_title="Elo against PeSTO"
    )


def _with_present_names(standings: list[Standing]) -> list[Standing]:
    """Results that earlier releases stored call the run's table `tuned`."""
    if any(each.name == FITTED for each in standings):
        return standings
    names = {"tuned": FITTED, "shipped": "tuned"}
    return [dataclasses.replace(each, name=names.get(each.name, each.name)) for each in standings]


def arena_section(
    standings: list[Standing], terms: dict[str, TermTrial], tuned: PieceSquareTable
) -> Section:
    """`tuned` is the run's own table, as in reports/arena/tuned.csv."""
    standings = _with_present_names(standings)
    matches = {each.name: each.match for each in standings if each.match}
    ranking = [
        [
            f"{NAMES[each.name]} ({each.name})",
            each.elo.shown("+.0f") if each.match else "0",
            f"{each.match.wins}–{each.match.draws}–{each.match.losses}" if each.match else "",
            *(f"{each.mse[labels].value:.3f}" for labels in LABELS),
        ]
        for each in standings
    ]
    body = render(
        "arena.html",
        ranking=ranking,
        charts={name: _scatter(standings, labels) for labels, name in LABELS.items()},
        terms=terms,
        maps=[heatmap for _, heatmap in table_maps(tuned)],
    )
    findings, card = _findings(standings, matches, terms), _card(standings, matches)
    return Section("Tables in play", findings, body, _claims(terms), card, render("intro.html"))
