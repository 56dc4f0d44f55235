"""Evaluate whole games: a quick search of every position, then deeper ones where moves look bad.

A frame of positions has ingest's columns, with each game's rows together and in order. `move` is
the move played from a position, and 0 in a game's last one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import chess
import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.notation import from_boards, from_move, to_board, to_move
from chessworth.board.position import (
    PAWNS,
    Positions,
    as_keys,
    from_frame,
    piece_count,
    white_to_move,
)
from chessworth.evaluators.judging import (
    MISTAKE,
    Floats,
    after_move,
    is_forced_mate,
    loss,
    severity,
)
from chessworth.evaluators.protocol import Evaluation, Evaluator
from chessworth.evaluators.rules import (
    FIFTY_MOVES,
    LATE_CLOCK,
    RuledEvaluator,
    ending,
    final_scores,
    with_rules,
)

COACH_NODES, REVIEW_NODES = 20_000, 30_000
START_PAWNS = 0.15
"""What the standard start position counts as, as on Lichess."""
SHORT_MATE = 3
"""A mate in so many moves or fewer is believed only if brute force proves it."""
UNPROVEN_MATE_PAWNS = 10.0
CANDIDATES = 3
"""Where every move is tried, how many of the best get the deep search."""

_START = from_boards([chess.Board()])


class Scores(NamedTuple):
    """For each position, from White's side; NaN and 0 where unknown."""

    pawns: Floats
    """Infinite for a forced mate."""
    mate: Floats
    """The number of moves to that mate."""
    best: NDArray[np.uint16]


@dataclass(frozen=True)
class DeeperSearch:
    """For the positions before and after each move that seems to lose from `low` to `high`."""

    engine: RuledEvaluator
    low: float
    high: float = np.inf


def _as_scores(positions: Positions, found: Evaluation) -> Scores:
    pawns, mate = found.pawns.copy(), np.abs(found.moves_to_mate)
    for row in np.flatnonzero((mate > 0) & (mate <= SHORT_MATE)).tolist():
        mover_mates = white_to_move(positions[row : row + 1])[0] == (pawns[row] > 0)
        if not is_forced_mate(positions, row, 2 * int(mate[row]) - int(mover_mates)):
            pawns[row], mate[row] = np.copysign(UNPROVEN_MATE_PAWNS, pawns[row]), np.nan
    pawns = np.where(np.isnan(mate), pawns, np.copysign(np.inf, pawns))
    return Scores(pawns, mate, found.best_move)


def search_scores(
    evaluator: Evaluator, positions: Positions, histories: Mapping[int, chess.Board] | None = None
) -> Scores:
    return _as_scores(positions, with_rules(evaluator).evaluate(positions, histories))


def start_clocks(games: pl.DataFrame) -> dict[int, int]:
    """By game, the halfmove clock of its first position."""
    return dict(games.select("game", "start_clock").iter_rows())


def _histories(frame: pl.DataFrame, clocks: Mapping[int, int]) -> dict[int, chess.Board]:
    """By row, the boards of each run of reversible moves that repeats or nears the fifty moves.

    Where the players went on past a draw that either could have claimed, the run up to there has
    none: a claim that was never made is no move to judge.
    """
    positions = from_frame(frame)
    keys, played = as_keys(positions).tolist(), frame["move"].to_list()
    numbers, is_first = frame["game"].to_list(), (frame["ply"] == 0).to_numpy()
    pawn_moved = np.diff(positions[:, PAWNS], prepend=np.uint64(0)) != 0
    captured = np.diff(piece_count(positions), prepend=0) != 0
    starts = np.flatnonzero(is_first | pawn_moved | captured).tolist()

    histories: dict[int, chess.Board] = {}
    for start, stop in zip(starts, [*starts[1:], frame.height], strict=True):
        clock = clocks.get(numbers[start], 0) if is_first[start] else 0
        repeats = len(set(keys[start:stop])) < stop - start
        if not repeats and clock + stop - start <= LATE_CLOCK:
            continue
        board = to_board(positions[start])
        board.halfmove_clock = clock
        run: dict[int, chess.Board] = {}
        seen: Counter[bytes] = Counter()
        for row in range(start, stop):
            run[row] = board
            seen[keys[row]] += 1
            if not played[row]:
                break
            if seen[keys[row]] >= 3 or board.halfmove_clock >= FIFTY_MOVES:
                run.clear()
            board = after_move(board, to_move(played[row]))
        histories |= run
    return histories


