"""An efficiently updatable net: a tapered table, plus a residual that sees the whole board.

Each side has an accumulator: `bias`, plus a row of `features` for each piece. A side sees its own
back rank as rank 0, and mirrors the files so that its own king is on files a to d. A piece's row is
384 * (0 for its own, 1 for the opponent's) + 64 * piece + square. The two accumulators, the mover's
first, are clipped to [0, 1] and squared. They feed a middlegame and an endgame output, which the
phase blends as it does the table's values.

`Nnue` holds the weights in floats. The search uses them in integers, through the kernels below.
Their inner loops have unsigned indices and narrow integers, so that the compiler vectorises them.
"""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import Row, kind_at, occupancy, side
from chessworth.board.bits import EMPTY, ONE, bit, lowest
from chessworth.board.position import KINGS, Positions, piece_boards, white_to_move
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import kernel
from chessworth.evaluators.protocol import Evaluation
from chessworth.evaluators.rules import RuledEvaluator
from chessworth.search.table import FULL_PHASE, MAX_PAWNS, PieceSquareTable, middlegame_share

FORMAT_VERSION = 1
FEATURES, MAX_WIDTH = 768, 1024
WEIGHT_LIMIT = 3.8
"""Training keeps `features` and `bias` within this, so that 32 pieces' rows add up in 16 bits."""
OUTPUT_LIMIT = 2000
"""The most that the sizes of one output's weights may add up to, for a sum in 32 bits."""

ONE_ACTIVATION = 255
"""The integer that stands for 1 in an accumulator."""
SQUARE_SHIFT = 4
"""The bits that are dropped from a squared activation."""
ONE_WEIGHT = 256
"""The integer that stands for 1 in an output's weights."""
ONE_PAWN = ONE_WEIGHT * ONE_ACTIVATION**2 >> SQUARE_SHIFT
"""The integer that stands for a pawn in an output."""

MAX_PLY = 96
NO_FEATURE = FEATURES
"""A row of zeros."""
_BIAS = FEATURES + 1

NET = np.dtype(
    [
        # The first three hold rows of `width` numbers, one after another.
        ("features", np.int16, (FEATURES + 2) * MAX_WIDTH),  # then NO_FEATURE and the bias
        ("outputs", np.int16, (FULL_PHASE + 1) * 2 * MAX_WIDTH),  # by phase, then mover or other
        ("accumulators", np.int16, MAX_PLY * 2 * MAX_WIDTH),  # by ply, then colour (1 is White)
        ("output_bias", np.int64, FULL_PHASE + 1),
        ("width", np.uint64),
    ],
    align=True,
)
Net: TypeAlias = Any
"""A record of NET."""

Floats = NDArray[np.floating]
_ARRAYS = ("table", "features", "bias", "outputs", "output_bias")


