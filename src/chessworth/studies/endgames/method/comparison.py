"""Compare the arms on the test set. Intervals are 95%, over games and seeds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import from_frame, material_names
from chessworth.compute.errors import ChessworthError
from chessworth.learning.intervals import mean_interval, paired_interval, verdict
from chessworth.studies.endgames.method.baselines import called_rightly
from chessworth.studies.endgames.settings import CONTROL, SMALL, TUNED, Arm, arm_name

BASELINE = "single"
CONTROLS = ("random", "wide")
COMMON_MATERIALS = 12
_DIFFERENCES = pl.Schema(
    {"arm": str, "against": str}
    | dict.fromkeys(("difference", "low", "high", "ratio"), float)
    | {"verdict": str, "seeds": int, "one_seed": bool}
)


def summarise(
    errors: NDArray[np.float64], correct: NDArray[np.bool_], groups: NDArray[Any]
) -> dict[str, float]:
    """MSE and accuracy, each with its interval."""
    mse, accuracy = mean_interval(errors, groups), mean_interval(correct, groups)
    return {
        "mse": mse.value,
        "mse_low": max(mse.low, 0.0),
        "mse_high": mse.high,
        "accuracy": accuracy.value,
        "accuracy_low": max(accuracy.low, 0.0),
        "accuracy_high": min(accuracy.high, 1.0),
    }


def common_endings(test: pl.DataFrame) -> dict[str, NDArray[np.bool_]]:
    """The rows of each of the commonest endings, and of the others together."""
    materials = material_names(from_frame(test))
    names, counts = np.unique(materials, return_counts=True)
    common = names[np.argsort(-counts, kind="stable")[:COMMON_MATERIALS]].tolist()
    masks = {name: materials == name for name in common} | {"others": ~np.isin(materials, common)}
    return {name: rows for name, rows in masks.items() if rows.any()}


@dataclass(frozen=True)
class Scored:
    """One arm at one share of the training games."""

    models: pl.DataFrame
    """Its rows of the training stage's predictions, one for each seed."""
    errors: NDArray[np.float64]
    """Squared errors, shape (seeds, test positions)."""
    correct: NDArray[np.bool_]
    """Whether the nearest of loss, draw and win is the true result; the same shape."""

    @classmethod
    def of(cls, models: pl.DataFrame, test: pl.DataFrame) -> Self:
        scores = test["score"].to_numpy()
        if (models["prediction"].list.len() != len(scores)).any():
            raise ChessworthError(
                f"The predictions of '{models['arm'][0]}' are for other positions. Run `dvc repro`."
            )
        predicted = np.stack([row.to_numpy() for row in models["prediction"]]).astype(np.float64)
        return cls(models, (predicted - scores) ** 2, called_rightly(predicted, scores))

    @property
    def routed(self) -> bool:
        return len(self.models["cuts"][0]) > 0

    def summary(self, groups: NDArray[Any]) -> dict[str, float]:
        return {
            **summarise(self.errors, self.correct, groups),
            "train_positions": round(self.models["train_positions"].to_numpy().mean()),
            "parameters": round(self.models["parameters"].to_numpy().mean()),
            "seeds": len(self.errors),
        }


@dataclass(frozen=True)
class ArmComparison:
    baseline: str
    """`single`, or else the first arm."""
    ensembles: list[str]
    titles: dict[str, str]
    """Each arm in a few words."""
    test_positions: int
    test_games: int
    arms: pl.DataFrame
    """arm, and the keys of `Scored.summary`. Those on a quarter of the games come last."""
    differences: pl.DataFrame
    """arm, against, difference in MSE, low, high, ratio, verdict (better, worse or undecided),
    seeds (the fewer of the two sides') and one_seed, in which case the interval is too narrow."""
    by_material: pl.DataFrame
    """material, positions, arm, mse: for the commonest endings, and the others together."""
    by_member: pl.DataFrame
    """arm, member, above and up_to (the router's numbers), positions, mse, baseline_mse."""
    curve: pl.DataFrame
    """arm, share, and the keys of `Scored.summary`."""

    def difference(self, arm: str, against: str) -> dict[str, Any] | None:
        """That row of `differences`; None if the params leave one of the two arms out."""
        rows = self.differences.filter(arm=arm, against=against)
        return rows.row(0, named=True) if rows.height else None

    def rival(self, arm: str) -> str:
        return _rival(arm, self.baseline, self.arms["arm"].to_list())

    def title(self, arm: str) -> str:
        whole = arm.removesuffix(SMALL)
        return self.titles.get(whole, whole) + ("" if arm == whole else ", ¼ of the games")


def _rival(arm: str, baseline: str, arms: list[str]) -> str:
    """The baseline that is trained as this arm is: on as few games, or tuned as well."""
    alike = (baseline + suffix for suffix in (SMALL, TUNED) if arm.endswith(suffix))
    return next((name for name in alike if name in arms), baseline)


