"""Run pairs of games on the executor, and rate them. Nothing here knows the rules of a game.

A pair is one start played twice, with the colours exchanged. Its two results go together, so the
pair is the unit of evidence.
"""

import math
import time
from collections.abc import Callable, Generator
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from chessworth.compute.errors import ChessworthError
from chessworth.compute.executors import run_shards
from chessworth.compute.progress import note, progress
from chessworth.learning.intervals import Interval

Played = TypeVar("Played")

SPRT_BOUND = math.log(0.95 / 0.05)
"""Wald's bound on the log-likelihood ratio, for errors of 5% each way."""
_PAIR_SCORES = np.linspace(0, 1, 5)
_SHOW_EVERY = 5.0


def played_pairs(
    task: Callable[[range], Played], pairs: int, description: str, shard: int = 8
) -> Generator[Played, None, None]:
    """The results of `task` for each run of `shard` pair numbers, in order, with progress shown.

    `task` must be importable on a worker, and take its randomness from the pairs' numbers. Then
    the results are the same on any number of cores or machines.
    """
    shards = [range(start, min(start + shard, pairs)) for start in range(0, pairs, shard)]
    finished, following = {}, 0
    with progress(description, 2 * pairs) as advance:
        for index, result in run_shards(task, shards):
            finished[index] = result
            advance(2 * len(shards[index]))
            while following in finished:
                yield finished.pop(following)
                following += 1


def play_pairs(
    task: Callable[[range], Played], pairs: int, description: str, shard: int = 8
) -> list[Played]:
    """All that `played_pairs` gives."""
    return list(played_pairs(task, pairs, description, shard))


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


def pentanomial(points: NDArray[np.floating]) -> NDArray[np.int64]:
    """How many pairs gave a side 0, 0.5, 1, 1.5 and 2 points, from points of shape (pairs, 2)."""
    return np.bincount((2 * points.sum(axis=1)).astype(np.int64), minlength=5)


def _log_likelihood(counts: NDArray[np.int64], rating: float) -> NDArray[np.float64]:
    """Of the likeliest distribution of pairs that has this Elo, less that of the counts' own.

    That distribution divides each observed share by 1 + t * (the pair's score - the expected
    score). The likelihood is least at the right t, and convex, so bisection finds it.
    """
    expected = 1 / (1 + 10 ** (-rating / 400))
    excess = _PAIR_SCORES - expected
    low = np.full((*counts.shape[:-1], 1), -1 / (1 - expected))
    high = np.full_like(low, 1 / expected)
    for _ in range(30):
        middle = (low + high) / 2
        rising = (counts * excess / (1 + middle * excess)).sum(axis=-1, keepdims=True) > 0
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    return np.asarray(-(counts * np.log1p(middle * excess)).sum(axis=-1))


def log_likelihood_ratio(
    counts: NDArray[np.int64], elo0: float, elo1: float
) -> NDArray[np.float64]:
    """The evidence for `elo1` against `elo0`, from pentanomial counts of shape (..., 5)."""
    return _log_likelihood(counts, elo1) - _log_likelihood(counts, elo0)


class Sprt:
    """A generalised sequential probability ratio test, on pairs of games, in logistic Elo.

    H0 is that the first player is `elo0` stronger, and H1 that it is `elo1` stronger. Where one of
    them is true, the test accepts the other 5% of the time.
    """

    def __init__(self, elo0: float, elo1: float) -> None:
        if not -1000 <= elo0 < elo1 <= 1000:
            raise ChessworthError(
                f"An SPRT needs two ratings within ±1000, the lower first, such as 0,5. "
                f"It was given {elo0:g},{elo1:g}."
            )
        self.elo0, self.elo1 = elo0, elo1
        self.counts = np.zeros(5, np.int64)
        self.llr = 0.0
        self._shown = time.monotonic()

    @property
    def decision(self) -> Literal["H0", "H1"] | None:
        if abs(self.llr) < SPRT_BOUND:
            return None
        return "H1" if self.llr > 0 else "H0"

    def follow(self, points: NDArray[np.floating]) -> int | None:
        """Take more pairs, one by one. Once one of them decides, return how many it took in all."""
        outcomes = (2 * points.sum(axis=1)).astype(np.int64)
        counts = self.counts + np.eye(5, dtype=np.int64)[outcomes].cumsum(axis=0)
        ratios = log_likelihood_ratio(counts, self.elo0, self.elo1)
        deciding = np.flatnonzero(np.abs(ratios) >= SPRT_BOUND)
        last = deciding[0] if len(deciding) else -1
        self.counts, self.llr = counts[last], float(ratios[last])
        pairs = int(self.counts.sum())
        if time.monotonic() - self._shown >= _SHOW_EVERY:
            self._shown = time.monotonic()
            note(f"{2 * pairs:,} games: LLR {self.llr:+.2f}, which decides at ±{SPRT_BOUND:.2f}")
        return pairs if self.decision else None
