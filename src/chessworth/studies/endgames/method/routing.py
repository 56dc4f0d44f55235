"""Turn a router's numbers into members."""

import numpy as np
from numpy.typing import NDArray

from chessworth.compute.errors import ChessworthError
from chessworth.learning.plugins import blamed, load_plugin
from chessworth.studies.endgames.method.batch import Batch
from chessworth.studies.endgames.method.routers import ROUTERS, Router


def find_router(name: str | None) -> Router:
    """A built-in router or a plug-in, with its answers checked. With none, all numbers are 0."""
    if name is None:
        return lambda batch: np.zeros(len(batch))
    function = ROUTERS.get(name) or load_plugin(name)

    def checked(batch: Batch) -> NDArray[np.float64]:
        with blamed(name, "route the positions"):
            values = np.asarray(function(batch), np.float64)
        if values.shape != (len(batch),) or not np.isfinite(values).all():
            raise ChessworthError(
                f"The router '{name}' must give one finite number for each position. For "
                f"{len(batch)} it gave shape {values.shape}, {np.isfinite(values).sum()} finite."
            )
        return values

    return checked


def router_values(name: str | None, batch: Batch) -> NDArray[np.float64]:
    """Shape (n,): the router's number for each position."""
    return find_router(name)(batch)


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
