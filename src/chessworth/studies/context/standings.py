"""Judge the arms by fit and by play."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chessworth.evaluators.rules import RuledEvaluator
from chessworth.labelled.shards import ShardRows
from chessworth.learning.intervals import Interval, mean_interval, paired_interval
from chessworth.search.analysis import is_compiled
from chessworth.search.book.openings import openings
from chessworth.search.match import Contestant, MatchResult, play_match
from chessworth.search.shipped.named import load_table
from chessworth.studies.context.dataset import squashed
from chessworth.studies.context.settings import Context

BASELINE = "table"
"""The arm that the others are compared with."""


@dataclass(frozen=True)
class ArmOutcome:
    """One arm. Its errors are on squashed pawns, unless they are called raw."""

    name: str
    val_mse: float
    mse: Interval
    """On the test rows."""
    raw_mse: float
    change: Interval | None
    """Its test MSE less the baseline's, row by row; None for the baseline, or without one."""
    match: MatchResult
    """Against PeSTO."""


def against_pesto(name: str, net: RuledEvaluator, settings: Context) -> MatchResult:
    games = settings.table_games if name == BASELINE else settings.games
    depth = settings.depth
    if not is_compiled(net):
        games, depth = settings.plugin_games, settings.plugin_depth
    sides = Contestant(net, depth=depth), Contestant(load_table("pesto"), depth=depth)
    return play_match(*sides, openings(games // 2, settings.seed), settings.seed)[0]


def _errors(
    net: RuledEvaluator, rows: ShardRows
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each row's squared error: on squashed pawns, and raw."""
    predicted = net.evaluate_unfinished(rows.positions).pawns
    return (squashed(predicted) - squashed(rows.pawns)) ** 2, (predicted - rows.pawns) ** 2


def judge_arms(
    nets: Mapping[str, RuledEvaluator], validation: ShardRows, test: ShardRows, settings: Context
) -> list[ArmOutcome]:
    baseline = _errors(nets[BASELINE], test)[0] if BASELINE in nets else None
    standings = []
    for name, net in nets.items():
        errors, raw_errors = _errors(net, test)
        change = None
        if baseline is not None and name != BASELINE:
            change = paired_interval(errors, baseline, test.game)
        standing = ArmOutcome(
            name,
            val_mse=float(_errors(net, validation)[0].mean()),
            mse=mean_interval(errors, test.game),
            raw_mse=float(raw_errors.mean()),
            change=change,
            match=against_pesto(name, net, settings),
        )
        standings.append(standing)
    return standings
