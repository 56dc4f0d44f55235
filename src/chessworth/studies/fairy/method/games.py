"""Rounds of self-play from shuffled arrays, on the executor."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.search.pairs import play_pairs
from chessworth.studies.fairy.method.arrays import imbalance_for, opening, swap_colours
from chessworth.studies.fairy.method.moves import in_check, make, new_game
from chessworth.studies.fairy.method.pieces import Piece
from chessworth.studies.fairy.method.rules import rules_for
from chessworth.studies.fairy.method.search import CHECKMATE, play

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


def _play_shard(conditions: Conditions, first: int, shard: range) -> pl.DataFrame:
    rules, rows = rules_for(conditions.piece.rays, conditions.assumed), []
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
    task = functools.partial(_play_shard, conditions, pairs.start)
    label = f"Playing {conditions.piece.name} at {conditions.assumed:.2f} pawns"
    at_once = (pl.col("ending") == CHECKMATE) & (pl.col("moves").list.len() <= AT_ONCE)
    return pl.concat(play_pairs(task, len(pairs), label)).with_columns(
        trap=at_once.any().over("pair")
    )


def replay(board: Sequence[int], moves: Sequence[int]) -> NDArray[np.uint8]:
    """Shape (plies + 1, 64): the man on each square, in the array and after each move."""
    game = new_game(np.array(board, np.uint8))
    boards = [game["board"].copy()]
    for move in moves:
        make(game, move)
        boards.append(game["board"].copy())
    return np.stack(boards)
