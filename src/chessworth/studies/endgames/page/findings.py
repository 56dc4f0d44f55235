"""What the endgame study found, in sentences computed from its numbers."""

from collections.abc import Iterator
from typing import Any

from chessworth.pages.html.page import Claim, Verdict, verdict_of
from chessworth.studies.endgames.figures import plies_ahead
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import PEOPLE, RANDOM, Distributions, PawnTest
from chessworth.studies.endgames.method.gates import Gate
from chessworth.studies.endgames.method.standing import NetsInContext
from chessworth.studies.endgames.settings import CONTROL, SMALL, TUNED

PAPER = "Cai (2025)"
_EFFECT = {"better": "helps", "worse": "hurts", "undecided": "has no clear effect"}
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


def _mse(comparison: ArmComparison, arm: str) -> str:
    return f"{comparison.arms.filter(arm=arm)['mse'][0]:.4f}"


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


def _routing(comparison: ArmComparison, arm: str) -> str | None:
    """What routing does at the shared settings, and after tuning if both arms were tuned."""
    baseline = comparison.baseline
    if not (row := comparison.difference(arm, baseline)):
        return None
    sentence = (
        f"On equal data and untuned, routing {_ROUTES[arm]} {_EFFECT[row['verdict']]}: its MSE "
        f"minus the single net's is {_gap(row)}."
    )
    if tuned := comparison.difference(arm + TUNED, baseline + TUNED):
        sentence += f" After equal tuning it {_EFFECT[tuned['verdict']]}: {_gap(tuned)}."
    return sentence


def _signal(comparison: ArmComparison, arm: str) -> str | None:
    if not (row := comparison.difference(arm, comparison.baseline)):
        return None
    sentence = f"{_SIGNALS[arm]}, which splits no data, {_EFFECT[row['verdict']]}: {_gap(row)}."
    if control := comparison.difference(arm, arm + CONTROL):
        sentence += f" Against its control it is {control['verdict']}: {_gap(control)}."
    return sentence


def _standing(comparison: ArmComparison, standing: NetsInContext) -> Iterator[str]:
    net, deepest = (standing.by_depth.row(row, named=True) for row in (0, -1))
    material, engine = standing.baselines.to_dicts()
    sentence = (
        f"The arm {standing.arm} ({comparison.title(standing.arm).lower()}) calls win, draw or "
        "loss rightly in {accuracy:.1%} of the test positions ({accuracy_low:.1%} to "
        "{accuracy_high:.1%}), with an MSE of {mse:.4f}.".format(**net)
    )
    if row := comparison.difference(standing.arm, comparison.baseline):
        sentence += f" Its MSE minus the single net's is {_gap(row)}."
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
    comparison: ArmComparison, spread: Distributions, standing: NetsInContext
) -> Iterator[str]:
    baseline = comparison.baseline
    yield from filter(None, (_routing(comparison, arm) for arm in _ROUTES))
    yield from filter(None, (_signal(comparison, arm) for arm in _SIGNALS))
    others = (
        comparison.difference(arm, baseline)
        for arm in comparison.ensembles
        if arm.removesuffix(TUNED) not in _ROUTES
    )
    if rest := [f"{row['arm']} {_EFFECT[row['verdict']]}, at {_gap(row)}" for row in others if row]:
        yield f"Of the other routers, {'; '.join(rest)}."
    if row := comparison.difference(baseline, baseline + SMALL):
        yield f"Four times the games change the single net's MSE by {_gap(row)}."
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
                f"MSE {_mse(comparison, arm)} for {arm} and {_mse(comparison, against)} for "
                f"{against}: {_gap(row)}."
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
