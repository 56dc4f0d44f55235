"""Compare a player with their opponents on every topic, and choose the few worth a lesson.

If the two are alike, it is chance which side of each game was the player's. So the sides are
swapped at random, game by game, and a difference counts only if its t statistic exceeds what the
largest over all topics reaches in nearly all swaps: Westfall and Young's max-T permutation test.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from chessworth.evaluators.judging import INACCURACY, Floats
from chessworth.learning.intervals import Interval
from chessworth.studies.coach.method.topics import CLOCK, OVERALL, Topic

FALSE_ALARMS = 0.03
"""The chance of any finding at all, for a player who is like their opponents."""
SHUFFLES = 4000

MAX_LESSONS = 3
MAX_OVERLAP = 0.5
"""Two topics that each share more of their cost than this are one lesson."""
LEAST_EXCESS = 0.5
"""In points a game. A smaller weakness may be real, but is not worth a lesson."""


@dataclass(frozen=True)
class PeerGap:
    player: float
    peers: float
    difference: Interval
    """The player less the peers. The ends are NaN if either has fewer than two games."""


def _gaps(mine: Floats, residuals: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Differences and their standard errors, clustered by game, each of shape (draws, topics).

    `mine` has shape (draws, games), and is 1 where the player is given a game's first side.
    """

    def totals(values: Floats) -> tuple[Floats, Floats]:
        own = mine @ (values[0] - values[1]) + values[1].sum(axis=0)
        return own, values.sum(axis=(0, 1)) - own

    (own, other), (own_count, other_count) = totals(residuals), totals(counts)
    own_squares, other_squares = totals(residuals**2)
    products = (residuals[0] * residuals[1]).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (
            own_squares / own_count**2
            + other_squares / other_count**2
            - 2 * products / (own_count * other_count)
        )
        return own / own_count - other / other_count, np.sqrt(np.maximum(variance, 1e-18))