def _with_standard_start(frame: pl.DataFrame, scores: Scores) -> Scores:
    is_first = (frame["ply"] == 0).to_numpy()
    scores.pawns[is_first & (from_frame(frame) == _START).all(axis=1)] = START_PAWNS
    return scores


def recorded_scores(frame: pl.DataFrame) -> Scores:
    """What the PGN's [%eval] comments say, and the rules where a game is over. No best moves."""
    pawns, mate = (frame[name].cast(pl.Float64).to_numpy() for name in ("eval", "mate"))
    pawns = np.where(np.isnan(mate), pawns.round(4), np.copysign(np.inf, mate))
    scores = Scores(pawns, np.abs(mate), np.zeros(frame.height, np.uint16))

    positions = from_frame(frame)
    results = final_scores(positions)
    for row, board in _histories(frame, {}).items():
        if np.isnan(results[row]) and ending(board):
            results[row] = 0.5
    over = ~np.isnan(results)
    by_rule = _as_scores(positions[over], Evaluation.of_results(results[over]))
    scores.pawns[over], scores.mate[over] = by_rule.pawns, by_rule.mate
    return _with_standard_start(frame, scores)


def _is_collapse(before: Floats, after: Floats) -> NDArray[np.bool_]:
    """A fall in the mover's evaluation that must not pass unexplained."""
    return (loss(before, after) >= MISTAKE) | (severity(before, after) == 3)


