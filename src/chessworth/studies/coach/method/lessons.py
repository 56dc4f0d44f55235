"""Measure every topic, and choose the few that are worth a player's time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.evaluators.judging import INACCURACY, Floats
from chessworth.studies.coach.method.peers import PeerGap, compare_with_peers
from chessworth.studies.coach.method.topics import CLOCK, OVERALL, Topic

MAX_LESSONS = 3
MAX_OVERLAP = 0.5
"""Two topics that each share more of their cost than this are one lesson."""
LEAST_EXCESS = 0.5
"""In points a game. A smaller weakness may be real, but is not worth a lesson."""


@dataclass(frozen=True)
class Measured:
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


def measure_topics(moves: pl.DataFrame, topics: Sequence[Topic]) -> list[Measured]:
    """The topics that both sides met. `mine` marks the player's rows."""
    sums, counts = side_totals(moves, topics)
    met = np.flatnonzero((counts.sum(axis=1) > 0).all(axis=0)).tolist()
    gaps = compare_with_peers(sums[..., met], counts[..., met]) if met else []
    return [
        Measured(
            topics[index],
            gap,
            int(np.count_nonzero(counts[0, :, index])),
            _column(moves, pl.when("mine").then(topics[index].cost)) / counts.shape[1],
        )
        for index, gap in zip(met, gaps, strict=True)
    ]


def _same_lesson(one: Measured, other: Measured) -> bool:
    shared = np.minimum(one.costs, other.costs).sum()
    both_clock = one.topic.group == other.topic.group == CLOCK
    return both_clock or shared > MAX_OVERLAP * max(one.cost, other.cost)


def choose_lessons(moves: pl.DataFrame, measured: Sequence[Measured]) -> list[Measured]:
    """The weaknesses that cost most beyond the peers; then the topics where most is lost."""
    specific = [one for one in measured if one.topic.name != OVERALL and one.cost > 0]
    average = moves.filter("mine")["loss"].fill_null(0).to_numpy().mean()

    def concentration(one: Measured) -> float:
        # A topic that only holds many moves, such as the middlegame, is no lesson for that.
        is_mean_loss = one.topic.unit == "points a move"
        return one.cost * (1 - average / one.gap.player if is_mean_loss else 1)

    weak = [one for one in specific if one.worse and one.excess >= LEAST_EXCESS]
    usual = [
        one
        for one in specific
        if one.worse is None and one.topic.unit != "pawns" and concentration(one) > 0
    ]
    weak.sort(key=lambda one: one.excess, reverse=True)
    usual.sort(key=concentration, reverse=True)
    chosen: list[Measured] = []
    for one in weak + usual:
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
