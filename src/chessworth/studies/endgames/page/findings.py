"""What the endgame study found, in sentences computed from its numbers, for any set of arms."""

from collections.abc import Iterator
from typing import Any

from chessworth.pages.html.page import Card, Claim, Verdict, verdict_of
from chessworth.studies.endgames.figures import Bar, bars_svg, plies_ahead
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import PEOPLE, RANDOM, Distributions, PawnTest
from chessworth.studies.endgames.method.gates import Gate
from chessworth.studies.endgames.method.standing import BestNetResults
from chessworth.studies.endgames.settings import CONTROL, SMALL, TUNED

PAPER = "Cai (2025)"
SINGLE = "single"
"""The arm that is the paper's one net."""
_EFFECT = {"better": "helps", "worse": "hurts", "undecided": "has no clear effect"}
_STANDS = {"better": "is better than", "worse": "is worse than", "undecided": "is about level with"}
_ROUTES = {"degree": "by degree", "walk": "by walk score"}
_SIGNALS = {
    "features": "Giving one net the degree and walk score as inputs",
    "heads": "A head for each quartile of degree",
    "mixture": "A mixture of experts",
}
_GATE_TRAITS = {"degree": "degree", "walk": "walk score", "material": "material"}


def _gap(row: dict[str, Any]) -> str:
    seeds = ", from one seed" if row.get("one_seed") else ""
    return "{difference:+.4f} (95% interval {low:+.4f} to {high:+.4f}{})".format(seeds, **row)


def _score(comparison: ArmComparison, arm: str, measure: str = "mse") -> float:
    return float(comparison.arms.filter(arm=arm)[measure].item())


def _named(comparison: ArmComparison, arm: str) -> str:
    title = comparison.title(arm).lower()
    return arm if title == arm else f"{arm} ({title})"


def pawn_verdict(test: PawnTest) -> Verdict:
    """Supported if there is a gap, people keep more pawns, and that explains over half of it."""
    if not test.gap_at_equal_pieces.low > 0:
        return "undecided"
    if test.people_pawns.high < test.random_pawns.low:
        return "contradicted"
    more_pawns = test.people_pawns.low > test.random_pawns.high
    return verdict_of(test.explained.exceeds(0.5)) if more_pawns else "undecided"


def _pawn_sentence(test: PawnTest) -> str:
    return (
        f"Random play's mean number of legal moves minus people's is {test.gap.shown('+.1f')} "
        "over all endgames. Comparing only positions with equally many pieces, the gap is "
        f"{test.gap_at_equal_pieces.shown('+.1f')}, and with equally many pawns too, "
        f"{test.gap_at_equal_pawns.shown('+.1f')}. Kings aside, pawns are "
        f"{test.people_pawns.value:.0%} of people's pieces and {test.random_pawns.value:.0%} of "
        "random play's."
    )


def _routing(comparison: ArmComparison, arm: str) -> str:
    """What routing does at the shared settings and after tuning, as far as those arms were run."""
    sentences: list[str] = []
    for suffix, condition in (("", "On equal data and untuned"), (TUNED, "After equal tuning")):
        if row := comparison.difference(arm + suffix, SINGLE + suffix):
            effect = _EFFECT[row["verdict"]]
            if sentences:
                sentences.append(f"{condition} it {effect}: {_gap(row)}.")
            else:
                sentences.append(
                    f"{condition}, routing {_ROUTES[arm]} {effect}: its MSE minus the single "
                    f"net's is {_gap(row)}."
                )
    return " ".join(sentences)


def _signal(comparison: ArmComparison, arm: str) -> str:
    if not (row := comparison.difference(arm, SINGLE)):
        return ""
    sentence = f"{_SIGNALS[arm]}, which splits no data, {_EFFECT[row['verdict']]}: {_gap(row)}."
    if control := comparison.difference(arm, arm + CONTROL):
        sentence += f" Against its control it is {control['verdict']}: {_gap(control)}."
    return sentence


def _other_arms(comparison: ArmComparison, best: str) -> Iterator[str]:
    """A sentence for each arm that no other finding covers, such as a researcher's own."""
    covered = {(arm + suffix, SINGLE + suffix) for arm in _ROUTES for suffix in ("", TUNED)}
    covered |= {(arm, SINGLE) for arm in _SIGNALS} | {(best, comparison.baseline)}
    for arm in comparison.arms["arm"]:
        rival = comparison.rival(arm)
        row = comparison.difference(arm, rival)
        if row and (arm, rival) not in covered and not arm.endswith((SMALL, CONTROL)):
            yield (
                f"The arm {_named(comparison, arm)} {_STANDS[row['verdict']]} "
                f"{rival}: the difference in MSE is {_gap(row)}."
            )