class _Analysis:
    """The searches so far of some games' positions."""

    def __init__(self, games: pl.DataFrame, frame: pl.DataFrame, first: RuledEvaluator) -> None:
        self._positions = from_frame(frame)
        self._played = frame["move"].to_numpy()
        self._signs = np.where(white_to_move(self._positions), 1, -1)
        self._histories = _histories(frame, start_clocks(games))
        self._searched = search_scores(first, self._positions, self._histories)
        self._level = np.zeros(frame.height, np.int64)
        self._every_move_tried = np.zeros(frame.height, np.bool_)
        # A game may go on with too little material to mate. Any move is then the best.
        dead = final_scores(self._positions) == 0.5
        self._searched.best[dead] = self._played[dead]

    def scores(self) -> Scores:
        """The searches, corrected from the end of each game by what the next position shows.

        A position is worth at least what the move played leads to, so a move that gains much
        becomes the best. Where the best move was played, the next search looks a ply further, and
        its value counts. That does not hold for a collapse or a mate against the mover, which
        say nothing of the other moves.
        """
        pawns = self._searched.pawns.copy()
        mate = self._searched.mate.copy()
        best = self._searched.best.copy()
        for row in np.flatnonzero(self._played)[::-1].tolist():
            before, after = self._signs[row] * pawns[row], self._signs[row] * pawns[row + 1]
            if self._takes_next_value(row, before, after):
                pawns[row], mate[row] = pawns[row + 1], mate[row + 1] + 1
                best[row] = self._played[row]
        return Scores(pawns, mate, best)

    def _takes_next_value(self, row: int, before: Floats, after: Floats) -> bool:
        # Most moves change the evaluation too little to be worth a call of `loss`.
        if after > before + 0.5 and loss(after, before) >= MISTAKE:
            return True
        is_best = self._played[row] == self._searched.best[row]
        looks_further = self._level[row + 1] >= self._level[row]
        if not (is_best and looks_further and np.isfinite(before) and after > -np.inf):
            return False
        return not (after < before - 0.5 and _is_collapse(before, after))

    def _around_moves(self, pawns: Floats) -> tuple[Floats, Floats]:
        """The mover's evaluation before and after each move."""
        after = np.where(self._played != 0, np.roll(pawns, -1), np.nan)
        return self._signs * pawns, self._signs * after

    def deepen(self, level: int, search: DeeperSearch) -> bool:
        """Search the suspect moves that have not had this search. False if there are none."""
        before, after = self._around_moves(self.scores().pawns)
        lost = loss(before, after)
        # No move can gain, so a gain shows that one of the two searches missed something.
        gained = loss(*reversed(self._around_moves(self._searched.pawns)))
        doubted = (lost >= search.low) | (severity(before, after) == 3) | (gained >= search.low)
        suspects = doubted & (lost < search.high)
        wanted = (suspects | np.roll(suspects, 1)) & (self._level < level)
        rows = np.flatnonzero(wanted & ~self._every_move_tried)
        histories = {
            index: self._histories[row]
            for index, row in enumerate(rows.tolist())
            if row in self._histories
        }
        deeper = search_scores(search.engine, self._positions[rows], histories)
        known = ~np.isnan(deeper.pawns) & (deeper.best != 0)
        self._searched.pawns[rows[known]] = deeper.pawns[known]
        self._searched.mate[rows[known]] = deeper.mate[known]
        self._searched.best[rows[known]] = deeper.best[known]
        self._level[rows] = level
        return len(rows) > 0

    def explain_collapses(self, quick: RuledEvaluator, deep: RuledEvaluator) -> bool:
        """Where the engine's own move collapses, try every other. False if there is none."""
        scores = self.scores()
        before, after = self._around_moves(scores.pawns)
        collapses = (self._played == scores.best) & _is_collapse(before, after)
        rows = np.flatnonzero(collapses & ~self._every_move_tried).tolist()
        for row in rows:
            board = self._histories.get(row) or to_board(self._positions[row])
            played = to_move(self._played[row])
            others = [move for move in board.legal_moves if move != played]
            values = self._move_values(board, others, quick)
            others.sort(key=values.__getitem__, reverse=True)
            deeper = {played: _move_value(after[row], scores.mate[row + 1])}
            for start in range(0, len(others), CANDIDATES):
                deeper |= self._move_values(board, others[start : start + CANDIDATES], deep)
                if max(deeper.values())[0] > -np.inf:
                    break  # it is a mate only once no move escapes
            best = max(deeper, key=deeper.__getitem__)
            pawns, delay = deeper[best]
            self._searched.pawns[row] = self._signs[row] * pawns
            self._searched.mate[row] = abs(delay) + (pawns > 0) if np.isinf(pawns) else np.nan
            self._searched.best[row] = from_move(best)
        self._every_move_tried[rows] = True
        return len(rows) > 0

    @staticmethod
    def _move_values(
        board: chess.Board, moves: Sequence[chess.Move], engine: RuledEvaluator
    ) -> dict[chess.Move, tuple[float, float]]:
        boards = [after_move(board, move) for move in moves]
        found = _as_scores(from_boards(boards), engine.evaluate_boards(boards))
        pawns = found.pawns if board.turn else -found.pawns
        return dict(zip(moves, map(_move_value, pawns, found.mate), strict=True))


def _move_value(pawns: float, mate: float) -> tuple[float, float]:
    """Orders moves by the mover's pawns, then by the quickest mate or the slowest defeat."""
    if np.isnan(pawns):
        return -np.inf, -np.inf
    return pawns, 0 if np.isnan(mate) else -np.sign(pawns) * mate


def analyse(
    games: pl.DataFrame,
    frame: pl.DataFrame,
    first: RuledEvaluator,
    searches: Sequence[DeeperSearch],
) -> Scores:
    """Search every position with `first`, and go deeper until no move is left in doubt."""
    analysis = _Analysis(games, frame, first)
    while True:
        for level, search in enumerate(searches, 1):
            while analysis.deepen(level, search):
                pass
        if not analysis.explain_collapses(first, searches[0].engine):
            return _with_standard_start(frame, analysis.scores())


def coach_scores(games: pl.DataFrame, frame: pl.DataFrame, engine: RuledEvaluator) -> Scores:
    """A quick search of all, a second of suspects, and a third on the edge of a blunder."""
    searches = [DeeperSearch(engine, low=6), DeeperSearch(engine.scaled(3), low=14, high=16.5)]
    return analyse(games, frame, engine.scaled(0.1), searches)


def review_scores(games: pl.DataFrame, frame: pl.DataFrame, engine: RuledEvaluator) -> Scores:
    return analyse(games, frame, engine, [DeeperSearch(engine.scaled(3), low=5)])
