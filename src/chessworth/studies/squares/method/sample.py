"""Labelled positions in the form that both methods read.

A *placement* is `64 * piece + square`, with the square as its owner sees it, so Black's are
mirrored. A *state* is a placement of White's, or 384 plus a placement of Black's.
"""

from dataclasses import dataclass, fields
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from chessworth.board.position import PAWNS, Positions, from_frame, material_counts, piece_boards
from chessworth.studies.squares.method.quiet import quiet_mask

Floats: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = sparse.csr_array

METHODS = ("paper", "adjusted")
PHASES = ("all", "middlegame", "endgame")
COLOURS = ("white", "black")
PLACEMENTS = 6 * 64
PIECE, SQUARE = np.divmod(np.arange(PLACEMENTS), 64)
POSSIBLE = (PIECE != PAWNS) | ((SQUARE >= 8) & (SQUARE < 56))
CLASSICAL = np.array([1.0, 3.0, 3.0, 5.0, 9.0])
ENDGAME_MATERIAL = 26
"""The most that both sides' pieces, pawns aside, add up to in an endgame, at classical values."""
STRENGTH_PLIES = (10, 20, 35, 50, 70, 100)

ZONE_NAMES = tuple(
    f"{wing}, {depth}"
    for depth in ("first two ranks", "third and fourth ranks", "opponent's half")
    for wing in ("queenside", "centre", "kingside")
)
ZONE = 3 * np.minimum(SQUARE // 16, 2) + np.digitize(SQUARE % 8, (3, 5))
"""Each placement's index in ZONE_NAMES. The centre is the d- and e-files."""


def indicator(index: NDArray[np.integer], size: int) -> Matrix:
    """Shape (len(index), size): a one in each row, in the column that `index` names."""
    rows = len(index)
    return sparse.csr_array((np.ones(rows), index, np.arange(rows + 1)), shape=(rows, size))


def cells(zones: bool) -> NDArray[np.intp]:
    """For each placement, the cell that gets one value: the placement itself, or its zone."""
    return PIECE * len(ZONE_NAMES) + ZONE if zones else np.arange(PLACEMENTS)


def state_matrix(positions: Positions) -> Matrix:
    """Shape (n, 768): a one for each piece on the board."""
    boards = piece_boards(positions)
    boards[:, 6:] = boards[:, 6:].byteswap()  # a byte is a rank
    states = [
        np.flatnonzero(np.unpackbits(block.view(np.uint8), bitorder="little")) % (2 * PLACEMENTS)
        for block in np.array_split(boards, len(boards) // 20_000 + 1)
    ]
    starts = np.append(0, np.bitwise_count(boards).sum(axis=1, dtype=np.int64).cumsum())
    entries = (np.ones(starts[-1]), np.concatenate(states), starts)
    return sparse.csr_array(entries, shape=(len(boards), 2 * PLACEMENTS))


def is_endgame(positions: Positions) -> NDArray[np.bool_]:
    counts = material_counts(positions)
    return (counts[:, 1:5] + counts[:, 7:11]) @ CLASSICAL[1:] <= ENDGAME_MATERIAL


@dataclass(frozen=True)
class Sample:
    """n positions. Every field has a row for each."""

    white: Matrix
    """Shape (n, 384): White's placements."""
    black: Matrix
    pawns: Floats
    """The label, from White's side."""
    turn: Floats
    """1 where White is to move, else -1."""
    side: Floats
    """Whose pieces are being valued: 1 for White's, -1 for Black's, 0 for both."""
    ply: Floats
    group: NDArray[np.intp]
    """A game with its near-copies: the unit of intervals, counts and folds."""
    quiet: NDArray[np.bool_]
    endgame: NDArray[np.bool_]

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        """From labelled rows with a `group` column, and a `side` column for one player's games."""
        positions = from_frame(frame)
        states = state_matrix(positions)
        side = frame["side"].to_numpy() if "side" in frame.columns else np.zeros(frame.height)
        return cls(
            white=states[:, :PLACEMENTS],
            black=states[:, PLACEMENTS:],
            pawns=frame["pawns"].to_numpy().astype(np.float64),
            turn=np.where(frame["white_to_move"].to_numpy(), 1.0, -1.0),
            side=side.astype(np.float64),
            ply=frame["ply"].to_numpy().astype(np.float64),
            group=np.unique(frame["group"].to_numpy(), return_inverse=True)[1],
            quiet=quiet_mask(frame),
            endgame=is_endgame(positions),
        )

    def __len__(self) -> int:
        return len(self.pawns)

    @property
    def games(self) -> int:
        return len(np.unique(self.group))

    def where(self, mask: NDArray[np.bool_]) -> Self:
        rows = np.flatnonzero(mask)
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def rows_of(self, method: str, phase: str = "all") -> Self:
        """The positions from which a method makes its table for a phase."""
        usable = self.quiet | (method == "paper")
        return self.where(usable & ((phase == "all") | (self.endgame == (phase == "endgame"))))

    def own(self) -> tuple[Matrix, Matrix]:
        """White's and Black's placements, without the pieces of a player's opponents."""
        return scale_rows(self.white, self.side >= 0), scale_rows(self.black, self.side <= 0)

    def strength(self) -> Floats:
        """Regression columns for a player's lead, as a line through STRENGTH_PLIES; else none.

        A strong player's lead grows as the game goes on. Taken as a constant, it would make the
        squares of the opening look bad and those of the ending good.
        """
        if not self.side.any():
            return np.empty((len(self), 0))
        peaks = np.eye(len(STRENGTH_PLIES))
        return np.column_stack([self.side * np.interp(self.ply, STRENGTH_PLIES, p) for p in peaks])

    def by_game(self, rows: Matrix) -> Matrix:
        """Add up the rows of each game."""
        return indicator(self.group, self.group.max(initial=0) + 1).T.tocsr() @ rows

    def totals(self, values: Floats) -> tuple[Matrix, Matrix]:
        """Shape (games, 768): how often each state occurs, and the sum of `values` there.

        `values` are from White's side, and the sums from the side of the piece's owner.
        """
        white, black = self.own()
        counts = sparse.hstack([white, black], format="csr")
        sums = sparse.hstack([scale_rows(white, values), scale_rows(black, -values)], format="csr")
        return self.by_game(counts), self.by_game(sums)


def scale_rows(matrix: Matrix, factors: Floats | NDArray[np.bool_]) -> Matrix:
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
