"""What the gate of a mixture has learned: where it trusts each expert."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.position import from_frame, material_names
from chessworth.learning.batch import Batch
from chessworth.studies.endgames.method.baselines import material_keys

if TYPE_CHECKING:
    from chessworth.studies.endgames.method.nets import FeatureNet

WALK_BINS = 20


@dataclass(frozen=True)
class Gate:
    experts: pl.DataFrame
    """expert; and for the positions where it weighs most, their number (positions), the means of
    its weight, of degree and of walk, and the commonest endings."""
    explained: dict[str, float]
    """For degree, walk and material: the share of the variance of the weights that it explains."""


def _explained(weights: NDArray[Any], classes: NDArray[Any]) -> float:
    """The adjusted R² of a mean for each class, so that many small classes gain nothing."""
    _, index, counts = np.unique(classes, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(index, column) / counts for column in weights.T])
    within = ((weights - means[index]) ** 2).sum() / max(len(weights) - len(counts), 1)
    return float(1 - within / weights.var(axis=0, ddof=1).sum())


def inspect_gate(gate: "FeatureNet", test: pl.DataFrame) -> Gate:
    import torch  # here, since the report imports `Gate` and needs no torch

    batch = Batch(from_frame(test), test["walk_adjudicated"].to_numpy)
    with torch.inference_mode():
        weights = gate.logits(*map(torch.from_numpy, gate.encode(batch))).softmax(dim=1).numpy()
    classes = {
        "degree": batch.degree,
        "walk": np.round(WALK_BINS * batch.walk),
        "material": material_keys(batch.positions),
    }
    columns = {"weight": weights.max(axis=1), "degree": batch.degree, "walk": batch.walk}
    rows = pl.DataFrame(columns).with_columns(
        expert=weights.argmax(axis=1) + 1, endings=material_names(batch.positions)
    )
    experts = (
        rows.with_columns(count=pl.len().over("expert", "endings"))
        .sort("expert", "count", "endings", descending=[False, True, False])
        .group_by("expert", maintain_order=True)
        .agg(
            pl.len().alias("positions"),
            pl.mean(*columns),
            pl.col("endings").unique(maintain_order=True).head(3).str.join(", "),
        )
    )
    return Gate(experts, {name: _explained(weights, each) for name, each in classes.items()})
