"""Run pairs of games on the executor, and rate them. Nothing here knows the rules of a game.

A pair is one start played twice, with the colours exchanged. Its two results go together, so the
pair is the unit of evidence.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from chessworth.compute.executors import run_shards
from chessworth.compute.progress import progress
from chessworth.learning.intervals import Interval

Played = TypeVar("Played")


def play_pairs(
    task: Callable[[range], Played], pairs: int, description: str, shard: int = 8
) -> list[Played]:
    """The results of `task` for each run of `shard` pair numbers, in order, with progress shown.

    `task` must be importable on a worker, and take its randomness from the pairs' numbers. Then
    the results are the same on any number of cores or machines.
    """
    shards = [range(start, min(start + shard, pairs)) for start in range(0, pairs, shard)]
    results = {}
    with progress(description, 2 * pairs) as advance:
        for index, result in run_shards(task, shards):
            results[index] = result
            advance(2 * len(shards[index]))
    return [results[index] for index in range(len(shards))]


def elo(score: ArrayLike) -> NDArray[np.float64]:
    """The difference in rating at which one expects a share `score` of the points."""
    share = np.asarray(score, np.float64)
    return 400 * np.log10(share / (1 - share))


def elo_interval(points: NDArray[np.floating]) -> Interval:
    """Elo with its 95% interval, from one side's points in each game: shape (pairs, 2).

    This is Wilson's interval for the score, with the pairs' own variance in place of the
    binomial's. One pair's worth of the largest possible variance is mixed in, so that a few pairs
    that agree give no false certainty. A clean sweep has no finite rating, so the score counts
    as a quarter of a point short of one, and the far end of the interval as less still.
    """
    pairs, least = len(points), 0.25 / points.size
    score = float(np.clip(points.mean(), least, 1 - least))
    ratio = (pairs * points.mean(axis=1).var() / (score * (1 - score)) + 1) / (pairs + 1)
    width = stdtrit(pairs, 0.975) ** 2 * ratio / pairs
    margin = np.sqrt(width * score * (1 - score) + width**2 / 4)
    ends = (score + width / 2 + np.array([-margin, margin])) / (1 + width)
    return Interval(float(elo(score)), *elo(ends).tolist())
