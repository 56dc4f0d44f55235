"""Opening arrays in which a fairy piece faces orthodox material of about its worth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.studies.fairy.method.pieces import SCALE
from chessworth.studies.fairy.method.rules import (
    BISHOP,
    FAIRY,
    KING,
    KNIGHT,
    NOBODY,
    PAWN,
    QUEEN,
    ROOK,
)

MOST_PAWNS = 4
"""The greatest odds, in pawns, that either side gives."""
_SPREAD = 2


@dataclass(frozen=True)
class Imbalance:
    """One side has `copies` of the piece, where the other has `rivals`."""

    copies: int
    rivals: tuple[str, ...]
    """Each is queen, rook or minor: a knight in half of the games, and a bishop in the others."""

    @property
    def worth(self) -> float:
        return sum((SCALE["knight" if name == "minor" else name] for name in self.rivals), 0.0)

    def __str__(self) -> str:
        parts = []
        for name in dict.fromkeys(self.rivals):
            noun = "minor piece" if name == "minor" else name
            parts.append(f"a {noun}" if self.rivals.count(name) == 1 else f"two {noun}s")
        copies = "one copy" if self.copies == 1 else "two copies"
        return f"{copies} against {' and '.join(parts) or 'pawns alone'}"


# Two copies double the signal, and a pair stands on both colours, as the bishops do.
# Rooks are slow to come out of the array and flatter their rival, so weak pieces face minors.
IMBALANCES = (
    Imbalance(2, ()),
    Imbalance(2, ("minor",)),
    Imbalance(2, ("minor", "minor")),
    Imbalance(2, ("rook", "minor")),
    Imbalance(2, ("rook", "rook")),
    Imbalance(1, ("minor", "minor")),
    Imbalance(1, ("rook", "minor")),
    Imbalance(1, ("queen",)),
    Imbalance(1, ("queen", "minor")),
    Imbalance(1, ("queen", "rook")),
    Imbalance(1, ("queen", "minor", "minor")),
    Imbalance(1, ("queen", "rook", "rook")),
    Imbalance(1, ("queen", "rook", "rook", "minor")),
    Imbalance(1, ("queen", "rook", "rook", "minor", "minor")),
)


def imbalance_for(pawns: float) -> Imbalance:
    """The most level imbalance for a piece worth `pawns`."""
    # A rook's own moves score only 4.5 against a rook and a minor, and would settle there.
    if 4.2 <= pawns <= SCALE["rook"]:
        pawns = SCALE["rook"]
    return min(IMBALANCES, key=lambda each: abs(each.worth / each.copies - pawns))


def _back_rank(rng: np.random.Generator) -> NDArray[np.int64]:
    """A shuffle in which each pair of like pieces stands on both colours."""
    rank = np.empty(8, np.int64)
    for colour, royal in enumerate(rng.permutation([KING, QUEEN])):
        rank[colour::2] = rng.permutation([KNIGHT, BISHOP, ROOK, royal])
    return rank


def opening(
    imbalance: Imbalance, pawns: float, rng: np.random.Generator
) -> tuple[NDArray[np.uint8], int]:
    """The man on each square, with the piece on White's side; and how many more pawns White has.

    The odds lie around those that would level the game if the piece were worth `pawns`.
    """
    minor = rng.choice([KNIGHT, BISHOP])
    kinds = [{"queen": QUEEN, "rook": ROOK}.get(name, minor) for name in imbalance.rivals]
    # A copy with no rival to replace takes the place of a piece that both sides then lack.
    kinds += [kinds[0] if kinds else minor] * (imbalance.copies - len(kinds))
    rank, colour = _back_rank(rng), int(rng.integers(2))
    files = [
        next(file for file in range(8) if rank[file] == kind and file % 2 == (colour + turn) % 2)
        if kind != QUEEN
        else int(np.argmax(rank == QUEEN))
        for turn, kind in enumerate(kinds)
    ]
    board = np.full((8, 8), NOBODY, np.uint8)
    board[0], board[1], board[6], board[7] = 2 * rank, 2 * PAWN, 2 * PAWN + 1, 2 * rank + 1
    board[0, files] = board[7, files[len(imbalance.rivals) :]] = NOBODY
    board[0, files[: imbalance.copies]] = 2 * FAIRY

    level = round(imbalance.worth - imbalance.copies * pawns)
    level = min(max(level, _SPREAD - MOST_PAWNS), MOST_PAWNS - _SPREAD)
    odds = level + int(rng.integers(-_SPREAD, _SPREAD + 1))
    board[6 if odds > 0 else 1, rng.permutation(8)[: abs(odds)]] = NOBODY
    return board.ravel(), odds


def swap_colours(board: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The board turned round, so that each man keeps its own left and right."""
    return np.where(board == NOBODY, board, board ^ 1)[::-1]
