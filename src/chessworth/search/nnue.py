"""An efficiently updatable net: a tapered table, plus a residual that sees the whole board.

Each side has an accumulator: `bias`, plus a row of `features` for each piece. A side sees its own
back rank as rank 0, and mirrors the files so that its own king is on files a to d. A piece's row is
384 * (0 for its own, 1 for the opponent's) + 64 * piece + square. The two accumulators, the mover's
first, are clipped to [0, 1] and squared. They feed a middlegame and an endgame output, which the
phase blends as it does the table's values.
"""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import KINGS, Positions, piece_boards, white_to_move
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluation
from chessworth.search.table import MAX_PAWNS, PieceSquareTable, middlegame_share

FORMAT_VERSION = 1
FEATURES, MAX_WIDTH = 768, 1024
WEIGHT_LIMIT = 3.8
"""Training keeps `features` and `bias` within this, so that 32 pieces' rows add up in 16 bits."""
OUTPUT_LIMIT = 2000
"""The most that the sizes of one output's weights may add up to, for a sum in 32 bits."""

Floats = NDArray[np.floating]
_ARRAYS = ("table", "features", "bias", "outputs", "output_bias")


@dataclass(frozen=True, eq=False)
class Nnue:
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

    def residual(self, positions: Positions) -> NDArray[np.float64]:
        """What the net adds to its table, in pawns for the mover."""
        white = white_to_move(positions)
        seen = [_inputs(positions, white), _inputs(positions, ~white)]
        accumulators = np.hstack([inputs @ self.features + self.bias for inputs in seen])
        middlegame, endgame = (accumulators.clip(0, 1) ** 2 @ self.outputs.T + self.output_bias).T
        share = middlegame_share(positions)
        return np.asarray(share * middlegame + (1 - share) * endgame)

    def evaluate(self, positions: Positions) -> Evaluation:
        table = PieceSquareTable(self.name, self.table.astype(np.float64))
        parts = np.array_split(positions, 1 + len(positions) // 10_000)
        residual = np.concatenate([self.residual(part) for part in parts])
        for_white = np.where(white_to_move(positions), residual, -residual)
        return Evaluation.of_pawns(table.evaluate(positions).pawns + for_white)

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
