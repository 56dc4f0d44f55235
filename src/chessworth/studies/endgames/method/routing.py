"""Turn a router's numbers into members."""

import numpy as np
from numpy.typing import NDArray

from chessworth.compute.errors import ChessworthError
from chessworth.studies.endgames.method.routers import ROUTERS, Batch


def router_values(name: str | None, batch: Batch) -> NDArray[np.float64]:
    """Shape (n,): the router's number for each position. With no router they are all equal."""
    if name is None:
        return np.zeros(len(batch.positions))
    values = np.asarray(ROUTERS[name](batch), np.float64)
    if values.shape != (len(batch.positions),) or not np.isfinite(values).all():
        raise ChessworthError(f"The router '{name}' must give one finite number for each position.")
    return values


def assign(values: NDArray[np.float64], cuts: NDArray[np.float64]) -> NDArray[np.intp]:
    """Each value's member. A value equal to a cut goes to the member below it."""
    return np.searchsorted(cuts, values)


def choose_cuts(
    train: NDArray[np.float64], validation: NDArray[np.float64], members: int
) -> NDArray[np.float64]:
    """At most `members` - 1 rising cuts, as near to the quantiles of `train` as ties allow.

    Equal values stay together. Where two quantiles fall on one value, the second takes the next
    nearest cut. A member that would have no training or no validation rows joins a neighbour.
    """
    values, counts = np.unique(train, return_counts=True)
    below = np.cumsum(counts)[:-1] / len(train)
    free = np.ones(len(below), bool)
    for quantile in range(1, min(members, len(values))):
        free[np.where(free, np.abs(below - quantile / members), np.inf).argmin()] = False
    cuts = values[:-1][~free]
    return cuts[np.unique(assign(validation, cuts))[:-1]]
