"""The arena's part of the report."""

from itertools import combinations

import plotly.graph_objects as go

from chessworth.pages.html.page import Card, Claim, Section, renderer, verdict_of
from chessworth.search.match import MatchResult
from chessworth.search.table import PieceSquareTable
from chessworth.studies.arena.figures import ranking_svg, table_maps
from chessworth.studies.arena.method.contest import Standing, TermTrial

NAMES = {
    "material": "Material alone",
    "paper": "Mean evaluations",
    "adjusted": "Adjusted values",
    "tuned": "Tuned in this run",
    "shipped": "Tuned, as shipped",
    "pesto": "PeSTO",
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
    tuned, shipped = matches["tuned"], matches["shipped"]
    others = "; ".join(f"{n} {_elo(m)}" for n, m in matches.items() if m not in (tuned, shipped))
    return [
        f"The table tuned in this run {_versus(tuned)} PeSTO: {_elo(tuned)}, over "
        f"{tuned.games:,} games at {tuned.limits}. The one that ships in the package "
        f"{_versus(shipped)} PeSTO: {_elo(shipped)}.",
        f"The other tables against PeSTO: {others}.",
        *(_fit_and_play(standings, labels) for labels in LABELS),
        *(
            f"Adding {term} to the tuned table {_effect(trial.equal_depth)} at equal depth: "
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
            f"Adding them to the tuned table gives {_elo(match)}.",
            verdict_of(match.interval.exceeds(0)),
        )
        for how, match in (
            ("at equal depth", trial.equal_depth),
            ("in equal time", trial.equal_time),
        )
    ]


def _card(standings: list[Standing], matches: dict[str, MatchResult]) -> Card:
    tuned, material = matches["tuned"], matches["material"]
    opening = (
        "Yes" if tuned.low > material.high else "No" if tuned.high < material.low else "Unclear"
    )

    def points(match: MatchResult) -> str:
        return f"{(match.wins + match.draws / 2) / match.games:.0%}"

    return Card(
        "Does knowing what squares are worth win games?",
        f"{opening}. Against PeSTO, the square values that engine authors copy, a small program "
        f"that only counts material scores {points(material)}. With the values tuned in this run "
        f"it scores {points(tuned)}, and so {_versus(tuned)} PeSTO.",
        f"Each table played {tuned.games:,} games. The tuned one is between {tuned.low:+.0f} and "
        f"{tuned.high:+.0f} rating points from PeSTO.",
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


def arena_section(
    standings: list[Standing], terms: dict[str, TermTrial], tuned: PieceSquareTable
) -> Section:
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