def _standing(comparison: ArmComparison, standing: BestNetResults) -> Iterator[str]:
    net, deepest = (standing.by_depth.row(row, named=True) for row in (0, -1))
    material, engine = standing.baselines.to_dicts()
    sentence = (
        f"The arm {_named(comparison, standing.arm)} calls win, draw or "
        f"loss rightly in {net['accuracy']:.1%} of the test positions ({net['accuracy_low']:.1%} "
        f"to {net['accuracy_high']:.1%}), with an MSE of {net['mse']:.4f}."
    )
    if row := comparison.difference(standing.arm, comparison.baseline):
        sentence += f" Its MSE minus that of {comparison.baseline} is {_gap(row)}."
    yield (
        f"{sentence} The material alone gives {material['accuracy']:.1%}, and "
        f"{engine['title']}, gives {engine['accuracy']:.1%}."
    )
    if deepest["plies"]:
        yield (
            f"Adding {plies_ahead(deepest['plies'])} {_EFFECT[deepest['verdict']]}: that net is "
            f"then right in {deepest['accuracy']:.1%}, and its MSE changes by {_gap(deepest)}."
        )


def gate_sentence(arm: str, gate: Gate) -> str:
    shares = sorted(gate.explained.items(), key=lambda pair: -pair[1])
    listed = ", ".join(f"{_GATE_TRAITS[trait]} {max(share, 0):.0%}" for trait, share in shares)
    return f"Of the variation in the gate of {arm}, each of these alone explains: {listed}."


def findings(
    comparison: ArmComparison, spread: Distributions, standing: BestNetResults
) -> Iterator[str]:
    baseline = comparison.baseline
    yield from filter(None, (_routing(comparison, arm) for arm in _ROUTES))
    yield from filter(None, (_signal(comparison, arm) for arm in _SIGNALS))
    yield from _other_arms(comparison, standing.arm)
    if row := comparison.difference(baseline, baseline + SMALL):
        yield f"Four times the games change the MSE of {baseline} by {_gap(row)}."
    yield from _standing(comparison, standing)
    yield _pawn_sentence(spread.pawns)


def _ensemble_claims(comparison: ArmComparison) -> Iterator[Claim]:
    tests = (
        ("degree_small", "single_small", "worse", "On little data, one net beats the ensemble."),
        ("degree", "single_small", "better", "Given four times the data, the ensemble beats it."),
        ("degree", "single", "better", "So routing by degree is what lowers the error."),
    )
    for arm, against, expected, claim in tests:
        if row := comparison.difference(arm, against):
            verdicts: dict[str, Verdict] = {expected: "supported", "undecided": "undecided"}
            found = (
                f"MSE {_score(comparison, arm):.4f} for {arm} and "
                f"{_score(comparison, against):.4f} for {against}: {_gap(row)}."
            )
            if tuned := comparison.difference(arm + TUNED, against + TUNED):
                found += f" After equal tuning: {_gap(tuned)}."
            yield Claim(PAPER, claim, found, verdicts.get(row["verdict"], "contradicted"))


def claims(comparison: ArmComparison, spread: Distributions) -> Iterator[Claim]:
    yield from _ensemble_claims(comparison)

    def quartiles(measure: str, source: str) -> list[float | None]:
        rows = spread.quartiles.filter(measure=measure, source=source)
        return list(rows.select("q1", "q2", "q3").row(0))

    def listed(values: list[float | None]) -> str:
        return ", ".join("none" if value is None else f"{value:.2g}" for value in values)

    plain, adjudicated = (quartiles(name, RANDOM) for name in ("walk_plain", "walk_adjudicated"))
    yield Claim(
        PAPER,
        "In endgames from random play, the quartiles of the walk score are all ½.",
        f"They are {listed(plain)}.",
        verdict_of(set(plain) == {0.5}),
    )
    yield Claim(
        PAPER,
        "Adjudication pulls those quartiles apart.",
        f"They become {listed(adjudicated)}.",
        verdict_of(len(set(adjudicated)) == 3),
    )
    yield Claim(
        PAPER,
        "People's endgames have fewer legal moves than those of random play.",
        "Over all positions, whatever their number of pieces, the quartiles are "
        f"{listed(quartiles('degree', PEOPLE))} against "
        f"{listed(quartiles('degree', RANDOM))}; random play's mean minus people's is "
        f"{spread.pawns.gap.shown('+.1f')}.",
        verdict_of(spread.pawns.gap.exceeds(0)),
    )
    yield Claim(
        PAPER,
        "Where they do have fewer, that may be because people keep more pawns (left untested).",
        _pawn_sentence(spread.pawns),
        pawn_verdict(spread.pawns),
    )


