"""Each piece's value through a game: what its side's evaluation falls by when it is removed."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import chess
import numpy as np

from chessworth.board import rules
from chessworth.board.notation import from_boards
from chessworth.board.position import STATE
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.coach.method.analysis import search_scores
from chessworth.studies.coach.method.judgement import Floats

SMOOTHING = 2
"""A value's trend is its median over this many plies each way, which hides passing tactics."""


@dataclass(frozen=True)
class PieceHistory:
    """One piece, with an entry for each position of the game, the first included."""

    colour: str
    piece: str
    """As it began: a promoted pawn is still called a pawn."""
    start: str
    squares: list[str | None]
    """None once it is taken."""
    values: list[float | None]
    """In pawns for its owner. None if it is gone, if it shields a king from a capture, or if
    there is a forced mate with or without it."""
    trend: list[float | None]
    """The running median of the values."""


def follow_pieces(boards: Sequence[chess.Board]) -> list[list[int]]:
    """For each piece but the kings, its square on each of a game's boards up to its capture."""
    live = {at: [at] for at in chess.SquareSet(boards[0].occupied & ~boards[0].kings)}
    paths = list(live.values())
    for before, after in itertools.pairwise(boards):
        own, now = (board.occupied_co[before.turn] & ~board.kings for board in (before, after))
        enemy = not before.turn
        if taken := before.occupied_co[enemy] & ~after.occupied_co[enemy]:
            del live[chess.lsb(taken)]
        if left := own & ~now:  # with the king left out, even castling moves one piece
            live[chess.lsb(now & ~own)] = live.pop(chess.lsb(left))
        for at, path in live.items():
            path.append(at)
    return paths


def _trend(values: Floats) -> Floats:
    trend = np.full(len(values), np.nan)
    for ply in range(len(values)):
        near = values[max(ply - SMOOTHING, 0) : ply + SMOOTHING + 1]
        if np.isfinite(near).sum() > min(SMOOTHING, len(near) - 1) / 2:
            trend[ply] = np.nanmedian(near)
    return trend


def piece_histories(boards: Sequence[chess.Board], evaluator: Evaluator) -> list[PieceHistory]:
    """White's pieces and then Black's, from the queen down to the pawns."""
    paths, positions = follow_pieces(boards), from_boards(boards)
    plies = np.array([ply for path in paths for ply in range(len(path))], np.intp)
    without = positions[plies]
    without[:, :STATE] &= ~np.array([1 << at for path in paths for at in path], np.uint64)[:, None]
    without = rules.cleaned(without)
    legal = rules.playable(without)

    whole, lacking = search_scores(evaluator, positions).pawns, np.full(len(plies), np.nan)
    lacking[legal] = search_scores(evaluator, without[legal]).pawns
    whole[np.isinf(whole)], lacking[np.isinf(lacking)] = np.nan, np.nan
    falls = np.split(whole[plies] - lacking, np.cumsum([len(path) for path in paths])[:-1])

    def listed(values: Floats) -> list[float | None]:
        known = [None if np.isnan(value) else round(value, 2) for value in values.tolist()]
        return known + [None] * (len(boards) - len(values))

    found = {}
    for path, fall in zip(paths, falls, strict=False):
        piece = boards[0].piece_map()[path[0]]
        values = fall if piece.color else -fall
        found[not piece.color, -piece.piece_type, path[0]] = PieceHistory(
            chess.COLOR_NAMES[piece.color],
            chess.piece_name(piece.piece_type),
            chess.square_name(path[0]),
            [*map(chess.square_name, path), *[None] * (len(boards) - len(path))],
            listed(values),
            listed(_trend(values)),
        )
    return [found[key] for key in sorted(found)]
