"""Evaluate whole games: a quick search of every position, then deeper ones of the suspects.

A frame of positions has ingest's columns, with each game's rows together and in order. `move` is
the move played from a position, and 0 in a game's last one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import chess
import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_boards, to_move
from chessworth.board.position import Positions, from_frame, white_to_move
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.coach.method.judgement import START_PAWNS, Floats, loss, severity

LINE_PLIES = 5
_START = from_boards([chess.Board()])


class Scores(NamedTuple):
    """For each position, from White's side; NaN and 0 where unknown."""

    pawns: Floats
    """Infinite for a forced mate."""
    mate: Floats
    """The number of moves to that mate."""
    best: NDArray[np.uint16]


@dataclass(frozen=True)
class Look:
    """A deeper search before and after each move that seems to lose from `low` to `high`."""

    evaluator: Evaluator
    low: float
    high: float = np.inf


def _with_endings(positions: Positions, scores: Scores) -> Scores:
    over = rules.degree(positions) == 0
    mated = over & rules.in_check(positions)
    scores.pawns[over] = 0
    scores.pawns[mated] = np.where(white_to_move(positions[mated]), -np.inf, np.inf)
    scores.mate[mated] = 0
    return scores


def _scores(pawns: Floats, mate: Floats, best: NDArray[np.uint16]) -> Scores:
    return Scores(np.where(np.isnan(mate), pawns, np.copysign(np.inf, mate)), np.abs(mate), best)


def search_scores(evaluator: Evaluator, positions: Positions) -> Scores:
    found = evaluator.evaluate(positions)
    mate = np.full(len(positions), np.nan) if found.mate is None else found.mate
    return _with_endings(positions, _scores(found.pawns, mate, found.best_move))


def _usual_start(positions: Positions, scores: Scores) -> Scores:
    scores.pawns[(positions == _START).all(axis=1)] = START_PAWNS
    return scores


def recorded_scores(frame: pl.DataFrame) -> Scores:
    """What the PGN's [%eval] comments say. They name no best move."""
    positions = from_frame(frame)
    pawns, mate = (frame[name].cast(pl.Float64).to_numpy() for name in ("eval", "mate"))
    scores = _scores(pawns.round(4), mate, np.zeros(frame.height, np.uint16))
    return _usual_start(positions, _with_endings(positions, scores))


def _backed_up(
    scores: Scores, played: NDArray[np.uint16], signs: NDArray[np.int64], depth: NDArray[np.int64]
) -> Scores:
    """Where the best move was played, the next position's search looks a ply further: use it."""
    pawns, mate = scores.pawns.copy(), scores.mate.copy()
    for row in np.flatnonzero((played != 0) & (played == scores.best))[::-1]:
        if depth[row + 1] >= depth[row] and not np.isnan(pawns[row + 1]):
            pawns[row] = pawns[row + 1]
            mate[row] = mate[row + 1] + (signs[row] * pawns[row] > 0)
    return Scores(pawns, mate, scores.best)


def analyse(frame: pl.DataFrame, first: Evaluator, looks: Sequence[Look]) -> Scores:
    """Search every position with `first`, then take each look until it finds no new suspect."""
    positions, played = from_frame(frame), frame["move"].to_numpy()
    signs = np.where(white_to_move(positions), 1, -1)
    scores, depth = search_scores(first, positions), np.zeros(frame.height, np.int64)
    for level, look in enumerate(looks, 1):
        while True:
            pawns = _backed_up(scores, played, signs, depth).pawns
            before, after = signs * pawns, signs * np.roll(pawns, -1)
            lost = loss(before, after)
            # No move can gain, so a gain shows that one of the two searches missed something.
            gained = loss(signs * np.roll(scores.pawns, -1), signs * scores.pawns)
            doubted = (lost >= look.low) | (severity(before, after) == 3) | (gained >= look.low)
            suspects = (played != 0) & doubted & (lost < look.high)
            rows = np.flatnonzero((suspects | np.roll(suspects, 1)) & (depth < level))
            if not len(rows):
                break
            deeper = search_scores(look.evaluator, positions[rows])
            known = ~np.isnan(deeper.pawns)
            for field in Scores._fields:
                getattr(scores, field)[rows[known]] = getattr(deeper, field)[known]
            depth[rows] = level
    return _usual_start(positions, _backed_up(scores, played, signs, depth))


def best_lines(
    boards: Sequence[chess.Board], firsts: Sequence[int], evaluator: Evaluator
) -> list[list[chess.Move]]:
    """From each board, its move code in `firsts` (0 for no line) and the best play after it."""
    ends = [board.copy(stack=False) for board in boards]
    going = dict(enumerate(firsts))
    for ply in range(1, LINE_PLIES + 1):
        going = {index: code for index, code in going.items() if code}
        for index, code in going.items():
            ends[index].push(to_move(code))
        if going and ply < LINE_PLIES:
            replies = evaluator.evaluate(from_boards(ends[index] for index in going)).best_move
            going = dict(zip(going, replies.tolist(), strict=True))
    return [end.move_stack for end in ends]


def in_san(board: chess.Board, line: Sequence[chess.Move]) -> list[str]:
    scratch = board.copy(stack=False)
    return [scratch.san_and_push(move) for move in line]
