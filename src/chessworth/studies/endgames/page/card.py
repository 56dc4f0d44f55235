"""The endgame study in a player's words."""

from chessworth.pages.html.page import Card
from chessworth.studies.endgames.figures import accuracy_svg
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.standing import NetsInContext
from chessworth.studies.endgames.settings import TUNED

_EFFECT = {
    "better": "lowers the error",
    "worse": "raises the error",
    "undecided": "makes no clear difference",
}


def _half_moves(plies: int) -> str:
    return f"{plies} half-move{'' if plies == 1 else 's'}"


def _routing(comparison: ArmComparison) -> str:
    baseline = comparison.baseline
    if not (plain := comparison.difference("degree", baseline)):
        return ""
    words = (
        " Sharing the work among several networks by the number of legal moves "
        + _EFFECT[plain["verdict"]]
    )
    if tuned := comparison.difference("degree" + TUNED, baseline + TUNED):
        words += f" as first proposed, and {_EFFECT[tuned['verdict']]} once all are tuned"
    once = plain["one_seed"] or (tuned and tuned["one_seed"])
    return words + (", going by a single training." if once else ".")


def endgames_card(comparison: ArmComparison, standing: NetsInContext) -> Card:
    net, deepest = (standing.by_depth.row(row, named=True) for row in (0, -1))
    material, engine = standing.baselines.to_dicts()
    accuracy = dict(comparison.arms.select("arm", "accuracy").rows())
    simple = {"single": "One simple network", "degree": "Several, shared by legal moves"}
    bars = [
        ("Guessing from the material", material["accuracy"], False),
        *((name, accuracy[arm], True) for arm, name in simple.items() if arm in accuracy),
        ("Our best network", net["accuracy"], True),
    ]
    answer = (
        "With up to five pieces on the board, our best network says rightly whether a position is "
        f"won, drawn or lost {net['accuracy']:.0%} of the time"
    )
    if deepest["plies"]:
        ahead = f"{_half_moves(deepest['plies'])} ahead"
        answer += f", and {deepest['accuracy']:.0%} if it looks {ahead}"
        bars.append((f"The same, {ahead}", deepest["accuracy"], True))
    bars.append((engine["title"], engine["accuracy"], False))
    return Card(
        "Can a neural network tell who wins an endgame?",
        f"{answer}. A brief search by an engine is right {engine['accuracy']:.0%} of the time."
        + _routing(comparison),
        f"Checked against perfect play in {comparison.test_positions:,} positions from "
        f"{comparison.test_games:,} games that the networks never saw. With other such games the "
        f"first figure could be {net['accuracy_low']:.0%} to {net['accuracy_high']:.0%}.",
        accuracy_svg(bars),
    )
