"""Every piece's influence and engagement diagrams, as bitboards and counts, for many positions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import kind_at, load, occupancy, piece_attacks
from chessworth.board.bits import EMPTY, ONE, bit, lowest
from chessworth.board.position import KINGS, KNIGHTS, PAWNS, WHITE, Positions, piece_count
from chessworth.compute.kernels import kernel
from chessworth.studies.influence.method.contacts import (
    MAX_NODES,
    NODE,
    ORDERS,
    attacks_by_kind,
    search,
    unsafe_squares,
)

QUARTERS = np.array([4, 2, 1])
"""What a square adds to the engagement score, in quarters: each further move halves it."""

PIECE = np.dtype(
    [
        ("reached", np.uint64, ORDERS),
        ("engaged", np.uint64, ORDERS),
        ("moves", np.uint64),
        ("exits", np.uint64),
        ("unsafe", np.uint64),
        ("position", np.int32),
        ("square", np.uint8),
        ("kind", np.uint8),
        ("white", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True)
class Activity:
    """A record for each piece, by position and then by square.

    `reached` holds the influence diagram's squares of each order, and `engaged` those of them
    that the engagement diagram leaves open. `moves` are the squares that the piece can go to
    now, and `exits` those that it can go to unconstrained in two moves, a friend's included.
    """

    pieces: NDArray[np.void]

    @property
    def quarters(self) -> NDArray[np.int64]:
        """The engagement score times four, which is a whole number."""
        return np.bitwise_count(self.pieces["engaged"]) @ QUARTERS

    @property
    def minor_or_major(self) -> NDArray[np.bool_]:
        """The knights, bishops, rooks and queens."""
        return (self.pieces["kind"] != PAWNS) & (self.pieces["kind"] != KINGS)

    @property
    def trapped(self) -> NDArray[np.bool_]:
        """The minor and major pieces with one exit at most."""
        return self.minor_or_major & (np.bitwise_count(self.pieces["exits"]) <= 1)


@kernel
def _summarise(nodes: NDArray[np.void], count: int, pieces: NDArray[np.void], index: int) -> None:
    piece = pieces[index]
    home, exits, first = bit(np.int64(piece["square"])), EMPTY, 0  # type: ignore[arg-type]
    seen = home
    for order in range(ORDERS):
        free, constrained = EMPTY, EMPTY
        while first < count and nodes[first]["order"] == order + 1:
            node = nodes[first]
            safe = node["contacts"] & (~piece["unsafe"] | node["advanced"])
            safe = EMPTY if node["constrained"] else safe
            free |= safe
            constrained |= node["contacts"] & ~safe
            if order < 2:
                exits |= safe & ~node["friends"]
            first += 1
        new = (free | constrained) & ~seen
        seen |= new
        piece["reached"][order] = new
        piece["engaged"][order] = new & (~constrained if piece["kind"] == KNIGHTS else free)
    piece["moves"] = nodes[0]["contacts"] & ~nodes[0]["friends"]
    piece["exits"] = exits & ~home


@kernel
def fill_activity(
    positions: Positions,
    pieces: NDArray[np.void],
    nodes: NDArray[np.void],
    attacks: NDArray[np.uint64],
) -> None:
    """`activity` for compiled callers. `nodes` (MAX_NODES) and `attacks` (2 × 7) are scratch."""
    index = 0
    for position in range(len(positions)):
        row = load(positions, position)
        for colour in range(2):
            attacks_by_kind(row, colour == 1, attacks[colour])
        remaining = occupancy(row)
        while remaining:
            home = lowest(remaining)
            remaining &= remaining - ONE
            kind, white = kind_at(row, home), (row[WHITE] & bit(home)) != EMPTY
            subject = piece_attacks(kind, white, home, occupancy(row))
            unsafe = unsafe_squares(kind, subject, attacks[int(white)], attacks[1 - int(white)])
            piece = pieces[index]
            piece["position"], piece["square"], piece["kind"] = position, home, kind
            piece["white"], piece["unsafe"] = white, unsafe
            _summarise(nodes, search(row, home, unsafe, nodes), pieces, index)
            index += 1


def activity(positions: Positions) -> Activity:
    """Search from every piece. The result takes 2 kB a position, so pass long lists in parts."""
    pieces = np.zeros(int(piece_count(positions).sum()), PIECE)
    scratch = np.zeros(MAX_NODES, NODE), np.zeros((2, 7), np.uint64)
    fill_activity(np.require(positions, requirements=["C", "W"]), pieces, *scratch)
    return Activity(pieces)
