"""Where a test piece could go from each square of many boards at once.

The test piece is always Black's, so forward is towards rank 1. To place a white one, turn the
board round with `for_colour`. Arrays of shape (64, n) hold a row for each square it stands on.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import WHITE, Positions, occupied
from chessworth.studies.fairy.method.betza import Ray, Step


@dataclass(frozen=True)
class Reach:
    """Bitboards of shape (64, n), whatever stands on the squares that they hold."""

    walks: NDArray[np.uint64]
    """Squares that the piece could move to if they were empty."""
    attacks: NDArray[np.uint64]
    """Squares on which it could capture if they held an enemy."""


class Stop(NamedTuple):
    """A square that a ray lands on when exactly `screens` squares of `path` are occupied."""

    square: int
    path: int
    screens: int
    hurdle: int
    """If not 0, the square that the screen must stand on."""


def for_colour(positions: Positions, white: bool) -> Positions:
    """Boards on which Black stands where the given colour stood. The state word is not kept up.

    White's are turned round and not mirrored, so that a piece keeps its left and right.
    """
    if not white:
        return positions
    turned = positions.copy()
    turned[:, WHITE] ^= occupied(positions)
    bits = np.unpackbits(turned.byteswap().view(np.uint8), bitorder="big")
    return np.packbits(bits, bitorder="little").view(np.uint64).reshape(positions.shape)


def vacant(positions: Positions) -> NDArray[np.bool_]:
    """Shape (64, n): the empty squares."""
    return (occupied(positions) >> np.arange(64, dtype=np.uint64)[:, None]) & np.uint64(1) == 0


def _passed(step: Step) -> list[Step]:
    """The squares that block a lame leap. The horse's is its orthogonal first step."""
    x, y = step
    parts = math.gcd(x, y)
    if parts == 1:
        return [(int(x / 2), int(y / 2))]
    return [(x * part // parts, y * part // parts) for part in range(1, parts)]


@functools.lru_cache(maxsize=1 << 15)
def stops(ray: Ray, start: int) -> tuple[Stop, ...]:
    """Where one ray of a black piece on `start` may end, from the nearest square on."""
    rank, file = divmod(start, 8)
    path, last = 0, 0
    found = []
    hops = ray.manner in ("hopper", "grasshopper")
    passed = _passed(ray.step) if ray.manner == "lame" else []
    for _ in range(ray.reach):
        # Black's right is towards the a-file, and its forward towards rank 1.
        to_file, to_rank = file - ray.step[0], rank - ray.step[1]
        if not (0 <= to_file < 8 and 0 <= to_rank < 8):
            break
        path |= sum(1 << 8 * (rank - y) + file - x for x, y in passed)
        file, rank = to_file, to_rank
        if path or not hops:
            hurdle = last if ray.manner == "grasshopper" else 0
            found.append(Stop(8 * rank + file, path, hops, hurdle))
        last = 1 << 8 * rank + file
        path |= last
    return tuple(found)


def reach(rays: frozenset[Ray], positions: Positions) -> Reach:
    blockers = occupied(positions)
    walks, attacks = np.zeros((2, 64, len(positions)), np.uint64)
    for start in range(64):
        for ray in rays:
            for stop in stops(ray, start):
                in_the_way = blockers & np.uint64(stop.path)
                if stop.screens and not stop.hurdle:
                    is_open = np.bitwise_count(in_the_way) == 1
                else:
                    is_open = in_the_way == np.uint64(stop.hurdle)
                landing = is_open * np.uint64(1 << stop.square)
                if ray.moves:
                    walks[start] |= landing
                if ray.captures:
                    attacks[start] |= landing
    return Reach(walks, attacks)
