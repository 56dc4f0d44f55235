"""The endgame section's tables, each as a header and rows of text."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import polars as pl

from chessworth.studies.endgames.figures import plies_ahead
from chessworth.studies.endgames.method.comparison import ArmComparison
from chessworth.studies.endgames.method.distributions import Distributions
from chessworth.studies.endgames.method.gates import Gate
from chessworth.studies.endgames.method.standing import BestNetResults
from chessworth.studies.endgames.settings import SMALL

Table: TypeAlias = tuple[list[str], list[list[str]]]

MEASURE_NAMES = {
    "degree": "Legal moves",
    "walk_plain": "Walk score",
    "walk_adjudicated": "Adjudicated walk score",
}
_SCORES = {
    "Right": "{accuracy:.1%}",
    "MSE": "{mse:.4f}",
    "95% interval": "{mse_low:.4f} to {mse_high:.4f}",
}
_DIFFERENCE = {
    "Difference in MSE": "{difference:+.4f}",
    "95% interval": "{low:+.4f} to {high:+.4f}",
}


def _table(rows: Iterable[dict[str, Any]], columns: dict[str, str]) -> Table:
    """`columns` has a format string for each heading. A cell that lacks a value gets a dash."""

    def cell(style: str, row: dict[str, Any]) -> str:
        try:
            return style.format(**{key: value for key, value in row.items() if value is not None})
        except KeyError:
            return "–"

    return list(columns), [[cell(style, row) for style in columns.values()] for row in rows]


def arms_table(comparison: ArmComparison, standing: BestNetResults, small: bool) -> Table:
    """The arms that had all the games, between the baselines; or else those that had a quarter."""
    arms = comparison.arms.filter(pl.col("arm").str.ends_with(SMALL) == small).to_dicts()
    rows = [row | {"title": comparison.title(row["arm"])} for row in arms]
    if not small:
        material, engine = standing.baselines.to_dicts()
        rows = [material, *rows, engine]
    sizes = {"Parameters": "{parameters:,}", "Training positions": "{train_positions:,}"}
    return _table(
        rows, {"Model": "{title}", **_SCORES, "Arm": "{arm}", "Seeds": "{seeds}", **sizes}
    )


def differences_table(comparison: ArmComparison) -> Table:
    rows = (
        row | {"note": ", from one seed" if row["one_seed"] else ""}
        for row in comparison.differences.to_dicts()
    )
    names = {"Arm": "{arm}", "Against": "{against}", "Verdict": "{verdict}{note}"}
    return _table(rows, {**names, **_DIFFERENCE, "Ratio": "{ratio:.2f}"})


def depth_table(standing: BestNetResults) -> Table:
    rows = [row | {"name": plies_ahead(row["plies"])} for row in standing.by_depth.to_dicts()]
    rows[0] |= {"name": "The net alone", "difference": None, "low": None}
    scores = {name: _SCORES[name] for name in ("Right", "MSE")}
    return _table(rows, {"Search": "{name}", **scores, **_DIFFERENCE})


def material_table(comparison: ArmComparison) -> Table:
    # Not a pivot: an arm may have the name of a column, as `material` does.
    wide = comparison.by_material.group_by("material", "positions", maintain_order=True).agg("mse")
    return (
        ["Ending", "Test positions", *comparison.by_material["arm"].unique(maintain_order=True)],
        [[name, f"{n:,}", *(f"{mse:.4f}" for mse in rest)] for name, n, rest in wide.rows()],
    )


def members_table(comparison: ArmComparison) -> Table:
    columns = {
        "Arm": "{arm}",
        "Member": "{member}",
        "MSE": "{mse:.4f}",
        f"MSE of {comparison.baseline}": "{baseline_mse:.4f}",
        "Router above": "{above:.3g}",
        "up to": "{up_to:.3g}",
        "Test positions": "{positions:,}",
    }
    return _table(comparison.by_member.to_dicts(), columns)


def gate_table(gate: Gate) -> Table:
    columns = {
        "Expert": "{expert}",
        "Commonest endings": "{endings}",
        "Mean degree": "{degree:.1f}",
        "Mean walk score": "{walk:.2f}",
        "Test positions": "{positions:,}",
        "Its mean weight": "{weight:.2f}",
    }
    return _table(gate.experts.to_dicts(), columns)


def quartiles_table(spread: Distributions) -> Table:
    columns = {
        "Measure": "{measure}",
        "Games": "{source}",
        "Mean": "{mean:.2f}",
        "Quartiles": "{q1:.2g}, {q2:.2g}, {q3:.2g}",
        "Positions": "{positions:,}",
        "No walk finished": "{unfinished:.1%}",
    }
    rows = spread.quartiles.with_columns(pl.col("measure").replace(MEASURE_NAMES))
    return _table(rows.to_dicts(), columns)


def pawns_table(spread: Distributions) -> Table:
    test = spread.pawns
    return (
        ["Random play's mean degree minus people's", "Value (95% interval)"],
        [
            ["Over all positions", test.gap.shown("+.2f")],
            ["At equal numbers of pieces", test.gap_at_equal_pieces.shown("+.2f")],
            ["At equal numbers of pawns too", test.gap_at_equal_pawns.shown("+.2f")],
            ["Share of that gap which pawns remove", test.explained.shown(".0%")],
        ],
    )
