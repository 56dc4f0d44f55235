"""Degrees and walk scores in people's endgames and in those of random play, and why they differ."""

from dataclasses import dataclass

import chess
import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.attacks import load, occupancy, store
from chessworth.board.bits import mix, popcount
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.notation import from_fens
from chessworth.board.position import PAWNS, Positions, from_frame, piece_count, to_frame
from chessworth.board.walks import is_dead, random_below
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import kernel
from chessworth.learning.intervals import Interval

KEEP_ONE_IN = 10
"""Neighbouring positions are alike, and each one kept needs walks of its own."""
_ROOM = 100
"""Positions kept of a game, at most. The fifty-move rule ends random endgames long before."""


@kernel
def _play(start: Positions, games: int, seed: int) -> tuple[NDArray[np.int64], Positions]:
    numbers, kept = np.empty(_ROOM * games, np.int64), np.empty((_ROOM * games, 8), np.uint64)
    moves, total = np.empty(MAX_MOVES, np.uint16), 0
    for game in range(games):
        row, state, clock = load(start, 0), mix(mix(np.uint64(seed)) + np.uint64(game)), 0
        limit = total + _ROOM
        while total < limit:
            pieces = popcount(occupancy(row))
            state, lot = random_below(state, KEEP_ONE_IN)
            if 3 <= pieces <= 5 and lot == 0:
                numbers[total] = game
                store(kept, total, row)
                total += 1
            count = generate(row, moves)
            if count == 0 or clock == 100 or is_dead(row):
                break
            state, choice = random_below(state, count)
            after = play(row, moves[choice])
            quiet = after[PAWNS] == row[PAWNS] and popcount(occupancy(after)) == pieces
            row, clock = after, clock + 1 if quiet else 0
    return numbers[:total], kept[:total]


def random_endgames(games: int, seed: int) -> pl.DataFrame:
    """A sample of the positions of 3 to 5 pieces, with each one's game as `group`.

    A game ends in mate, stalemate, a dead position or by the fifty-move rule.
    """
    numbers, positions = _play(from_fens([chess.STARTING_FEN]), games, seed)
    return to_frame(positions).with_columns(group=pl.Series(numbers, dtype=pl.UInt32))


PEOPLE, RANDOM = "people", "random play"
MEASURES = {"degree": 1.0, "walk_plain": 0.05, "walk_adjudicated": 0.05}
"""Columns of a classified frame, and the widths of their bins."""
RESAMPLES = 1000
_CELLS = 6 * 4
"""A cell for each number of pieces, up to 5, and of pawns, up to 3."""


@dataclass(frozen=True)
class PawnTest:
    """Gaps are random play's mean degree minus people's."""

    people_pawns: Interval
    random_pawns: Interval
    """Pawns as a share of the pieces other than kings."""
    gap: Interval
    gap_at_equal_pieces: Interval
    gap_at_equal_pawns: Interval
    """Between positions with equal numbers of pieces and of pawns."""
    explained: Interval
    """The share of the gap at equal pieces that is gone at equal pawns."""


@dataclass(frozen=True)
class Distributions:
    quartiles: pl.DataFrame
    """measure, source, positions, unfinished (the share with no finished walk), mean, q1 to q3."""
    histograms: pl.DataFrame
    """measure, source, value (a bin's middle), share."""
    pawns: PawnTest


def _cells_by_game(frame: pl.DataFrame) -> NDArray[np.float64]:
    """Shape (games, 2, 6, 4): positions and their summed degree, by pieces and by pawns."""
    positions = from_frame(frame)
    games = np.unique(frame["group"].to_numpy(), return_inverse=True)[1]
    cells = _CELLS * games + 4 * piece_count(positions) + np.bitwise_count(positions[:, PAWNS])
    size = _CELLS * (games.max() + 1)
    sums = (np.bincount(cells, weights, size) for weights in (None, frame["degree"].to_numpy()))
    return np.stack([total.reshape(-1, 6, 4) for total in sums], axis=1).astype(np.float64)


def _matched_gap(people: NDArray[np.float64], random: NDArray[np.float64]) -> float:
    """The gap within cells, weighted as a regression with a term for each cell would weigh it."""
    (m, people_sum), (n, random_sum) = people.reshape(2, -1), random.reshape(2, -1)
    both = np.maximum(m + n, 1)
    return ((m * random_sum - n * people_sum) / both).sum() / (m * n / both).sum()


def _statistics(people: NDArray[np.float64], random: NDArray[np.float64]) -> list[float]:
    pieces, pawns = np.mgrid[:6, :4]
    shares = [(n * pawns).sum() / (n * (pieces - 2)).sum() for n in (people[0], random[0])]
    gaps = [_matched_gap(people.sum(axes), random.sum(axes)) for axes in ((1, 2), (2,), ())]
    return [*shares, *gaps, 1 - gaps[2] / gaps[1]]


def pawn_test(people: pl.DataFrame, random: pl.DataFrame, seed: int = 0) -> PawnTest:
    """Test whether pawns account for the gap in degree. Intervals are from resampling games."""
    sources, rng = (_cells_by_game(people), _cells_by_game(random)), np.random.default_rng(seed)

    def resampled(games: NDArray[np.float64]) -> NDArray[np.float64]:
        times = np.bincount(rng.integers(len(games), size=len(games)), minlength=len(games))
        return np.tensordot(times, games, 1)

    with np.errstate(divide="ignore", invalid="ignore"):
        found = _statistics(*(games.sum(axis=0) for games in sources))
        draws = [_statistics(*map(resampled, sources)) for _ in range(RESAMPLES)]
        ends = np.quantile(draws, [0.025, 0.975], axis=0)
    return PawnTest(*(Interval(*row) for row in np.column_stack([found, *ends]).tolist()))


def distributions(people: pl.DataFrame, random: pl.DataFrame, seed: int = 0) -> Distributions:
    """Compare two classified frames, each with a `group` column."""
    if random.is_empty():
        raise ChessworthError("No random game reached an endgame. Raise endgames.random_games.")
    value = pl.col("value")
    long = pl.concat(
        frame.select(
            measure=pl.lit(measure), source=pl.lit(source), value=pl.col(measure).cast(pl.Float64)
        )
        for measure in MEASURES
        for source, frame in ((PEOPLE, people), (RANDOM, random))
    )
    quartiles = long.group_by("measure", "source", maintain_order=True).agg(
        positions=pl.len(),
        unfinished=value.is_null().mean(),
        mean=value.mean(),
        **{f"q{n}": value.quantile(n / 4) for n in (1, 2, 3)},
    )
    width = pl.col("measure").replace_strict(MEASURES)
    histograms = (
        long.drop_nulls()
        .group_by("measure", "source", ((value / width).round() * width).round(2))
        .agg(share=pl.len())
        .with_columns(pl.col("share") / pl.col("share").sum().over("measure", "source"))
        .sort("measure", "source", "value")
    )
    return Distributions(quartiles, histograms, pawn_test(people, random, seed))
