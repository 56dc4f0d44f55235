"""Terms that the search can add to a table: mobility, and the influence diagrams.

Each is a weighted sum of counts for every piece, with a weight for each phase, kind and count.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import carray  # type: ignore[attr-defined]
from numpy.typing import NDArray

from chessworth.board.attacks import occupancy, piece_attacks, side
from chessworth.board.bits import ONE, lowest, popcount
from chessworth.board.position import KINGS, KNIGHTS, PAWNS
from chessworth.search.alphabeta import blend, pack, phase_of
from chessworth.search.analysis import compiled_term
from chessworth.studies.influence.method.activity import (
    MAX_NODES,
    NODE,
    ORDERS,
    PIECE,
    fill_activity,
)
from chessworth.studies.influence.method.features import ENGAGED, REACHED

COUNTS = {"mobility": ("count", "moves"), "influence": ("count", *REACHED, *ENGAGED)}
"""Each term's counts, as the influence study names them. Mobility leaves out pawns and kings."""

_CONTEXT = np.dtype(
    [
        ("weights", np.int64, (6, len(COUNTS["influence"]))),
        ("position", np.uint64, (1, 8)),
        ("pieces", PIECE, 32),
        ("nodes", NODE, MAX_NODES),
        ("attacks", np.uint64, (2, 7)),
    ],
    align=True,
)


def _mobility(pointer: Any, p: Any, n: Any, b: Any, r: Any, q: Any, k: Any, w: Any, s: Any) -> int:
    row, weights = (p, n, b, r, q, k, w, s), carray(pointer, 1, _CONTEXT)[0]["weights"]
    total = 0
    for white in (True, False):
        own = side(row, white)
        for kind in range(KNIGHTS, KINGS):
            pieces = row[kind] & own
            while pieces:
                moves = popcount(piece_attacks(kind, white, lowest(pieces), occupancy(row)) & ~own)
                total += (weights[kind, 0] + weights[kind, 1] * moves) * (1 if white else -1)
                pieces &= pieces - ONE
    return blend(total, phase_of(row))


def _influence(pointer: Any, p: Any, n: Any, b: Any, r: Any, q: Any, k: Any, w: Any, s: Any) -> int:
    row, context = (p, n, b, r, q, k, w, s), carray(pointer, 1, _CONTEXT)[0]
    for word in range(8):
        context["position"][0, word] = row[word]
    pieces = context["pieces"][:]
    fill_activity(context["position"][:], pieces, context["nodes"][:], context["attacks"][:])
    total = 0
    for index in range(popcount(occupancy(row))):
        piece = pieces[index]
        weights = context["weights"][piece["kind"]]
        trapped = PAWNS < piece["kind"] < KINGS and popcount(piece["exits"]) <= 1
        value = weights[0] + weights[-1] * trapped
        for order in range(ORDERS):
            value += weights[1 + order] * popcount(piece["reached"][order])
            value += weights[1 + ORDERS + order] * popcount(piece["engaged"][order])
        total += value if piece["white"] else -value
    return blend(total, phase_of(row))


@dataclass(frozen=True, eq=False)
class WeightedTerm:
    """A term for a `Contestant`."""

    name: str
    weights: NDArray[np.float64]
    """In pawns, with shape (2, 6, counts)."""

    def compile(self) -> tuple[Any, NDArray[np.void]]:
        context = np.zeros(1, _CONTEXT)
        context["weights"][0, :, : len(COUNTS[self.name])] = pack(self.weights)
        return compiled_term(_mobility if self.name == "mobility" else _influence), context