def _accuracy_summary(comparison: ArmComparison, standing: BestNetResults) -> tuple[str, list[Bar]]:
    """The card's sentences on how often the result is called rightly, and a bar for each figure."""
    net, deepest = (standing.by_depth.row(row, named=True) for row in (0, -1))
    material, engine = standing.baselines.to_dicts()
    is_best = _score(comparison, standing.arm) <= comparison.arms["mse"].to_numpy().min()
    name = "our best network" if is_best else f"the network called {standing.arm}"

    def bar(label: str, accuracy: float, is_net: bool) -> Bar:
        return Bar(label, accuracy, f"{accuracy:.0%}", is_net)

    words = (
        f"With up to five pieces on the board, {name} says rightly whether a position is won, "
        f"drawn or lost {net['accuracy']:.0%} of the time"
    )
    bars = [
        bar("Guessing from the material", material["accuracy"], False),
        bar(name[0].upper() + name[1:], net["accuracy"], True),
    ]
    if plies := deepest["plies"]:
        ahead = f"{plies} half-move{'s' * (plies > 1)} ahead"
        words += f", and {deepest['accuracy']:.0%} if it looks {ahead}"
        bars.append(bar(f"The same, {ahead}", deepest["accuracy"], True))
    words += (
        f". Guessing from the material is right {material['accuracy']:.0%} of the time, and a "
        f"brief search by an engine {engine['accuracy']:.0%}."
    )
    return words, [*bars, bar("An engine's brief search", engine["accuracy"], False)]


def _sharing_summary(comparison: ArmComparison) -> tuple[str, list[Bar]]:
    """The card's sentence on routing by degree, and the errors that it speaks of."""
    stages = {"": "as first proposed", TUNED: "once both are tuned"}
    rows = {
        suffix: row
        for suffix in stages
        if (row := comparison.difference("degree" + suffix, SINGLE + suffix))
    }
    if not rows:
        return "", []
    effects, bars = [], []
    longest = max(1, *(row["ratio"] for row in rows.values()))
    for suffix, row in rows.items():
        change = f"the error by {abs(row['ratio'] - 1):.0%}"
        clear = {"better": f"lowers {change}", "worse": f"raises {change}"}
        effect = clear.get(row["verdict"], "makes no clear difference")
        effects.append(f"{effect} {stages[suffix]}")
        label = f"Several, {stages[suffix]}"
        figure = f"{100 * row['ratio']:.0f}"
        bars.append(Bar(label, row["ratio"] / longest, figure, row["verdict"] in clear))
    words = (
        " Sharing the work of one simple network among several, by the number of legal moves, "
        + ", and ".join(effects)
    )
    if any(row["one_seed"] for row in rows.values()):
        words += ", going by a single training"
    one_net = Bar("One simple network, trained alike", 1 / longest, "100", False)
    return words + ".", [one_net, *bars]


def card(comparison: ArmComparison, standing: BestNetResults) -> Card:
    """Every figure in its words has a bar in its picture."""
    accuracy, accuracy_bars = _accuracy_summary(comparison, standing)
    sharing, error_bars = _sharing_summary(comparison)
    net = standing.by_depth.row(0, named=True)
    return Card(
        "Can a neural network tell who wins an endgame?",
        accuracy + sharing,
        f"Checked against perfect play in {comparison.test_positions:,} positions from "
        f"{comparison.test_games:,} games that the networks never saw. With other such games the "
        f"first figure could be {net['accuracy_low']:.0%} to {net['accuracy_high']:.0%}.",
        bars_svg(
            {
                "Endgames called rightly": accuracy_bars,
                "Error, with one network's as 100": error_bars,
            }
        ),
    )
