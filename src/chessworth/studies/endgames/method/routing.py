"""Routers: each gives every position a number, and the training set's quantiles of that number
decide which member of an ensemble gets the position.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import material_counts
from chessworth.board.symmetry import mirror_keys
from chessworth.compute.errors import ChessworthError
from chessworth.learning.batch import Batch
from chessworth.learning.plugins import blamed, load_plugin

Router: TypeAlias = Callable[[Batch], NDArray[Any]]
"""Gives shape (n,). A position's number must not depend on the rest of the batch."""

ROUTERS: dict[str, Router] = {}


def router(function: Router) -> Router:
    ROUTERS[function.__name__] = function
    return function


@router
def degree(batch: Batch) -> NDArray[Any]:
    """The number of legal moves."""
    return batch.degree


@router
def walk(batch: Batch) -> NDArray[Any]:
    """The mean score of adjudicated random walks; a draw if none finished."""
    return batch.walk


@router
def random(batch: Batch) -> NDArray[Any]:
    """A hash of the position: the control, which knows nothing of chess."""
    return mirror_keys(batch.positions) >> np.uint64(32)


@router
def material(batch: Batch) -> NDArray[Any]:
    """Sorts endings by their queens, then rooks, bishops, knights and pawns, whoever has them."""
    counts = material_counts(batch.positions).astype(np.int64)
    return (counts[:, :5] + counts[:, 6:11]) @ 4 ** np.arange(5)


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