def _pairs(arms: list[str], ensembles: list[str], baseline: str) -> list[tuple[str, str]]:
    pairs = [(arm, _rival(arm, baseline, arms)) for arm in arms]
    # The paper's second comparison, and what the same extra data does for one net.
    untuned = [arm for arm in ensembles if not arm.endswith(TUNED)]
    pairs += [(arm, baseline + SMALL) for arm in (baseline, *untuned)]
    pairs += [(arm, control) for control in CONTROLS for arm in untuned]
    pairs += [(arm, arm + CONTROL) for arm in arms]
    # A variant, such as single_tuned or best_narrow, against the arm that it is named after.
    variants = (arm for arm in arms if not arm.endswith((SMALL, CONTROL)))
    pairs += [(arm, arm.rpartition("_")[0]) for arm in variants]
    return [(arm, other) for arm, other in dict.fromkeys(pairs) if arm != other and other in arms]


def _difference(first: Scored, second: Scored, groups: NDArray[Any]) -> dict[str, Any]:
    same_subsets = first.models["share"][0] == second.models["share"][0] < 1
    interval = paired_interval(first.errors, second.errors, groups, same_subsets=same_subsets)
    seeds = min(len(first.errors), len(second.errors))
    return {
        "difference": interval.value,
        "low": interval.low,
        "high": interval.high,
        "ratio": float(first.errors.mean() / second.errors.mean()),
        "verdict": verdict(interval),
        "seeds": seeds,
        "one_seed": seeds == 1,
    }


def _by_material(arms: dict[str, Scored], test: pl.DataFrame) -> Iterator[dict[str, Any]]:
    for material, rows in common_endings(test).items():
        for arm, scored in arms.items():
            mse = scored.errors[:, rows].mean()
            yield {"material": material, "positions": rows.sum(), "arm": arm, "mse": mse}


def _by_member(ensembles: dict[str, Scored], baseline: Scored) -> Iterator[dict[str, Any]]:
    for arm, scored in ensembles.items():
        # With all the training games, every seed has the same cuts.
        members, edges = (
            scored.models["member"][0].to_numpy(),
            [None, *scored.models["cuts"][0], None],
        )
        for member in np.unique(members).tolist():
            rows = members == member
            yield {
                "arm": arm,
                "member": member + 1,
                "above": edges[member],
                "up_to": edges[member + 1],
                "positions": rows.sum(),
                "mse": scored.errors[:, rows].mean(),
                "baseline_mse": baseline.errors[:, rows].mean(),
            }


def compare(
    predictions: pl.DataFrame, test: pl.DataFrame, titles: Mapping[str, str] | None = None
) -> ArmComparison:
    """Compare the training stage's predictions, for any arms, with the truth in `test`."""
    groups = test["group"].to_numpy()
    points = {
        (str(arm), float(share)): Scored.of(models, test)
        for (arm, share), models in predictions.group_by("arm", "share", maintain_order=True)
    }
    whole = {arm: scored for (arm, share), scored in points.items() if share == 1}
    named = whole | {name: s for point, s in points.items() if (name := arm_name(*point))}
    baseline = BASELINE if BASELINE in whole else next(iter(whole))
    ensembles = {arm: scored for arm, scored in whole.items() if scored.routed and arm != baseline}
    return ArmComparison(
        baseline=baseline,
        ensembles=list(ensembles),
        titles=dict(titles or {}),
        test_positions=len(groups),
        test_games=len(np.unique(groups)),
        arms=pl.DataFrame({"arm": arm, **scored.summary(groups)} for arm, scored in named.items()),
        differences=pl.DataFrame(
            [
                {"arm": arm, "against": other, **_difference(named[arm], named[other], groups)}
                for arm, other in _pairs(list(named), list(ensembles), baseline)
            ],
            _DIFFERENCES,
        ),
        by_material=pl.DataFrame(list(_by_material(whole, test))),
        by_member=pl.DataFrame(
            list(_by_member(ensembles, whole[baseline])),
            ["arm", "member", "above", "up_to", "positions", "mse", "baseline_mse"],
        ),
        curve=pl.DataFrame(
            {"arm": arm, "share": share, **scored.summary(groups)}
            for (arm, share), scored in points.items()
        ),
    )


_NETS = {
    "plain": "plain net",
    "pieces": "piece net",
    "graph": "move-graph net",
    "features": "net with more inputs",
    "heads": "net with several heads",
    "mixture": "mixture of experts",
}
_ROUTES = {
    "degree": "by legal moves",
    "walk": "by walk score",
    "random": "at random",
    "material": "by material",
}


def arm_title(name: str, arm: Arm) -> str:
    words = _NETS.get(arm.net, arm.net.rpartition(":")[2])
    if arm.widen > 1:
        words = f"wide {words}"
    if arm.router:
        route = _ROUTES.get(arm.router, f"by {arm.router.rpartition(':')[2]}")
        words = f"{arm.members} {'nets' if arm.net == 'plain' else '× ' + words}, {route}"
    if name.endswith((TUNED, CONTROL)):
        words += f", {name.rpartition('_')[2]}"
    return words[0].upper() + words[1:]
