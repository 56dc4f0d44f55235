"""One position for people: mobility tables, diagrams, constraint maps and engagement scores.

A diagram is eight strings, from rank 8 down to rank 1.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import from_boards
from chessworth.board.position import PIECE_LETTERS, PIECE_NAMES, SQUARE_NAMES, piece_count
from chessworth.studies.influence.method.activity import activity
from chessworth.studies.influence.method.contacts import (
    MAX_NODES,
    NODE,
    ORDERS,
    attacks_by_kind,
    cleared,
    search,
)
from chessworth.studies.influence.method.usual import Usual

Status = Literal["empty", "enemy", "friend_movable", "friend_stuck"]

WORST_PERCENTILE = 25
"""A piece is badly placed if it scores below this percentile of its kind."""


@dataclass(frozen=True)
class Contact:
    """A row of a mobility table: from `start`, the piece meets `square` on move `order`."""

    order: int
    start: str
    square: str
    status: Status
    constrained: bool
    route: list[str]
    """The moves before it: "c1-e3", "e3xd4", or a friend's "a2-a4" or "clear b2"."""


@dataclass(frozen=True)
class PieceActivity:
    """A piece's diagrams, and its engagement score beside that of its kind in master games."""

    square: str
    colour: str
    piece: str
    score: float
    usual: float | None
    """The median score of its kind with about as many pieces on the board, if any was seen."""
    percentile: float | None
    trapped: bool
    influence: list[str]
    engagement: list[str]


@dataclass(frozen=True)
class PositionActivity:
    fen: str
    pieces: list[PieceActivity]
    """Every piece, from a1 to h8."""
    constraint_maps: dict[str, list[str]]
    """By colour: each square's cheapest attacker, with bishops written as knights."""
    worst_placed: list[str]
    """The squares of the knights, bishops, rooks and queens that are badly placed, worst first."""
    trapped: list[str]


def _rows(marks: Mapping[int, str]) -> list[str]:
    return ["".join(marks.get(8 * r + f, ".") for f in range(8)) for r in reversed(range(8))]


def _squares(bitboard: np.uint64) -> chess.SquareSet:
    return chess.SquareSet(int(bitboard))


def _diagrams(record: np.void) -> tuple[list[str], list[str]]:
    letter = PIECE_LETTERS[record["kind"]]
    influence = {int(record["square"]): letter if record["white"] else letter.lower()}
    crosses: dict[int, str] = {}
    for order in range(ORDERS):
        reached = record["reached"][order]
        influence |= dict.fromkeys(_squares(reached), str(order + 1))
        crosses |= dict.fromkeys(_squares(reached & ~record["engaged"][order]), "X")
    return _rows(influence), _rows(influence | crosses)


def _constraint_map(position: NDArray[np.uint64], white: bool) -> list[str]:
    attacks = np.zeros(7, np.uint64)
    attacks_by_kind(tuple(position), white, attacks)
    marks: dict[int, str] = {}
    for squares, letter in zip(attacks[:6], "PNNRQK" if white else "pnnrqk", strict=True):
        marks = dict.fromkeys(_squares(squares), letter) | marks
    return _rows(marks)


def describe(board: chess.Board, usual: Usual) -> PositionActivity:
    positions = from_boards([board])
    found, men = activity(positions), int(piece_count(positions)[0])
    pieces = [
        PieceActivity(
            SQUARE_NAMES[record["square"]],
            "white" if record["white"] else "black",
            PIECE_NAMES[record["kind"]],
            quarters / 4,
            usual.median(record["kind"], men),
            usual.percentile(record["kind"], men, quarters),
            trapped,
            *_diagrams(record),
        )
        for record, quarters, trapped in zip(
            found.pieces, found.quarters.tolist(), found.trapped.tolist(), strict=True
        )
    ]
    worst = sorted(
        (piece.percentile, piece.square)
        for piece, officer in zip(pieces, found.officers, strict=True)
        if officer and piece.percentile is not None and piece.percentile < WORST_PERCENTILE
    )
    maps = {name: _constraint_map(positions[0], name == "white") for name in ("white", "black")}
    trapped = [piece.square for piece in pieces if piece.trapped]
    return PositionActivity(board.fen(), pieces, maps, [square for _, square in worst], trapped)


def _route(nodes: NDArray[np.void], index: int) -> list[str]:
    node = nodes[index]
    if node["parent"] < 0:
        return []
    parent, via = nodes[node["parent"]], int(node["via"])
    if node["start"] == via:
        sign = "x" if via in _squares(parent["enemies"]) else "-"
        move = SQUARE_NAMES[parent["start"]] + sign + SQUARE_NAMES[via]
    elif landing := _squares(node["friends"] & ~parent["friends"]):
        move = f"{SQUARE_NAMES[via]}-{SQUARE_NAMES[landing.pop()]}"
    else:
        move = f"clear {SQUARE_NAMES[via]}"
    return [*_route(nodes, node["parent"]), move]


def mobility_table(board: chess.Board, home: int) -> list[Contact]:
    """The contacts of the piece on `home`, lowest order first.

    As in the article, third-order contacts on squares reached at a lower order are left out.
    """
    positions = from_boards([board])
    pieces, row = activity(positions).pieces, tuple(positions[0])
    (record,) = pieces[pieces["square"] == home]
    nodes = np.zeros(MAX_NODES, NODE)
    nodes = nodes[: search(row, home, record["unsafe"], nodes)]
    early = _squares(np.bitwise_or.reduce(nodes["contacts"][nodes["order"] < ORDERS]))
    table = []
    for index, node in enumerate(nodes):
        squares = _squares(node["contacts"])
        if node["order"] == ORDERS:
            squares -= early
        start, route = SQUARE_NAMES[node["start"]], _route(nodes, index)
        unsafe = _squares(record["unsafe"] & ~node["advanced"])
        for square in squares:
            status: Status = "enemy" if square in _squares(node["enemies"]) else "empty"
            if square in _squares(node["friends"]):
                movable, _ = cleared(row, bool(record["white"]), nodes, index, square)
                status = "friend_movable" if movable else "friend_stuck"
            constrained = bool(node["constrained"]) or square in unsafe
            order, name = int(node["order"]), SQUARE_NAMES[square]
            table.append(Contact(order, start, name, status, constrained, route))
    return table
