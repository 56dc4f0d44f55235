"""Self-play from shuffled arrays, where a fairy piece faces material of about its worth."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.search.pairs import play_pairs
from chessworth.studies.fairy.method.pieces import SCALE, Piece
from chessworth.studies.fairy.method.rules import (
    BISHOP,
    FAIRY,
    KING,
    KNIGHT,
    NO_PIECE,
    PAWN,
    QUEEN,
    ROOK,
    Rules,
    rules_for,
)
from chessworth.studies.fairy.method.search import CHECKMATE, in_check, make, new_game, play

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
    """The piece on each square, with the piece on White's side; and how many more pawns White has.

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
    board = np.full((8, 8), NO_PIECE, np.uint8)
    board[0], board[1], board[6], board[7] = 2 * rank, 2 * PAWN, 2 * PAWN + 1, 2 * rank + 1
    board[0, files] = board[7, files[len(imbalance.rivals) :]] = NO_PIECE
    board[0, files[: imbalance.copies]] = 2 * FAIRY

    level = round(imbalance.worth - imbalance.copies * pawns)
    level = min(max(level, _SPREAD - MOST_PAWNS), MOST_PAWNS - _SPREAD)
    odds = level + int(rng.integers(-_SPREAD, _SPREAD + 1))
    board[6 if odds > 0 else 1, rng.permutation(8)[: abs(odds)]] = NO_PIECE
    return board.ravel(), odds


def swap_colours(board: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The board turned round, so that each piece keeps its own left and right."""
    return np.where(board == NO_PIECE, board, board ^ 1)[::-1]


AT_ONCE = 4
"""A mate within this many plies is a trap in the array, and says nothing of the piece's worth."""

_COLUMNS = pl.Schema(
    {
        "pair": pl.Int64(),
        "white": pl.Boolean(),
        "odds": pl.Int64(),
        "score": pl.Float64(),
        "ending": pl.Int64(),
        "board": pl.List(pl.UInt8),
        "moves": pl.List(pl.UInt16),
    }
)


@dataclass(frozen=True)
class Conditions:
    """With the number of a pair, these decide every move of its two games."""

    piece: Piece
    assumed: float
    """The pawns that both players take the piece to be worth."""
    depth: int
    seed: int


def _play_shard(rules: Rules, conditions: Conditions, first: int, shard: range) -> pl.DataFrame:
    rows = []
    for pair in (first + number for number in shard):
        rng = np.random.default_rng([conditions.seed, pair])
        array, odds = opening(imbalance_for(conditions.assumed), conditions.assumed, rng)
        for white, board in ((True, array), (False, swap_colours(array))):
            game, score, ending = new_game(board), 0.5, CHECKMATE
            if not (in_check(rules, game, 0) or in_check(rules, game, 1)):
                score, ending = play(rules, game, conditions.depth, int(rng.integers(1 << 62)))
            moves = game["played"][: game["ply"], 0].tolist()
            score = score if white else 1 - score
            rows.append((pair, white, odds, score, ending, board.tolist(), moves))
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def play_round(conditions: Conditions, pairs: range) -> pl.DataFrame:
    """A row for each game. The two games of a `pair` share an array, with the colours swapped.

    `white`, `odds` and `score` are those of the piece's side, and `ending` indexes ENDINGS.
    `board` is the array and `moves` the game. `trap` marks both games of an array that has a king
    in check, or that ends in mate at once.
    """
    rules = rules_for(conditions.piece.rays, conditions.assumed)
    task = functools.partial(_play_shard, rules, conditions, pairs.start)
    label = f"Playing {conditions.piece.name} at {conditions.assumed:.2f} pawns"
    # Compile in this thread, which Ctrl-C can interrupt. At depth 0 nothing is searched.
    play(rules, new_game(np.full(64, NO_PIECE, np.uint8)), 0, 0)
    try:
        games = pl.concat(play_pairs(task, len(pairs), label))
    finally:
        rules["stopped"] = True  # after Ctrl-C, the threads would otherwise finish their games
    at_once = (pl.col("ending") == CHECKMATE) & (pl.col("moves").list.len() <= AT_ONCE)
    return games.with_columns(trap=at_once.any().over("pair"))


def replay(board: Sequence[int], moves: Sequence[int]) -> NDArray[np.uint8]:
    """Shape (plies + 1, 64): the piece on each square, in the array and after each move."""
    game = new_game(np.array(board, np.uint8))
    boards = [game["board"].copy()]
    for move in moves:
        make(game, move)
        boards.append(game["board"].copy())
    return np.stack(boards)
