"""Piece-square tables that blend a middlegame and an endgame value, and their CSV form."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chessworth.board.position import (
    PAWNS,
    PIECE_NAMES,
    SQUARE_NAMES,
    WHITE,
    Positions,
    piece_boards,
)
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluation
from chessworth.evaluators.rules import RuledEvaluator
from chessworth.evaluators.sheets import as_number, read_sheet

PHASE_NAMES = ("middlegame", "endgame")
PHASE_WEIGHTS, FULL_PHASE = (0, 1, 1, 2, 4, 0), 24
"""What each kind of piece adds to the phase, and the phase of the opening position."""

REACHABLE = np.ones((6, 64), bool)
"""By piece and square: all but a pawn on a back rank."""
REACHABLE[PAWNS, :8] = REACHABLE[PAWNS, 56:] = False

MAX_PAWNS, _MAX_BYTES = 1000, 1_000_000
_HEADER = ("piece", "square", *PHASE_NAMES)
_STATES = {
    (PIECE_NAMES[piece], SQUARE_NAMES[square]): (piece, square)
    for piece, square in np.argwhere(REACHABLE)
}


def middlegame_share(positions: Positions) -> NDArray[np.float64]:
    """The phase over 24: 1 with all the pieces on the board, and 0 with only kings and pawns."""
    phase = np.bitwise_count(positions[:, :WHITE]) @ np.array(PHASE_WEIGHTS)
    return np.minimum(phase, FULL_PHASE) / FULL_PHASE


def placements(positions: Positions) -> NDArray[np.int8]:
    """Shape (n, 384), by piece and square: White's pieces less Black's, mirrored by rank."""
    boards = piece_boards(positions)
    boards[:, 6:] = boards[:, 6:].byteswap()
    bits = np.unpackbits(boards.view(np.uint8), axis=1, bitorder="little").view(np.int8)
    return bits[:, :384] - bits[:, 384:]


@dataclass(frozen=True, eq=False)
class PieceSquareTable(RuledEvaluator):
    """What a white piece is worth on each square. It is also a static evaluator."""

    name: str
    values: NDArray[np.float64]
    """Pawns, base value included. Shape (2, 6, 64): middlegame or endgame, piece, a1 to h8."""

    def blended(self, share: float) -> NDArray[np.float64]:
        """Shape (6, 64): the values at one `middlegame_share`."""
        return share * self.values[0] + (1 - share) * self.values[1]

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        sums = np.empty((len(positions), 2))
        for start in range(0, len(positions), 10_000):
            rows = slice(start, start + 10_000)
            sums[rows] = placements(positions[rows]) @ self.values.reshape(2, -1).T
        share = middlegame_share(positions)
        return Evaluation.of_pawns(share * sums[:, 0] + (1 - share) * sums[:, 1])

    def rows(self) -> list[tuple[str, str, float, float]]:
        """Piece, square, and the two values to the search's precision, a thousandth of a pawn."""
        values = self.values.round(3) + 0.0  # no negative zeros
        return [
            (*names, float(values[0, p, s]), float(values[1, p, s]))
            for names, (p, s) in _STATES.items()
        ]

    def csv(self) -> str:
        return "".join(",".join(map(str, row)) + "\n" for row in [_HEADER, *self.rows()])


MATERIAL = PieceSquareTable(
    "material", np.tile(np.array([1.0, 3, 3, 5, 9, 0])[:, None] * REACHABLE, (2, 1, 1))
)


def _pawns(cell: str, phase: str) -> float:
    value = as_number(cell)
    if not abs(value) <= MAX_PAWNS:
        raise ValueError(f"the {phase} value {cell[:20]!r} is no number of pawns up to {MAX_PAWNS}")
    return value


def read_table(path: Path, name: str | None = None) -> PieceSquareTable:
    """Read a table's CSV file. A ChessworthError names the first bad line."""
    if path.stat().st_size > _MAX_BYTES:
        raise ChessworthError(f"{path} is too large for a table, which has {len(_STATES)} rows.")
    values = np.zeros((2, 6, 64))
    lines: dict[tuple[str, str], int] = {}
    for line, cells in read_sheet(path, _HEADER):
        piece, square = cells[0].lower(), cells[1].lower()
        try:
            if piece not in PIECE_NAMES:
                raise ValueError(f"{piece[:20]!r} is none of {', '.join(PIECE_NAMES)}")
            if square not in SQUARE_NAMES:
                raise ValueError(f"{square[:20]!r} is no square from a1 to h8")
            if lines.setdefault((piece, square), line) != line:
                raise ValueError(f"the {piece} on {square} is on line {lines[piece, square]} too")
            pair = list(map(_pawns, cells[2:], PHASE_NAMES))
        except ValueError as error:
            raise ChessworthError(f"{path}, line {line}: {error}.") from None
        values[:, PIECE_NAMES.index(piece), SQUARE_NAMES.index(square)] = pair
    if missing := [state for state in _STATES if state not in lines]:
        more = f", nor for {len(missing) - 1} more" if missing[1:] else ""
        raise ChessworthError(
            f"{path} has no row for the {' on '.join(missing[0])}{more}. "
            "`chessworth export --format csv` writes a whole table."
        )
    return PieceSquareTable(name or str(path), values * REACHABLE)
