"""New training positions from the move graph around labelled ones, with no new label.

Values here are pairs of chances for the side to move: of at least a draw, and of a win.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.attacks import attackers, load, occupancy, store, whites_turn
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.position import Positions
from chessworth.board.symmetry import mirror_keys
from chessworth.board.walks import random_below
from chessworth.compute.kernels import kernel
from chessworth.evaluators.exact import ExactEvaluator, wdl_score
from chessworth.evaluators.lookahead import best_children
from chessworth.evaluators.rules import scores_by_rule
from chessworth.studies.endgames.method.baselines import material_keys

Chances: TypeAlias = NDArray[np.float32]
"""Shape (n, 2)."""
Judge: TypeAlias = Callable[[Positions], Chances]

SHARE = 10
"""For so many labelled positions there is one won child, one best child and one line of play."""
CANDIDATES = 4
"""Of so many positions that random moves reach, one starts a line."""
WANDER_PLIES, LINE_PLIES = 8, 8
LAMBDA = 0.8
"""The weight of the rest of a line in a value, against that of the next position alone."""
_REDRAWS = 2
"""A random move onto an attacked square teaches little, so it is drawn again, up to so often."""


def chances_of(scores: NDArray[np.floating]) -> Chances:
    """For exact scores of 0, ½ or 1."""
    return np.column_stack([scores > 0, scores > 0.5]).astype(np.float32)


def for_the_opponent(chances: Chances) -> Chances:
    return 1 - chances[:, ::-1]


def going_on(positions: Positions) -> NDArray[np.bool_]:
    return np.isnan(scores_by_rule(positions))


@kernel
def wander(positions: Positions, plies: int, seed: int) -> Positions:
    """Each position after 1 to `plies` random moves, or fewer where the game ends."""
    reached, moves, state = positions.copy(), np.empty(MAX_MOVES, np.uint16), np.uint64(seed)
    for index in range(len(positions)):
        row = load(positions, index)
        state, further = random_below(state, plies)
        for _ in range(further + 1):
            count, after = generate(row, moves), row
            for _ in range(_REDRAWS + 1 if count else 0):
                state, choice = random_below(state, count)
                after, end = play(row, moves[choice]), int(np.int64(moves[choice])) >> 6 & 63
                if not attackers(after, whites_turn(after), end, occupancy(after)):
                    break
            row = after
        store(reached, index, row)
    return reached


def best_replies(judge: Judge, positions: Positions) -> tuple[Positions, Chances]:
    """The child that `judge` finds worst for its mover, and its value. The games must go on."""
    parents, _, children = rules.children(positions)
    by_rule = scores_by_rule(children)
    values, unknown = chances_of(by_rule), np.isnan(by_rule)
    values[unknown] = judge(children[unknown])
    best = best_children(parents, -values.sum(axis=1, keepdims=True, dtype=np.float64))
    return children[best], values[best]


def _lines(judge: Judge, starts: Positions) -> Iterator[tuple[Positions, Chances]]:
    """Play the judge's best moves, and value each position by what followed: TD(λ) returns."""
    plies = []
    for _ in range(LINE_PLIES):
        replies, values = best_replies(judge, starts)
        live = going_on(replies)
        plies.append((starts, values, live))
        starts = replies[live]
    later: Chances | None = None
    for positions, values, live in reversed(plies):
        if later is not None:
            values[live] += LAMBDA * (later - values[live])
        later = for_the_opponent(values)
        yield positions, later


def _draw(positions: Positions, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Rows that favour rare endings, which games teach least, and few moves, which cost least."""
    if not len(positions):
        return np.empty(0, np.intp)
    _, ending, sizes = np.unique(material_keys(positions), return_inverse=True, return_counts=True)
    weights = (sizes[ending] * rules.degree(positions)) ** -0.5
    return rng.choice(len(positions), count, p=weights / weights.sum())


def _wandered(positions: Positions, plies: int, rng: np.random.Generator) -> Positions:
    return wander(positions, plies, int(rng.integers(2**63)))


class Neighbours:
    """Finds them near `train`, but never a position of `held_out` or a mirror image of one.

    `tables` replaces the estimates by exact values, where it has them.
    """

    def __init__(
        self, train: Positions, held_out: Positions, tables: ExactEvaluator | None = None
    ) -> None:
        live = train[going_on(train)]
        self._starts = live[_draw(live, 4 * len(live), np.random.default_rng(0))]
        self._forbidden, self.tables = np.sort(mirror_keys(held_out)), tables

    def around(
        self, positions: Positions, scores: NDArray[np.floating], judge: Judge, seed: int
    ) -> tuple[Positions, Chances]:
        """Neighbours of labelled positions, with their values: about as many as were given."""
        rng, share = np.random.default_rng(seed), max(1, len(positions) // SHARE)
        live = going_on(positions)
        positions, scores = positions[live], scores[live]

        # Every child of a lost position is won.
        lost = positions[scores == 0]
        won = _wandered(lost[_draw(lost, share, rng)], 1, rng)
        # The best child has its parent's value. The judge says which child that is.
        rows = _draw(positions, share, rng)
        replies, _ = best_replies(judge, positions[rows])
        # Further off, the judge's own look-ahead teaches it where it is least sure.
        starts = rng.choice(self._starts, min(CANDIDATES * share, len(self._starts)))
        further = _wandered(starts, WANDER_PLIES, rng)
        further = further[going_on(further)]
        chances = judge(further)
        unsure = np.argsort(-(chances * (1 - chances)).sum(axis=1), kind="stable")[:share]

        parts = [
            (won, chances_of(np.ones(len(won)))),
            (replies, chances_of(1 - scores[rows])),
            *_lines(judge, further[unsure]),
        ]
        found, values = map(np.concatenate, zip(*parts, strict=True))
        allowed = ~self._is_forbidden(found)
        found, values = found[allowed], values[allowed]
        if self.tables:
            exact = wdl_score(self.tables.wdl(found))
            values = np.where(np.isnan(exact)[:, None], values, chances_of(exact))
        return found, values

    def _is_forbidden(self, positions: Positions) -> NDArray[np.bool_]:
        keys = mirror_keys(positions)
        return np.searchsorted(self._forbidden, keys) < np.searchsorted(
            self._forbidden, keys, "right"
        )
