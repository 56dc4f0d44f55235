"""Random walks: games of uniformly random legal moves."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import Row, checkers, load, side, whites_turn
from chessworth.board.bits import DARK_SQUARES, Bitboard, mix, popcount
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.position import BISHOPS, KNIGHTS, PAWNS, QUEENS, ROOKS, Positions
from chessworth.board.symmetry import hash_row
from chessworth.compute.executors import run_shards
from chessworth.compute.kernels import kernel
from chessworth.compute.progress import progress

SHARD = 1024
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class WalkScores(NamedTuple):
    """Mean scores for the side to move, over the walks that finished; NaN where none did."""

    plain: NDArray[np.float64]
    adjudicated: NDArray[np.float64]
    plies: int
    """Moves played in all walks together."""


@kernel
def random_below(state: np.uint64, limit: int) -> tuple[np.uint64, int]:
    """Advance a SplitMix64 stream: its new state, and a number from 0 to limit - 1."""
    state += _GOLDEN
    half = np.uint64(32)
    return state, int(np.int64(((mix(state) >> half) * np.uint64(limit)) >> half))


@kernel
def _one_colour(bishops: Bitboard) -> bool:
    return not bishops & DARK_SQUARES or not bishops & ~DARK_SQUARES


@kernel
def is_dead(row: Row) -> bool:
    """Neither side can ever mate: one knight at most, or only bishops on squares of one colour."""
    if row[PAWNS] | row[ROOKS] | row[QUEENS]:
        return False
    if row[KNIGHTS]:
        return popcount(row[KNIGHTS] | row[BISHOPS]) == 1
    return _one_colour(row[BISHOPS])


@kernel
def is_adjudicated(row: Row) -> bool:
    """The mover faces a bare king with material that can force mate.

    That is a queen, a rook, bishops on both colours, bishop and knight, or three knights. A pawn
    does not count until it has promoted.
    """
    if popcount(side(row, not whites_turn(row))) > 1:
        return False
    if row[ROOKS] | row[QUEENS]:
        return True
    if row[KNIGHTS]:
        return bool(row[BISHOPS]) or popcount(row[KNIGHTS]) >= 3
    return not _one_colour(row[BISHOPS])


@kernel
def _walk(
    row: Row, state: np.uint64, max_plies: int, moves: NDArray[np.uint16]
) -> tuple[float, float, int]:
    """One walk, scored both ways for the side that starts (-1 if unfinished), and its length."""
    verdict = -1.0
    for ply in range(max_plies + 1):
        win = 1.0 - (ply & 1)  # the starter's score if the side now to move wins
        count = generate(row, moves)
        if count == 0 or is_dead(row):
            score = 1.0 - win if count == 0 and checkers(row, whites_turn(row)) else 0.5
            return score, score if verdict < 0 else verdict, ply
        if verdict < 0 and is_adjudicated(row):
            verdict = win
        if ply < max_plies:
            state, choice = random_below(state, count)
            row = play(row, moves[choice])
    return -1.0, verdict, max_plies


@kernel
def _walk_shard(
    positions: Positions, walks: int, max_plies: int, seed: int
) -> tuple[NDArray[np.float64], int]:
    means = np.empty((len(positions), 2))
    moves = np.empty(MAX_MOVES, np.uint16)
    plies = 0
    for index in range(len(positions)):
        row = load(positions, index)
        stream = mix(hash_row(row) ^ np.uint64(seed))
        totals, finished = np.zeros(2), np.zeros(2)
        for walk in range(walks):
            plain, adjudicated, length = _walk(row, mix(stream + np.uint64(walk)), max_plies, moves)
            plies += length
            for column, score in enumerate((plain, adjudicated)):
                if score >= 0:
                    totals[column] += score
                    finished[column] += 1
        for column in range(2):
            means[index, column] = totals[column] / finished[column]
    return means, plies


def _task(
    walks: int, max_plies: int, seed: int, shard: Positions
) -> tuple[NDArray[np.float64], int]:
    return _walk_shard(np.require(shard, requirements=["C", "W"]), walks, max_plies, seed)


def walk_scores(
    positions: Positions, walks: int = 64, max_plies: int = 100, seed: int = 0
) -> WalkScores:
    """Walk from every position, scoring each walk with and without adjudication.

    A walk ends in mate, stalemate or a dead position; one still going after `max_plies` is left
    out. With adjudication it is also won once `is_adjudicated` holds. The random numbers depend on
    the seed and the position alone, so order, shards and workers change nothing.
    """
    shards = [positions[start : start + SHARD] for start in range(0, len(positions), SHARD)]
    means, plies = np.empty((len(positions), 2)), 0
    with progress("Random walks", len(positions)) as advance:
        task = functools.partial(_task, walks, max_plies, seed)
        for index, (part, length) in run_shards(task, shards):
            means[index * SHARD : (index + 1) * SHARD] = part
            plies += length
            advance(len(part))
    return WalkScores(means[:, 0], means[:, 1], plies)
