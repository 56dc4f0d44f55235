"""What the endgame study found, in sentences computed from its numbers."""

from collections.abc import Iterator
from typing import Any

from chessworth.pages.html.page import Claim, Verdict, verdict_of
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import PEOPLE, RANDOM, Distributions, PawnTest
from chessworth.studies.endgames.settings import SMALL

PAPER = "Cai (2025)"
_EFFECT = {"better": "helps", "worse": "hurts", "undecided": "has no clear effect"}


def _gap(row: dict[str, Any]) -> str:
    return "{difference:+.4f} (95% interval {low:+.4f} to {high:+.4f})".format(**row)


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
        f"Kings aside, pawns are {test.people_pawns.value:.0%} of the pieces in people's endgames "
        f"and {test.random_pawns.value:.0%} in those of random play. Random play's mean degree "
        f"minus people's is {test.gap_at_equal_pieces.shown('+.1f')} at equal numbers of "
        f"pieces, and {test.gap_at_equal_pawns.shown('+.1f')} at equal numbers of pawns "
        "too."
    )


def findings(comparison: ArmComparison, spread: Distributions) -> Iterator[str]:
    baseline = comparison.baseline
    for arm in comparison.ensembles:
        if row := comparison.difference(arm, baseline):
            yield (
                f"On equal data, routing endgames among several nets {_EFFECT[row['verdict']]}: "
                f"the {arm} ensemble's test MSE is {_mse(comparison, arm)} against "
                f"{_mse(comparison, baseline)} for {baseline}, a difference of {_gap(row)}."
            )
            break
    others = (comparison.difference(arm, baseline) for arm in comparison.ensembles[1:])
    if rest := [
        f"{row['arm']} {row['difference']:+.4f} ({row['verdict']})" for row in others if row
    ]:
        yield f"The other ensembles against {baseline}: {', '.join(rest)}."
    if row := comparison.difference(baseline, baseline + SMALL):
        yield f"Four times the games change the MSE of {baseline} by {_gap(row)}."
    top = comparison.arms.sort("mse").row(0, named=True)
    row = comparison.difference(top["arm"], baseline)
    yield (
        f"The lowest MSE is that of {top['arm']}: {top['mse']:.4f}"
        + (f", {row['ratio']:.2f} times that of {baseline}" if row else "")
        + f". It calls win, draw or loss rightly in {top['accuracy']:.1%} of the test positions."
    )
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
        f"Quartiles {listed(quartiles('degree', PEOPLE))} against "
        f"{listed(quartiles('degree', RANDOM))}; random play's mean minus people's is "
        f"{spread.pawns.gap.shown('+.1f')}.",
        verdict_of(spread.pawns.gap.exceeds(0)),
    )
    yield Claim(
        PAPER,
        "That may be because people keep more pawns (left untested).",
        _pawn_sentence(spread.pawns),
        pawn_verdict(spread.pawns),
    )
