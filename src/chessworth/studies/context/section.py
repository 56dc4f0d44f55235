"""The context study's part of the report."""

import chess
from markupsafe import Markup

from chessworth.board.position import KINGS, KNIGHTS, PIECE_NAMES
from chessworth.pages.boards import Cell, board_svg
from chessworth.pages.html.page import Card, Claim, Section, renderer, verdict_of
from chessworth.studies.context.lore import ENGINE, SHIPPED, Lore
from chessworth.studies.context.maps import ValuesBySquare, value_maps
from chessworth.studies.context.standings import BASELINE, ArmOutcome

_MARK, _ARROW = "#fee0b6", "#1b7837"

render = renderer(__file__)


def _fit(standing: ArmOutcome) -> str:
    if not standing.change:
        return f"The arm {standing.name} has a test MSE of {standing.mse.shown('.3f')}."
    baseline = standing.mse.value - standing.change.value
    share = abs(standing.change.value) / baseline
    than = {
        True: f"{share:.0%} more than",
        False: f"{share:.0%} less than",
        None: "not clearly different from",
    }[standing.change.exceeds(0)]
    return (
        f"The arm {standing.name} has a test MSE of {standing.mse.value:.3f}, {than} the "
        f"{baseline:.3f} of {BASELINE}. The paired difference is {standing.change.shown('+.3f')}."
    )


def _versus(standing: ArmOutcome) -> str:
    verbs = {True: "beats", False: "loses to", None: "cannot be told apart from"}
    return verbs[standing.match.interval.exceeds(0)]


def _play(standing: ArmOutcome) -> str:
    match = standing.match
    return (
        f"It {_versus(standing)} PeSTO: {match.interval.shown('+.0f')} Elo over "
        f"{match.games:,} games at {match.limits}."
    )


def _agreement(lore: list[Lore], best: str) -> str:
    by_net = sum(each.holds(best) is True for each in lore)
    by_engine = sum(each.holds(ENGINE) is True for each in lore)
    return (
        f"Of {len(lore)} pieces of chess lore, {best} bears out {by_net} and the engine "
        f"{by_engine}."
    )


def _variation(values: ValuesBySquare, best: str) -> str:
    spreads = [f"{values.piece_spread(p):.2f} for a {PIECE_NAMES[p]}" for p in range(KINGS)]
    return (
        f"On one and the same square, the standard deviation of a piece's value by {best}, in "
        f"pawns, is {', '.join(spreads)}."
    )


def _claim(lore: Lore, best: str) -> Claim:
    found = (
        f"In pawns for its owner, {best} finds {lore.effects[best]} and the engine "
        f"{lore.effects[ENGINE]}."
    )
    if best != BASELINE and best in lore.beyond_baseline:
        found += f" Beyond what the table sees, the net finds {lore.beyond_baseline[best]}."
    return Claim("Chess lore", lore.says, found, verdict_of(lore.holds(best)))


def _example(lore: Lore) -> Markup:
    """The board with the feature. An arrow or a mark shows the edit that takes it away."""
    having, lacking = map(chess.Board, lore.example)
    left = [at for at in having.piece_map() if having.piece_at(at) != lacking.piece_at(at)]
    reached = list(chess.SquareSet(lacking.occupied & ~having.occupied))
    arrows = [(start, end, _ARROW) for start, end in zip(left, reached, strict=False)]
    return board_svg(dict.fromkeys(left, Cell(_MARK)), lore.name, board=having, arrows=arrows)


def _card(standings: dict[str, ArmOutcome], best: ArmOutcome, picture: Markup) -> Card:
    def points(standing: ArmOutcome) -> str:
        match = standing.match
        return f"{(match.wins + match.draws / 2) / match.games:.0%}"

    answer = "The board shows, in pawns, how much a knight's value varies on each square. "
    if best.name == BASELINE:
        answer += "In this run no net that sees the whole board did better than the plain table."
    else:
        answer += f"A net that sees the whole board scores {points(best)} against PeSTO's tables"
        baseline = standings.get(BASELINE)
        answer += f", and a table from the same data {points(baseline)}." if baseline else "."
    match = best.match
    certainty = (
        f"After {match.games:,} games it is between {match.low:+.0f} and {match.high:+.0f} rating "
        "points from PeSTO."
    )
    return Card(
        "Does a square's worth depend on the rest of the board?", answer, certainty, picture
    )


def _arm_row(standing: ArmOutcome) -> list[str]:
    return [
        standing.name,
        standing.match.interval.shown("+.0f"),
        f"{standing.mse.value:.3f}",
        standing.change.shown("+.3f") if standing.change else "",
        f"{standing.val_mse:.3f}",
        f"{standing.match.games:,}",
        str(standing.match.depth),
    ]


def _lore_row(lore: Lore, judges: list[str], best: str) -> list[str]:
    effects = [str(lore.effects[judge]) for judge in judges]
    return [lore.name, *effects, str(lore.beyond_baseline.get(best, "")), str(lore.pairs)]


def context_section(
    standings: list[ArmOutcome], best: str, lore: list[Lore], values: ValuesBySquare
) -> Section:
    """`best` is the arm with the lowest validation MSE, and `values` are that arm's."""
    by_name = {standing.name: standing for standing in standings}
    judges = [
        name for name in (best, ENGINE, SHIPPED) if all(name in each.effects for each in lore)
    ]
    maps = value_maps(values)
    body = render(
        "context.html",
        arms=[_arm_row(standing) for standing in standings],
        best=best,
        engine=ENGINE,
        judges=judges,
        lore=[(each, _example(each)) for each in lore],
        lore_rows=[_lore_row(each, judges, best) for each in lore],
        maps=list(maps.values()),
    )
    findings = [f"{_fit(standing)} {_play(standing)}" for standing in standings]
    findings.append(_variation(values, best))
    if lore:
        findings.append(_agreement(lore, best))
    claims = [_claim(each, best) for each in lore]
    card = _card(by_name, by_name[best], maps[f"{PIECE_NAMES[KNIGHTS]}-variation"])
    return Section("Square values in context", findings, body, claims, card, render("intro.html"))
