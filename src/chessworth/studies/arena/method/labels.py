"""Disturb positions from games into families of quiet variations, and label them.

Masters put a piece on a bad square only when they have a reason, and give up material only for
compensation. A fit to their positions credits the square, or the piece, with that reason. Random
moves and random removals have none.
"""

import functools

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.attacks import Row, checkers, load, occupancy, store, whites_turn
from chessworth.board.bits import mix, popcount
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.position import (
    KINGS,
    PAWNS,
    STATE,
    Positions,
    from_frame,
    material_counts,
    to_frame,
)
from chessworth.board.rules import cleaned, playable
from chessworth.board.symmetry import mirror_keys
from chessworth.board.walks import random_below
from chessworth.compute.executors import run_shards
from chessworth.compute.kernels import kernel
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.protocol import Evaluator
from chessworth.search.alphabeta import Searcher, blend, search, searcher, table_sum
from chessworth.search.table import FULL_PHASE, MATERIAL
from chessworth.studies.arena.settings import Disturbance

TRIES = 24
"""Random moves that are tried for each safe one."""
SHARD = 20_000
MOST_LOST = 4
"""Pawns by which a removal may shift the balance of material."""

_POINTS = np.array([1, 3, 3, 5, 9, 0, -1, -3, -3, -5, -9, 0])


@kernel
def _changes_material(row: Row, after: Row) -> bool:
    taken = popcount(occupancy(after)) < popcount(occupancy(row))
    return taken or popcount(after[PAWNS]) < popcount(row[PAWNS])


@kernel
def _is_quiet(material: Searcher, row: Row) -> bool:
    """No check, and no capture or queening that gains material."""
    if checkers(row, whites_turn(row)):
        return False
    standing = blend(table_sum(material, row), np.int64(FULL_PHASE))  # type: ignore[arg-type]
    return search(material, row, np.int64(0)) == (standing if whites_turn(row) else -standing)  # type: ignore[arg-type]


@kernel
def _after_safe_moves(
    material: Searcher, positions: Positions, plies: int, seed: int, first: int
) -> tuple[Positions, NDArray[np.bool_]]:
    """Each position after random moves that take nothing and leave it quiet; and whether it is.

    The moves follow from the seed and the position's number, counted from `first`.
    """
    after, quiet = positions.copy(), np.zeros(len(positions), np.bool_)
    moves = np.empty(MAX_MOVES, np.uint16)
    for index in range(len(positions)):
        row = load(positions, index)
        state = mix(mix(np.uint64(seed)) + np.uint64(first + index))
        for _ in range(plies):
            count = generate(row, moves)
            for _ in range(TRIES if count else 0):
                state, choice = random_below(state, count)
                child = play(row, moves[choice])
                if not _changes_material(row, child) and _is_quiet(material, child):
                    row = child
                    break
        store(after, index, row)
        quiet[index] = generate(row, moves) > 0 and _is_quiet(material, row)
    return after, quiet


def _disturb_shard(
    plies: int, seed: int, shard: tuple[int, Positions]
) -> tuple[Positions, NDArray[np.bool_]]:
    first, positions = shard
    return _after_safe_moves(searcher(MATERIAL, 0, None), positions, plies, seed, first)


@kernel
def is_forcing(positions: Positions, moves: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Whether each position's move captures, promotes or gives check; false for 0, no move."""
    forcing = np.zeros(len(positions), np.bool_)
    for index in np.flatnonzero(moves):
        row = load(positions, index)  # type: ignore[arg-type]
        after = play(row, moves[index])
        forcing[index] = _changes_material(row, after) or checkers(after, whites_turn(after)) > 0
    return forcing


def _thinned(positions: Positions, random: np.random.Generator) -> Positions:
    """Each position without one to three of its pieces, where that leaves a game worth playing."""
    pieces = np.bitwise_or.reduce(positions[:, :KINGS], axis=1)
    present = np.unpackbits(pieces[:, None].view(np.uint8), axis=1, bitorder="little")
    before = material_counts(positions) @ _POINTS
    result = positions.copy()
    waiting = np.arange(len(positions))
    for _ in range(4):
        squares = np.argsort(-random.random((len(waiting), 64)) * present[waiting])[:, :3]
        chosen = np.arange(3) <= random.integers(3, size=(len(waiting), 1))
        gone = np.bitwise_or.reduce(chosen.astype(np.uint64) << squares.astype(np.uint64), axis=1)
        tried = positions[waiting]
        tried[:, :STATE] &= ~(gone & pieces[waiting])[:, None]
        tried = cleaned(tried)
        shift = np.abs(material_counts(tried) @ _POINTS - before[waiting])
        good = playable(tried) & (shift <= MOST_LOST)
        result[waiting[good]], waiting = tried[good], waiting[~good]
    return result


def families(
    roots: Positions, size: int, plies: int, thinned: float, seed: int
) -> tuple[Positions, NDArray[np.intp]]:
    """Up to `size` quiet variations of each root, and the index of each one's root.

    A share `thinned` of them lose some pieces. Then all get `plies` random safe moves.
    """
    random = np.random.default_rng(seed)
    root = np.repeat(np.arange(len(roots)), size)
    positions = roots[root]
    thin = random.random(len(root)) < thinned
    positions[thin] = _thinned(positions[thin], random)

    shards = [(first, positions[first : first + SHARD]) for first in range(0, len(root), SHARD)]
    after, quiet = np.empty_like(positions), np.empty(len(root), np.bool_)
    for index, result in run_shards(functools.partial(_disturb_shard, plies, seed), shards):
        rows = slice(index * SHARD, (index + 1) * SHARD)
        after[rows], quiet[rows] = result
    return after[quiet], root[quiet]


FIRST_PLY = 11
"""The opening book ends a ply earlier."""
DECIDED = 10
"""Pawns from which a label says nothing about squares."""


def label_families(games: pl.DataFrame, settings: Disturbance, engine: Evaluator) -> pl.DataFrame:
    """Quiet variations of positions from games, with `pawns` for White and a `family` number.

    Each keeps its game's `group` and `split`. No position occurs twice, even as a mirror image.
    Positions whose best move is forcing are dropped. Checks matter most: where a search of one ply
    prefers a check, Stockfish 15 has often overlooked a defence, and is wrong by a piece.

    An engine labels the positions in fixed blocks, which is much faster at one ply.
    """
    games = games.filter(pl.col("ply") >= FIRST_PLY)
    wanted = min(games.height, round(1.1 * settings.labels / settings.family))
    roots = games[np.random.default_rng(settings.seed).choice(games.height, wanted, replace=False)]
    positions, family = families(
        from_frame(roots), settings.family, settings.plies, settings.thinned, settings.seed
    )
    first = np.sort(np.unique(mirror_keys(positions), return_index=True)[1])[: settings.labels]
    positions, family = positions[first], family[first]
    evaluate = engine.evaluate_in_blocks if isinstance(engine, Engine) else engine.evaluate
    labels = evaluate(positions)
    frame = to_frame(positions).with_columns(
        *roots.select("group", "split")[family],
        family=pl.Series(family),
        pawns=pl.Series(labels.pawns, dtype=pl.Float32),
        source=pl.lit(engine.name),
    )
    return frame.filter((np.abs(labels.pawns) < DECIDED) & ~is_forcing(positions, labels.best_move))