@dataclass(frozen=True, eq=False)
class Nnue(RuledEvaluator):
    """A net's weights, in floats. It is also a static evaluator, which sees no captures."""

    name: str
    table: Floats
    """Shape (2, 6, 64), as `PieceSquareTable.values`."""
    features: Floats
    """Shape (768, width)."""
    bias: Floats
    """Shape (width,)."""
    outputs: Floats
    """Shape (2, 2 * width): pawns for the mover, in the middlegame and in the endgame."""
    output_bias: Floats
    """Shape (2,)."""

    def __post_init__(self) -> None:
        width = self.bias.size
        shapes = (2, 6, 64), (FEATURES, width), (width,), (2, 2 * width), (2,)
        limits = MAX_PAWNS, WEIGHT_LIMIT, WEIGHT_LIMIT, 100, 100
        if not 1 <= width <= MAX_WIDTH:
            raise ValueError(f"the width is {width}, and must be from 1 to {MAX_WIDTH}")
        for name, shape, limit in zip(_ARRAYS, shapes, limits, strict=True):
            weights = getattr(self, name)
            if weights.shape != shape:
                raise ValueError(f"{name} has the shape {weights.shape}, and needs {shape}")
            if not np.abs(weights).max() <= limit * 1.0001:
                raise ValueError(f"{name} must be numbers within ±{limit}")
        if np.abs(self.outputs).sum(axis=1).max() > OUTPUT_LIMIT:
            raise ValueError(f"the sizes of an output's weights add up to over {OUTPUT_LIMIT}")

    @property
    def width(self) -> int:
        return len(self.bias)

    @property
    def base(self) -> PieceSquareTable:
        """The table alone."""
        return PieceSquareTable(self.name, self.table.astype(np.float64))

    def residual(self, positions: Positions) -> NDArray[np.float64]:
        """What the net adds to its table, in pawns for the mover."""
        white = white_to_move(positions)
        seen = [_inputs(positions, white), _inputs(positions, ~white)]
        accumulators = np.hstack([inputs @ self.features + self.bias for inputs in seen])
        middlegame, endgame = (accumulators.clip(0, 1) ** 2 @ self.outputs.T + self.output_bias).T
        share = middlegame_share(positions)
        return np.asarray(share * middlegame + (1 - share) * endgame)

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        parts = np.array_split(positions, 1 + len(positions) // 10_000)
        residual = np.concatenate([self.residual(part) for part in parts])
        for_white = np.where(white_to_move(positions), residual, -residual)
        return Evaluation.of_pawns(self.base.evaluate_unfinished(positions).pawns + for_white)

    def quantised(self) -> dict[str, NDArray[np.int64]]:
        """All but the table, in integers. The outputs are blended beforehand, for each phase."""
        share = np.arange(FULL_PHASE + 1) / FULL_PHASE
        blend = np.column_stack([share, 1 - share])
        scaled = {
            "features": ONE_ACTIVATION * self.features,
            "bias": ONE_ACTIVATION * self.bias,
            "outputs": ONE_WEIGHT * blend @ self.outputs,
            "output_bias": ONE_PAWN * blend @ self.output_bias,
        }
        return {name: np.rint(weights).astype(np.int64) for name, weights in scaled.items()}

    def fill(self, net: Net) -> None:
        """Write the integers into a record of zeros."""
        weights = self.quantised()
        rows = np.vstack([weights["features"], np.zeros(self.width), weights["bias"]])
        net["features"][: rows.size] = rows.ravel()
        net["outputs"][: weights["outputs"].size] = weights["outputs"].ravel()
        net["output_bias"] = weights["output_bias"]
        net["width"] = self.width

    def npz(self) -> bytes:
        """The contents of a file that `read_nnue` reads."""
        arrays = {name: getattr(self, name).astype(np.float32) for name in _ARRAYS}
        file = io.BytesIO()
        np.savez_compressed(file, chessworth_nnue=FORMAT_VERSION, **arrays)
        return file.getvalue()


def _inputs(positions: Positions, white: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Shape (n, 768): the features of each position, as the given side sees them."""
    boards = piece_boards(positions)
    boards[~white] = np.roll(boards[~white], 6, axis=1).byteswap()
    bits = np.unpackbits(boards.view(np.uint8), axis=1, bitorder="little").reshape(-1, 12, 8, 8)
    mirrored = bits[:, KINGS, :, 4:].any(axis=(1, 2))
    bits[mirrored] = bits[mirrored, :, :, ::-1]
    return bits.reshape(-1, FEATURES).astype(np.float32)


def read_nnue(path: Path, name: str | None = None) -> Nnue:
    """Read a file that holds `Nnue.npz()`."""
    try:
        with np.load(path, allow_pickle=False) as file:
            if file["chessworth_nnue"] > FORMAT_VERSION:
                raise ChessworthError(f"{path} is from a later chessworth. Upgrade to read it.")
            return Nnue(name or str(path), *(file[each].astype(np.float32) for each in _ARRAYS))
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ChessworthError(f"{path} is no nnue net: {error}.") from None


@kernel
def _start(net: Net, row: int) -> np.uint64:
    return np.uint64(row) * net["width"]


@kernel
def view_of(row: Row, white: bool) -> int:
    """What to XOR a square with, to see it as one side does."""
    king = lowest(row[KINGS] & side(row, white))
    return (0 if white else 56) ^ (7 if king & 4 else 0)


@kernel
def feature(view: int, own: bool, kind: int, square: int) -> int:
    return (0 if own else 384) + 64 * kind + (square ^ view)


@kernel
def refresh(net: Net, ply: int, row: Row, white: bool) -> None:
    """Work out one side's accumulator from the whole board."""
    accumulators, features = net["accumulators"], net["features"]
    target, bias = _start(net, 2 * ply + white), _start(net, _BIAS)
    for unit in range(net["width"]):
        accumulators[target + unit] = features[bias + unit]
    view, pieces = view_of(row, white), occupancy(row)
    while pieces:
        square = lowest(pieces)
        pieces &= pieces - ONE
        own = side(row, white) & bit(square) != EMPTY
        added = _start(net, feature(view, own, kind_at(row, square), square))
        for unit in range(net["width"]):
            accumulators[target + unit] += features[added + unit]


@kernel
def update(net: Net, ply: int, white: bool, arrived: int, left: int, captured: int) -> None:
    """Work out one side's accumulator from that of the ply before, and three features."""
    accumulators, features = net["accumulators"], net["features"]
    target, source = _start(net, 2 * ply + white), _start(net, 2 * ply - 2 + white)
    plus, minus, also = _start(net, arrived), _start(net, left), _start(net, captured)
    for unit in range(net["width"]):
        change = features[plus + unit] - features[minus + unit] - features[also + unit]
        accumulators[target + unit] = accumulators[source + unit] + change


@kernel
def _weighted_sum(net: Net, accumulator: int, output: int) -> int:
    accumulators, outputs = net["accumulators"], net["outputs"]
    units, weights = _start(net, accumulator), _start(net, output)
    total = np.int32(0)
    for unit in range(net["width"]):
        clipped = min(max(accumulators[units + unit], np.int16(0)), np.int16(ONE_ACTIVATION))
        squared = np.int16(np.uint16(clipped * clipped) >> SQUARE_SHIFT)
        total = np.int32(total + squared * outputs[weights + unit])
    return int(total)


@kernel
def output(net: Net, ply: int, white: bool, phase: int) -> int:
    """The residual for the mover, in units of 1 / ONE_PAWN."""
    mover = _weighted_sum(net, 2 * ply + white, 2 * phase)
    other = _weighted_sum(net, 2 * ply + 1 - white, 2 * phase + 1)
    return mover + other + net["output_bias"][phase]
