"""Every piece's influence and engagement diagrams, as bitboards, by a search three moves deep.

The search keeps nodes, not contacts. A node is the subject on a square of some board, with the
bitboard of all the contacts that it makes from there, so the third order costs one lookup a node.
docs/influence.md gives the rules.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import (
    RAYS,
    Row,
    kind_at,
    load,
    occupancy,
    pawn_attacks,
    piece_attacks,
    side,
)
from chessworth.board.bits import EMPTY, FULL, ONE, Bitboard, bit, lowest
from chessworth.board.position import BISHOPS, KINGS, KNIGHTS, PAWNS, WHITE, Positions, piece_count
from chessworth.compute.kernels import kernel

ORDERS = 3
MAX_NODES = 1 + 27 + 27 * 27  # a queen makes 27 contacts at most

NODE = np.dtype(
    [
        ("contacts", np.uint64),
        ("friends", np.uint64),  # without the subject
        ("enemies", np.uint64),
        ("advanced", np.uint64),  # pawns that clearing has pushed
        ("order", np.int64),
        ("start", np.int64),  # where the subject stands
        ("parent", np.int64),
        ("via", np.int64),  # the parent's contact that led here
        ("constrained", np.bool_),
    ],
    align=True,
)

_LINES = np.tile(ONE << np.arange(64, dtype=np.uint64), (64, 1))
"""From one square through another: the whole ray, or for a jump the second square alone."""
for _ray in RAYS:
    _LINES = np.where(_LINES & _ray[:, None] == EMPTY, _LINES, _ray[:, None])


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
def attacks_by_kind(row: Row, white: bool, attacks: NDArray[np.uint64]) -> None:
    """Fill `attacks`, shape (7,): what each kind of one side attacks, then what two pieces do."""
    own, blockers = side(row, white), side(row, white) | side(row, not white)
    once, twice = EMPTY, EMPTY
    for kind in range(6):
        attacks[kind] = EMPTY
        pieces = row[kind] & own
        while pieces:
            squares = piece_attacks(kind, white, lowest(pieces), blockers)
            attacks[kind] |= squares
            twice |= once & squares
            once |= squares
            pieces &= pieces - ONE
    attacks[6] = twice


@kernel
def unsafe_squares(
    kind: int, subject: Bitboard, own: NDArray[np.uint64], enemy: NDArray[np.uint64]
) -> Bitboard:
    """`subject` is what the piece itself attacks; `own` and `enemy` are from `attacks_by_kind`."""
    attacked, by_cheaper, supported = EMPTY, EMPTY, own[6]
    for other in range(6):
        attacked |= enemy[other]
        supported |= own[other] & ~subject
        if other < (KNIGHTS if kind == BISHOPS else kind):
            by_cheaper |= enemy[other]
    return attacked if kind == KINGS else by_cheaper | (attacked & ~supported)


@kernel
def _ahead(pawn: Bitboard, white: bool) -> Bitboard:
    return pawn << np.uint64(8) if white else pawn >> np.uint64(8)


@kernel
def _second_step(square: int, white: bool) -> Bitboard:
    at_home = square // 8 == (1 if white else 6)
    return _ahead(_ahead(bit(square), white), white) if at_home else EMPTY


@kernel
def scan(kind: int, white: bool, start: int, friends: Bitboard, enemies: Bitboard) -> Bitboard:
    """The contacts in all directions. A pawn meets friends ahead of it and enemies diagonally."""
    if kind != PAWNS:
        return piece_attacks(kind, white, start, friends | enemies)
    ahead = _ahead(bit(start), white)
    if not ahead & (friends | enemies):
        ahead |= _second_step(start, white)
    return (ahead & ~enemies) | (pawn_attacks(bit(start), white) & enemies)


@kernel
def cleared(
    row: Row, white: bool, nodes: NDArray[np.void], index: int, square: int
) -> tuple[bool, Bitboard]:
    """Whether the friend on `square` can make way, and where it lands if it stays on the board."""
    node = nodes[index]
    own, enemies = node["friends"] | bit(node["start"]), node["enemies"]
    kind = PAWNS if node["advanced"] & bit(square) else kind_at(row, square)
    attacks = piece_attacks(np.int64(kind), white, square, own | enemies)  # type: ignore[arg-type]
    if kind != PAWNS:
        return (attacks & ~own) != EMPTY, EMPTY
    if attacks & enemies:
        return True, EMPTY
    one = _ahead(bit(square), white) & ~(own | enemies)
    if not one or square % 8 != node["start"] % 8:
        return one != EMPTY, EMPTY
    two = _second_step(square, white) & ~(own | enemies)
    return True, two if two else one


@kernel
def search(row: Row, home: int, unsafe: Bitboard, nodes: NDArray[np.void]) -> int:
    """Write the nodes of the piece on `home` into `nodes`, lowest order first; return how many."""
    kind, white = kind_at(row, home), (row[WHITE] & bit(home)) != EMPTY
    root = nodes[0]
    root["friends"], root["enemies"] = side(row, white) ^ bit(home), side(row, not white)
    root["contacts"] = scan(kind, white, home, root["friends"], root["enemies"])
    root["advanced"], root["constrained"] = EMPTY, False
    root["order"], root["start"], root["parent"], root["via"] = 1, home, -1, home
    index, count = 0, 1
    while index < count and nodes[index]["order"] < ORDERS:
        node = nodes[index]
        # Nothing follows the capture of a king.
        contacts = node["contacts"] & ~(row[KINGS] & node["enemies"])
        while contacts:
            square = lowest(contacts)
            contacts &= contacts - ONE
            here, start, line, landing = bit(square), square, FULL, EMPTY
            if here & node["friends"]:
                movable, landing = cleared(row, white, nodes, index, square)
                if not movable:
                    continue
                start, line = node["start"], _LINES[node["start"], square]
            child = nodes[count]
            child["friends"] = (node["friends"] & ~here) | landing
            child["enemies"] = node["enemies"] & ~here
            child["advanced"] = (node["advanced"] & ~here) | landing
            child["contacts"] = line & scan(kind, white, start, child["friends"], child["enemies"])
            at_risk = (here & unsafe & ~node["advanced"]) != EMPTY
            child["constrained"] = node["constrained"] or at_risk
            child["order"], child["start"] = node["order"] + 1, start
            child["parent"], child["via"] = index, square
            count += 1
        index += 1
    return count


@kernel
def _summarise(nodes: NDArray[np.void], count: int, pieces: NDArray[np.void], index: int) -> None:
    piece = pieces[index]
    home = bit(np.int64(piece["square"]))  # type: ignore[arg-type]
    seen, exits = home, EMPTY
    first = 0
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
