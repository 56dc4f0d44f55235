"""Compare the arms on the test set. Intervals are 95%, over games and seeds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import from_frame, material_names
from chessworth.compute.errors import ChessworthError
from chessworth.learning.intervals import mean_interval, paired_interval
from chessworth.studies.endgames.settings import SMALL, arm_name

BASELINE = "single"
CONTROLS = ("random", "wide")
COMMON_MATERIALS = 12


@dataclass(frozen=True)
class Scored:
    """One arm at one share of the training games."""

    models: pl.DataFrame
    """Its rows of `arms.predict_test`, one for each seed."""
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
        return cls(models, (predicted - scores) ** 2, np.round(2 * predicted) == 2 * scores)

    @property
    def routed(self) -> bool:
        return len(self.models["cuts"][0]) > 0

    def summary(self, groups: NDArray[Any]) -> dict[str, float]:
        mse = mean_interval(self.errors, groups)
        return {
            "mse": mse.value,
            "mse_low": max(mse.low, 0.0),
            "mse_high": mse.high,
            "accuracy": float(self.correct.mean()),
            "train_positions": round(self.models["train_positions"].to_numpy().mean()),
            "parameters": round(self.models["parameters"].to_numpy().mean()),
            "seeds": len(self.errors),
        }


@dataclass(frozen=True)
class ArmComparison:
    baseline: str
    """`single`, or else the first arm."""
    ensembles: list[str]
    test_positions: int
    test_games: int
    arms: pl.DataFrame
    """arm, and the keys of `Scored.summary`. The small siblings come last."""
    differences: pl.DataFrame
    """arm, against, difference in MSE, low, high, ratio, verdict (better, worse or undecided)."""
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


def _pairs(arms: list[str], ensembles: list[str], baseline: str) -> Iterator[tuple[str, str]]:
    for suffix in ("", SMALL):
        yield from ((arm + suffix, baseline + suffix) for arm in arms if arm != baseline)
    # The paper's second comparison, and what the same extra data does for one net.
    yield from ((arm, baseline + SMALL) for arm in (baseline, *ensembles))
    for control in CONTROLS:
        if control in arms:
            yield from ((arm, control) for arm in ensembles if arm != control)


def _difference(first: Scored, second: Scored, groups: NDArray[Any]) -> dict[str, Any]:
    mean, low, high = paired_interval(first.errors, second.errors, groups)
    return {
        "difference": mean,
        "low": low,
        "high": high,
        "ratio": float(first.errors.mean() / second.errors.mean()),
        "verdict": "better" if high < 0 else "worse" if low > 0 else "undecided",
    }


def _by_material(arms: dict[str, Scored], test: pl.DataFrame) -> Iterator[dict[str, Any]]:
    materials = material_names(from_frame(test))
    names, counts = np.unique(materials, return_counts=True)
    common = names[np.argsort(-counts, kind="stable")[:COMMON_MATERIALS]].tolist()
    masks = {name: materials == name for name in common} | {"others": ~np.isin(materials, common)}
    for material, rows in masks.items():
        for arm, scored in arms.items() if rows.any() else ():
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


def compare(predictions: pl.DataFrame, test: pl.DataFrame) -> ArmComparison:
    """Compare the rows of `arms.predict_test`, for any arms, with the truth in `test`."""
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
        test_positions=len(groups),
        test_games=len(np.unique(groups)),
        arms=pl.DataFrame({"arm": arm, **scored.summary(groups)} for arm, scored in named.items()),
        differences=pl.DataFrame(
            {"arm": arm, "against": other, **_difference(named[arm], named[other], groups)}
            for arm, other in _pairs(list(whole), list(ensembles), baseline)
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