def compare_with_peers(sums: Floats, counts: Floats, seed: int = 0) -> list[PeerGap]:
    """Each topic's mean, `sums` over `counts`, for the player and the peers.

    Both have shape (2, games, topics), with the player first. Each side needs a count above 0.
    """
    means = sums.sum(axis=1) / counts.sum(axis=1)
    residuals = sums - counts * sums.sum(axis=(0, 1)) / counts.sum(axis=(0, 1))
    games = sums.shape[1]
    _, (errors,) = _gaps(np.ones((1, games)), residuals, counts)

    rng, largest = np.random.default_rng(seed), []
    for _ in range(SHUFFLES // 200):  # in blocks, to bound the memory
        gaps, spreads = _gaps(rng.integers(2, size=(200, games)).astype(float), residuals, counts)
        largest.append(np.nan_to_num(np.abs(gaps) / spreads, posinf=0).max(axis=1))
    critical = np.quantile(largest, 1 - FALSE_ALARMS, method="higher")

    # A few games allow too few swaps to show how wide an interval should be.
    freedom = (counts > 0).sum(axis=1).min(axis=0) - 1
    margins = errors * np.maximum(critical, stdtrit(freedom, 1 - FALSE_ALARMS / 2))
    return [
        PeerGap(own, other, Interval(own - other, own - other - margin, own - other + margin))
        for own, other, margin in zip(*means.tolist(), margins.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class MeasuredTopic:
    topic: Topic
    gap: PeerGap
    games: int
    """In which the player met the topic."""
    costs: Floats
    """What each row loses to the topic, over the number of games; 0 in the opponents' rows."""

    @property
    def worse(self) -> bool | None:
        """Than the peers; None if the difference is within noise."""
        return self.gap.difference.exceeds(0)

    @property
    def cost(self) -> float:
        """In points of winning chance a game."""
        return float(self.costs.sum())

    @property
    def excess(self) -> float:
        """The part of the cost that playing like the peers would save."""
        return self.cost * self.gap.difference.value / self.gap.player if self.gap.player else 0


def _column(moves: pl.DataFrame, expression: pl.Expr) -> Floats:
    return moves.select(expression.cast(pl.Float64).fill_null(0)).to_series().to_numpy()


def side_totals(moves: pl.DataFrame, topics: Sequence[Topic]) -> tuple[Floats, Floats]:
    """The sums and the counts that `compare_with_peers` takes."""
    numbers, games = np.unique(moves["game"].to_numpy(), return_inverse=True)
    cells = games + len(numbers) * ~moves["mine"].to_numpy()

    def total(topic: Topic, what: pl.Expr) -> Floats:
        values = _column(moves, pl.when(topic.rows).then(what))
        return np.bincount(cells, values, 2 * len(numbers)).astype(float).reshape(2, -1)

    sums = np.stack([total(topic, topic.value) for topic in topics], axis=2)
    return sums, np.stack([total(topic, topic.count) for topic in topics], axis=2)


def measure_topics(moves: pl.DataFrame, topics: Sequence[Topic]) -> list[MeasuredTopic]:
    """The topics that both sides met. `mine` marks the player's rows."""
    sums, counts = side_totals(moves, topics)
    met = np.flatnonzero((counts.sum(axis=1) > 0).all(axis=0)).tolist()
    gaps = compare_with_peers(sums[..., met], counts[..., met]) if met else []
    return [
        MeasuredTopic(
            topics[index],
            gap,
            int(np.count_nonzero(counts[0, :, index])),
            _column(moves, pl.when("mine").then(topics[index].cost)) / counts.shape[1],
        )
        for index, gap in zip(met, gaps, strict=True)
    ]


def _same_lesson(one: MeasuredTopic, other: MeasuredTopic) -> bool:
    shared = np.minimum(one.costs, other.costs).sum()
    both_clock = one.topic.group == other.topic.group == CLOCK
    return both_clock or shared > MAX_OVERLAP * max(one.cost, other.cost)


def choose_lessons(moves: pl.DataFrame, measured: Sequence[MeasuredTopic]) -> list[MeasuredTopic]:
    """The weaknesses that cost most beyond the peers; then the topics where most is lost."""
    specific = [one for one in measured if one.topic.name != OVERALL and one.cost > 0]
    average = moves.filter("mine")["loss"].fill_null(0).to_numpy().mean()

    def concentration(one: MeasuredTopic) -> float:
        # A topic that only holds many moves, such as the middlegame, is no lesson for that.
        is_mean_loss = one.topic.unit == "points a move"
        return one.cost * (1 - average / one.gap.player if is_mean_loss else 1)

    weak = [one for one in specific if one.worse and one.excess >= LEAST_EXCESS]
    within_noise = [
        one
        for one in specific
        if one.worse is None and one.topic.unit != "pawns" and concentration(one) > 0
    ]
    weak.sort(key=lambda one: one.excess, reverse=True)
    within_noise.sort(key=concentration, reverse=True)
    chosen: list[MeasuredTopic] = []
    for one in weak + within_noise:
        if not any(_same_lesson(one, other) for other in chosen):
            chosen.append(one)
    return chosen[:MAX_LESSONS]


def example_rows(moves: pl.DataFrame, topic: Topic, count: int) -> NDArray[np.intp]:
    """The player's rows that show a topic best, and one a game while games last.

    Of equals, the shortest mate comes first, and then the later game.
    """
    weight = topic.cost if topic.example is None else topic.example
    ranked = (
        moves.with_row_index("row")
        .select("row", "game", "mine", "mate", weight=weight)
        .filter("mine", pl.col("weight") >= INACCURACY)
        .sort("weight", "mate", "row", descending=[True, False, True], nulls_last=True)
        .sort(pl.int_range(pl.len()).over("game"), maintain_order=True)
    )
    return ranked["row"].head(count).to_numpy().astype(np.intp)
