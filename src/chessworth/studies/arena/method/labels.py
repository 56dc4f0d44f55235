"""Engine labels for families of disturbed positions."""

import numpy as np
import polars as pl

from chessworth.board.position import from_frame, to_frame
from chessworth.board.symmetry import mirror_keys
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.arena.method.disturb import families, is_forcing
from chessworth.studies.arena.settings import Disturbance

FIRST_PLY = 11
"""The opening book ends a ply earlier."""
DECIDED = 10
"""Pawns from which a label says nothing about squares."""


def label_families(games: pl.DataFrame, settings: Disturbance, engine: Evaluator) -> pl.DataFrame:
    """Quiet variations of positions from games, with `pawns` for White and a `family` number.

    Each keeps its game's `group` and `split`. No position occurs twice, even as a mirror image.
    Positions whose best move is forcing are dropped. Checks matter most: where a search of one ply
    prefers a check, Stockfish 15 has often overlooked a defence, and is wrong by a piece.

    An engine labels the positions in fixed blocks, which is four times as fast at one ply.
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
