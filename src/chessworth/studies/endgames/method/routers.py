"""Routers: each gives every position a number, and the training set's quantiles of that number
decide which member of an ensemble gets the position.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import material_counts
from chessworth.board.symmetry import mirror_keys
from chessworth.studies.endgames.method.batch import Batch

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
