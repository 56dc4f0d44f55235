"""What a net's `encode` and a router get to see of some positions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_fens
from chessworth.board.position import Positions, piece_boards
from chessworth.board.symmetry import from_movers_side
from chessworth.board.walks import walk_scores


@dataclass(frozen=True)
class PackedPlanes:
    """Planes as twelve bitboards a position, a 32nd of their size, expanded a batch at a time."""

    boards: NDArray[np.uint64]

    @classmethod
    def of(cls, positions: Positions) -> Self:
        return cls(piece_boards(from_movers_side(positions)))

    def __len__(self) -> int:
        return len(self.boards)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.boards[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float32]:
        bits = np.unpackbits(self.boards.astype("<u8").view(np.uint8), bitorder="little")
        return bits.reshape(-1, 12, 8, 8).astype(np.float32)


@dataclass(frozen=True)
class Batch:
    """n positions. Each array is worked out when it is first asked for."""

    positions: Positions
    """Shape (n, 8): the packed positions, with their real colours."""
    walk_scores: Callable[[], NDArray[np.float64]] | None = None
    """Gives stored adjudicated scores, NaN where no walk finished. Without it, walks are made."""

    @classmethod
    def from_fens(cls, fens: list[str]) -> Self:
        return cls(from_fens(fens))

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def planes(self) -> NDArray[np.float32]:
        """Shape (n, 12, 8, 8): the mover's PNBRQK and then the opponent's, by rank and file.

        Rank 0 is the mover's back rank, and file 0 the a-file.
        """
        return np.asarray(PackedPlanes.of(self.positions))

    @cached_property
    def degree(self) -> NDArray[Any]:
        """Shape (n,): the number of legal moves."""
        return rules.degree(self.positions)

    @cached_property
    def walk(self) -> NDArray[np.float64]:
        """Shape (n,): the mover's mean score in adjudicated random walks; ½ if none finished."""
        stored = self.walk_scores
        return np.nan_to_num(
            stored() if stored else walk_scores(self.positions).adjudicated, nan=0.5
        )

    def take(self, rows: NDArray[Any]) -> Self:
        """The positions at these indices, or under this mask."""
        return type(self)(self.positions[rows], lambda: self.walk[rows])
