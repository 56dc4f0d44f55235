"""Chess with one fairy piece, as tables for the compiled search.

A piece's code is `2 * kind + side`, where White is side 0. The tables are one NumPy record, which
Numba passes as a bare pointer; separate arrays would each be reference-counted at every call.
"""

import functools
from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.studies.fairy.method.betza import Ray
from chessworth.studies.fairy.method.pieces import SCALE, piece
from chessworth.studies.fairy.method.reach import Stop, stops

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, FAIRY = range(7)
KINDS = ("pawn", "knight", "bishop", "rook", "queen", "king")
NO_PIECE = 14
"""The code of an empty square."""
WALK, CAPTURE = range(2)

Rules: TypeAlias = Any
_RULES = np.dtype(
    [
        # By piece, WALK or CAPTURE, and square: where it can ever go, and where it always can.
        ("targets", np.uint64, (NO_PIECE, 2, 64)),
        ("leaps", np.uint64, (NO_PIECE, 2, 64)),
        # By piece and square: from where it can ever capture there.
        ("sources", np.uint64, (NO_PIECE, 64)),
        # For a target that is no leap, its first row of `ways`. A row is a Stop's path, screens
        # and hurdle, and then 1 if the next row is another way to the same target.
        ("first_way", np.uint32, (NO_PIECE, 2, 64, 64)),
        ("ways", np.uint64, (1 << 17, 4)),
        # Centipawns for the owner: by piece, and by phase (opening, ending), piece and square.
        ("worth", np.int32, (NO_PIECE + 2,)),
        ("bonus", np.int32, (2, NO_PIECE, 64)),
        # Set from another thread, this makes every search and game return at once.
        ("stopped", np.bool_),
    ],
    align=True,
)

_FILES, _RANKS = np.arange(64) % 8, 7 - np.arange(64) // 8  # ranks as Black counts them
_CENTRE = -((_FILES - 3.5) ** 2) - (_RANKS - 3.5) ** 2
_CROWDING = 0.3
"""The chance that a square is occupied, when a piece's mobility is estimated."""

Routes: TypeAlias = dict[tuple[int, int, int], set[Stop]]
"""A black piece's stops, by WALK or CAPTURE, start and target."""


def _routes(rays: frozenset[Ray]) -> Routes:
    routes: Routes = defaultdict(set)
    for ray in rays:
        modes = [WALK] * ray.moves + [CAPTURE] * ray.captures
        for start in range(64):
            for stop in stops(ray, start):
                for mode in modes:
                    routes[mode, start, stop.square].add(stop)
    return routes


def _chance_open(stop: Stop) -> float:
    length = stop.path.bit_count()
    places = length if stop.screens and not stop.hurdle else 1
    return places * _CROWDING**stop.screens * (1 - _CROWDING) ** (length - stop.screens)


def _piece_bonus(routes: Routes) -> NDArray[np.float64]:
    """One rule for every piece: seek mobility, and the centre as far as the piece is a leaper."""
    mobility, leaps = np.zeros(64), 0
    for (_, start, _), found in routes.items():
        mobility[start] += max(map(_chance_open, found)) / 2
        leaps += any(not stop.path for stop in found)
    bonus = 25 * mobility / max(mobility.mean(), 2) + 1.5 * leaps / max(len(routes), 1) * _CENTRE
    return np.stack([bonus - bonus.mean()] * 2)


def _bonus(kind: int, routes: Routes) -> NDArray[np.float64]:
    """Shape (2, 64): Black's piece-square table in the opening and in the ending."""
    if kind == PAWN:
        central = np.array([0, 0, 3, 7, 7, 3, 0, 0])[_FILES] * np.minimum(_RANKS - 1, 3)
        opening = np.array([0, -10, -8, -4, 4, 25, 60, 0])[_RANKS] + central
        return np.stack([opening, np.array([0, 0, 4, 14, 32, 65, 120, 0])[_RANKS]])
    if kind == KING:
        return np.stack([-25 * _RANKS - _CENTRE, 3 * _CENTRE])
    return _piece_bonus(routes)


def _turned(squares: int) -> int:
    return int(f"{squares:064b}"[::-1], 2)


@functools.lru_cache(maxsize=4)
def _tables(fairy: frozenset[Ray]) -> NDArray[np.void]:
    tables = np.zeros(1, _RULES)
    rules, ways = tables[0], list[tuple[int, int, int, bool]]()
    rows: dict[tuple[tuple[int, int, int], ...], int] = {}
    for kind, rays in enumerate([*(piece(name).rays for name in KINDS), fairy]):
        routes = _routes(rays)
        if kind == PAWN:
            for start in range(48, 56):
                routes[WALK, start, start - 16] = {Stop(start - 16, 1 << start - 8, 0, 0)}
        bonus = _bonus(kind, routes).round()
        rules["bonus"][:, 2 * kind], rules["bonus"][:, 2 * kind + 1] = bonus[:, ::-1], bonus
        for (mode, start, target), found in routes.items():
            black = tuple(sorted(stop[1:] for stop in found))
            white = tuple((_turned(path), n, _turned(hurdle)) for path, n, hurdle in black)
            for code, at, to, listed in (
                (2 * kind, 63 - start, 63 - target, white),
                (2 * kind + 1, start, target, black),
            ):
                rules["targets"][code, mode, at] |= np.uint64(1 << to)
                rules["sources"][code, to] |= np.uint64(mode << at)
                if listed[0][0] == 0:
                    rules["leaps"][code, mode, at] |= np.uint64(1 << to)
                    continue
                if listed not in rows:
                    rows[listed] = len(ways)
                    ways += [(*way, way != listed[-1]) for way in listed]
                rules["first_way"][code, mode, at, to] = rows[listed]
    rules["ways"][: len(ways)] = np.array(ways, np.uint64)
    return tables


def rules_for(fairy: frozenset[Ray], pawns: float) -> Rules:
    """The tables for a game in which both players believe the fairy piece worth `pawns`."""
    rules = _tables(fairy).copy()[0]
    values = [*(SCALE.get(name, 0) for name in KINDS), pawns]
    rules["worth"][:NO_PIECE] = np.repeat(np.round(np.multiply(values, 100)), 2)
    return rules
