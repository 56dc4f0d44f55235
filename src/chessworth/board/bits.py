"""Bitboard arithmetic for kernels. Bit 0 is a1, bit 7 is h1 and bit 63 is h8.

Numba turns arithmetic that mixes uint64 and int64 into floats, so bitboards meet only other
uint64 values, such as the constants here. Squares and counts are ordinary integers.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic

from chessworth.compute.kernels import kernel

Bitboard: TypeAlias = np.uint64

EMPTY = np.uint64(0)
ONE = np.uint64(1)
FULL = ~EMPTY
FILE_A = np.uint64(0x0101010101010101)
FILE_H = np.uint64(0x8080808080808080)
BACK_RANKS = np.uint64(0xFF000000000000FF)
DARK_SQUARES = np.uint64(0xAA55AA55AA55AA55)


def _instruction(name: str, result: Any, *flags: bool) -> Any:
    """A machine instruction on one uint64, callable from kernels only."""

    def typed(typing_context: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            extra = [context.get_constant(types.boolean, flag) for flag in flags]
            return getattr(builder, name)(arguments[0], *extra)

        return result(types.uint64), emit

    typed.__name__ = typed.__qualname__ = name
    return intrinsic(typed)


popcount = _instruction("ctpop", types.int64)
lowest = _instruction("cttz", types.int64, False)
"""The lowest set square, or 64 for an empty bitboard."""
_leading_zeros = _instruction("ctlz", types.int64, False)
flip_ranks = _instruction("bswap", types.uint64)


@kernel
def highest(board: Bitboard) -> int:
    return 63 - _leading_zeros(board)


@kernel
def bit(square: int) -> Bitboard:
    return ONE << np.uint64(square)


@kernel
def mix(value: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one: the finaliser of Steele, Lea and Flood's SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
