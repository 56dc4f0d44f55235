"""One game: its judged moves, each side's accuracy, and what its pieces were worth."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import chess
import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from chessworth.board.notation import from_boards, to_move
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.judging import (
    Floats,
    Judgement,
    after_move,
    best_lines,
    in_san,
    winning_chance,
)
from chessworth.evaluators.protocol import Evaluator
from chessworth.evaluators.rules import RuledEvaluator, ending
from chessworth.search.shipped.named import load_net
from chessworth.search.worth import piece_values
from chessworth.studies.coach.method.analysis import review_scores, start_clocks
from chessworth.studies.coach.method.moves import board_of, judged_moves

SMOOTHING = 2
"""A value's trend is its median over this many plies each way, which hides passing tactics."""


@dataclass(frozen=True)
class ReviewedMove:
    ply: int
    """From 1."""
    colour: str
    san: str
    loss: float
    """In points of the mover's winning chance, which runs from 0 to 100."""
    judgement: Judgement | None
    best: str
    """The engine's move, which may be the one played."""
    line: list[str]
    """`best`, and for a judged move the play after it."""
    refutation: list[str]
    """For a judged move, the best play after the move itself."""
    hung: str | None
    """What the move left hanging, such as "knight on e5"."""
    chance: float
    """White's winning chance after the move."""
    pawns: float | None
    """White's advantage after the move; None if there is a forced mate."""
    mate: int | None
    """Moves to that mate, negative if Black mates; 0 at checkmate."""
    clock: float | None
    """The mover's seconds left after the move."""
    ending: str | None = None
    """For the last move, how the rules end the game, such as "stalemate"."""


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
    """In pawns for its owner, by the package's net with captures settled. None once it is gone."""
    trend: list[float | None]
    """The running median of the values."""


@dataclass(frozen=True)
class Review:
    white: str
    black: str
    result: str
    termination: str | None
    date: str | None
    link: str | None
    engine: str
    removal_engine: str
    """The net that valued the pieces."""
    fen: str
    """The start position."""
    chance: float
    """White's winning chance there."""
    accuracy: dict[str, float | None]
    """By colour, from 0 to 100; None for a side that made no move."""
    moves: list[ReviewedMove]
    pieces: list[PieceHistory]


def game_accuracy(pawns: Floats, white_moves: NDArray[np.bool_]) -> dict[str, float | None]:
    """Each colour's accuracy from 0 to 100, or None if it made no move.

    `pawns` is White's evaluation of a game's n + 1 positions, and `white_moves` marks White's
    among its n moves.
    """
    chances = winning_chance(pawns)
    falls = np.diff(chances) * np.where(white_moves, -1, 1)
    accuracies = np.where(falls > 0, 103.1668 * np.exp(-0.043544 * falls) - 2.1669, 100)
    accuracies = accuracies.clip(0, 100)
    size = min(max(len(falls) // 10, 2), 8)
    spreads = sliding_window_view(chances, size).std(axis=1).clip(0.5, 12)
    weights = np.pad(spreads, (size - 2, 0), mode="edge")

    def of_side(own: NDArray[np.bool_]) -> float | None:
        if not own.any():
            return None
        harmonic = 1 / np.mean(1 / np.maximum(accuracies[own], 1))
        return float(harmonic + np.average(accuracies[own], weights=weights[own])) / 2

    return {"white": of_side(white_moves), "black": of_side(~white_moves)}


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


def piece_histories(boards: Sequence[chess.Board], net: Evaluator) -> list[PieceHistory]:
    """White's pieces and then Black's, from the queen down to the pawns."""
    by_square = piece_values(net, from_boards(boards)).settled

    def listed(values: Floats) -> list[float | None]:
        known = [None if np.isnan(value) else round(value, 2) for value in values.tolist()]
        return known + [None] * (len(boards) - len(values))

    found = {}
    for path in follow_pieces(boards):
        piece = boards[0].piece_map()[path[0]]
        values = by_square[np.arange(len(path)), path]
        found[not piece.color, -piece.piece_type, path[0]] = PieceHistory(
            chess.COLOR_NAMES[piece.color],
            chess.piece_name(piece.piece_type),
            chess.square_name(path[0]),
            [*map(chess.square_name, path), *[None] * (len(boards) - len(path))],
            listed(values),
            listed(_trend(values)),
        )
    return [found[key] for key in sorted(found)]


def _white_chance(row: dict[str, Any]) -> float:
    return row["chance"] if row["white_to_move"] else 100 - row["chance"]


def _reviewed_moves(
    moves: pl.DataFrame, boards: Sequence[chess.Board], engine: Evaluator
) -> list[ReviewedMove]:
    """`moves` are one game's `judged_moves`, and `boards` their positions."""
    rows, best = moves.to_dicts(), moves["best"].to_numpy()
    judged = moves["judgement"].is_not_null().to_numpy()[:-1]
    lines = best_lines(boards[:-1], (best[:-1] * judged).tolist(), engine)
    refutations = best_lines(boards[1:], (best[1:] * judged).tolist(), engine)
    reviewed = []
    for index, (row, after) in enumerate(itertools.pairwise(rows)):
        board, mate = boards[index], after["mate"]
        better = in_san(board, lines[index] or [to_move(row["best"])])
        reviewed.append(
            ReviewedMove(
                ply=after["ply"],
                colour=chess.COLOR_NAMES[board.turn],
                san=row["san"],
                loss=row["loss"],
                judgement=row["judgement"],
                best=better[0],
                line=better,
                refutation=in_san(boards[index + 1], refutations[index]),
                hung=row["hung_piece"] and f"{row['hung_piece']} on {row['hung_square']}",
                chance=_white_chance(after),
                pawns=after["pawns"] if mate is None else None,
                mate=mate and int(math.copysign(mate, after["pawns"])),
                clock=after["clock"],
                ending=None if after["move"] else ending(boards[-1]),
            )
        )
    return reviewed


def review_game(games: pl.DataFrame, positions: pl.DataFrame, engine: RuledEvaluator) -> Review:
    """Review the one game in `games`. A ChessworthError if the engine fails on a position."""
    scores = review_scores(games, positions, engine)
    if np.isnan(scores.pawns).any():
        raise ChessworthError(
            f"{engine.name} failed on some positions of this game. Try another engine."
        )
    moves = judged_moves(games, positions, scores)
    game = games.row(0, named=True)
    first = moves.row(0, named=True)
    boards = [board_of(first)]
    boards[0].halfmove_clock = start_clocks(games)[game["game"]]
    for code in moves["move"][:-1]:
        boards.append(after_move(boards[-1], to_move(code)))
    net = load_net()
    return Review(
        **{tag: game[tag] for tag in ("white", "black", "result", "termination", "date", "link")},
        engine=engine.name,
        removal_engine=net.name,
        fen=boards[0].fen(),
        chance=_white_chance(first),
        accuracy=game_accuracy(scores.pawns, moves["white_to_move"].to_numpy()[:-1]),
        moves=_reviewed_moves(moves, boards, engine.scaled(1 / 3)),
        pieces=piece_histories(boards, net),
    )
