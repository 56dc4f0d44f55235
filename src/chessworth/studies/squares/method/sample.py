"""Labelled positions in the form that both methods read.

A *placement* is `64 * piece + square`, with the square as its owner sees it, so Black's are
mirrored. A *state* is a placement of White's, or 384 plus a placement of Black's.

A sample keeps its positions packed. Its matrices take ten times the memory, so whatever reads a
whole corpus gathers sums over `chunks()`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from chessworth.board.bits import lowest
from chessworth.board.position import PAWNS, Positions, from_frame, material_counts, piece_boards
from chessworth.board.rules import in_check, is_capture
from chessworth.compute.kernels import kernel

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
CHUNK = 150_000
"""Positions whose matrices are in memory at once."""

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
    entries = np.ones(rows), index.astype(np.int32), np.arange(rows + 1, dtype=np.int32)
    return sparse.csr_array(entries, shape=(rows, size))


def ranks(numbers: NDArray[np.integer]) -> NDArray[np.int32]:
    """Small natural numbers, renumbered in order with no gaps."""
    return (np.cumsum(np.bincount(numbers) > 0, dtype=np.int32) - 1)[numbers]


def cells(zones: bool) -> NDArray[np.intp]:
    """For each placement, the cell that gets one value: the placement itself, or its zone."""
    return PIECE * len(ZONE_NAMES) + ZONE if zones else np.arange(PLACEMENTS)


@kernel
def _set_bits(boards: NDArray[np.uint64], out: NDArray[np.int32]) -> None:
    count = 0
    for row in boards:
        for word, bits in enumerate(row):
            while bits:
                out[count] = 64 * word + lowest(bits)
                bits &= bits - np.uint64(1)
                count += 1


def _bit_matrix(boards: NDArray[np.uint64]) -> Matrix:
    starts = np.append(0, np.bitwise_count(boards).sum(axis=1, dtype=np.int64).cumsum())
    columns = np.empty(starts[-1], np.int32)
    _set_bits(np.ascontiguousarray(boards), columns)
    entries = np.ones(len(columns)), columns, starts.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(boards), 64 * boards.shape[1]))


def _own_boards(positions: Positions) -> NDArray[np.uint64]:
    boards = piece_boards(positions)
    boards[:, 6:] = boards[:, 6:].byteswap()  # a byte is a rank
    return boards


def state_matrix(positions: Positions) -> Matrix:
    """Shape (n, 768): a one for each piece on the board."""
    return _bit_matrix(_own_boards(positions))


def is_endgame(positions: Positions) -> NDArray[np.bool_]:
    counts = material_counts(positions)
    return (counts[:, 1:5] + counts[:, 7:11]) @ CLASSICAL[1:] <= ENDGAME_MATERIAL


def quiet_mask(frame: pl.DataFrame) -> NDArray[np.bool_]:
    """The labelled rows with no check, where the best move, or else the move played, is no capture.

    In the middle of an exchange the label already counts the recapture, so such rows make the
    piece that is about to be taken look worthless.
    """
    positions = from_frame(frame)
    best, played = frame["best_move"].to_numpy(), frame["move"].to_numpy()
    moves = np.where(best != 0, best, played).astype(np.uint16)
    return ~in_check(positions) & ~is_capture(positions, moves)


def _planes(positions: Positions) -> NDArray[np.uint64]:
    """Shape (n, 4), half a position's size: three bits of each square's kind, and its colour."""
    pawns, knights, bishops, rooks, queens, kings, white, _ = positions.T
    return np.column_stack(
        [pawns | bishops | queens, knights | bishops | kings, rooks | queens | kings, white]
    )


def _columns(frame: pl.DataFrame) -> dict[str, NDArray[Any]]:
    positions = from_frame(frame)
    side = frame["side"].to_numpy() if "side" in frame.columns else np.zeros(frame.height)
    return {
        "packed": _planes(positions),
        "group": frame["group"].to_numpy().astype(np.int32),
        "pawns": frame["pawns"].to_numpy().astype(np.float64),
        "turn": np.where(frame["white_to_move"].to_numpy(), 1, -1).astype(np.int8),
        "side": side.astype(np.int8),
        "ply": frame["ply"].to_numpy().astype(np.int16),
        "game": frame["game"].to_numpy().astype(np.int32),
        "quiet": quiet_mask(frame),
        "endgame": is_endgame(positions),
    }


@dataclass(frozen=True)
class Sample:
    """n positions. Every field but the first two has a row for each."""

    packed: NDArray[np.uint64]
    """The `_planes` of the whole corpus, which its parts share."""
    groups: int
    """How many groups the whole corpus has."""
    row: NDArray[np.int32]
    """The place in `packed`."""
    group: NDArray[np.int32]
    """A game with its near-copies: the unit of intervals, counts and folds."""
    game: NDArray[np.int32]
    pawns: Floats
    """The label, from White's side."""
    turn: NDArray[np.int8]
    """1 where White is to move, else -1."""
    side: NDArray[np.int8]
    """Whose pieces are being valued: 1 for White's, -1 for Black's, 0 for both."""
    ply: NDArray[np.int16]
    quiet: NDArray[np.bool_]
    endgame: NDArray[np.bool_]

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        """From labelled rows with a `group` column, and a `side` column for one player's games."""
        return cls.gathered([frame], frame.height)

    @classmethod
    def gathered(cls, frames: Iterable[pl.DataFrame], most_rows: int) -> Self:
        """From such rows, a frame at a time."""
        columns: dict[str, NDArray[Any]] = {}
        rows = 0
        for frame in frames:
            for name, values in _columns(frame).items():
                if name not in columns:
                    columns[name] = np.empty((most_rows, *values.shape[1:]), values.dtype)
                columns[name][rows : rows + frame.height] = values
            rows += frame.height
        columns = {name: values[:rows] for name, values in columns.items()}
        group = ranks(columns.pop("group"))
        groups = int(group.max(initial=0)) + 1
        return cls(groups=groups, row=np.arange(rows, dtype=np.int32), group=group, **columns)

    def __len__(self) -> int:
        return len(self.pawns)

    @property
    def games(self) -> int:
        return int(np.count_nonzero(np.bincount(self.group)))

    @property
    def positions(self) -> Positions:
        """Where the pieces stand, with a state word of zero."""
        one, two, four, white = self.packed[self.row].T
        kinds = one & ~two & ~four, two & ~one & ~four, one & two, four & ~one & ~two, one & four
        return np.column_stack([*kinds, two & four, white, np.zeros_like(white)])

    @cached_property
    def white(self) -> Matrix:
        """Shape (n, 384): White's placements."""
        return _bit_matrix(_own_boards(self.positions)[:, :6])

    @cached_property
    def black(self) -> Matrix:
        return _bit_matrix(_own_boards(self.positions)[:, 6:])

    def where(self, mask: NDArray[np.bool_] | slice) -> Self:
        if isinstance(mask, np.ndarray) and mask.all():
            return self
        columns = (getattr(self, field.name)[mask] for field in fields(self)[2:])
        return type(self)(self.packed, self.groups, *columns)

    def chunks(self) -> Iterator[tuple[slice, Self]]:
        """Runs of rows whose matrices fit in memory, at least one, each with its place."""
        for start in range(0, max(len(self), 1), CHUNK):
            rows = slice(start, start + CHUNK)
            yield rows, self if len(self) <= CHUNK else self.where(rows)

    def rows_of(self, method: str, phase: str = "all") -> Self:
        """The positions from which a method makes its table for a phase."""
        usable = self.quiet | (method == "paper")
        return self.where(usable & ((phase == "all") | (self.endgame == (phase == "endgame"))))

    def own(self) -> tuple[Matrix, Matrix]:
        """White's and Black's placements, without the pieces of a player's opponents."""
        if not self.side.any():
            return self.white, self.black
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
        return indicator(self.group, self.groups).T.tocsr() @ rows

    def totals(self, values: Floats) -> tuple[Matrix, Matrix]:
        """Shape (games, 768): how often each state occurs, and the sum of `values` there.

        `values` are from White's side, and the sums from the side of the piece's owner.
        """
        counts = sums = sparse.csr_array((self.groups, 2 * PLACEMENTS))
        for at, chunk in self.chunks():
            games = indicator(chunk.group, self.groups)
            seen, weighted = games.T.tocsr(), scale_rows(games, values[at]).T.tocsr()
            white, black = chunk.own()
            counts = counts + sparse.hstack([seen @ white, seen @ black], format="csr")
            sums = sums + sparse.hstack([weighted @ white, -weighted @ black], format="csr")
        return counts, sums


def scale_rows(matrix: Matrix, factors: NDArray[Any]) -> Matrix:
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
