"""One game: its judged moves, each side's accuracy, and what its pieces were worth."""

import math
from dataclasses import dataclass
from typing import Any

import chess
import polars as pl

from chessworth.board.notation import to_move
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.coach.method.analysis import best_lines, in_san
from chessworth.studies.coach.method.judgement import Judgement, game_accuracy
from chessworth.studies.coach.method.moves import board_of
from chessworth.studies.coach.method.pieces import PieceHistory, piece_histories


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
    """What valued the pieces."""
    fen: str
    """The start position."""
    chance: float
    """White's winning chance there."""
    accuracy: dict[str, float | None]
    """By colour, from 0 to 100; None for a side that made no move."""
    moves: list[ReviewedMove]
    pieces: list[PieceHistory]


def _white_chance(row: dict[str, Any]) -> float:
    return row["chance"] if row["white_to_move"] else 100 - row["chance"]


def _reviewed(
    row: dict[str, Any], after: dict[str, Any], line: list[chess.Move], answer: list[chess.Move]
) -> ReviewedMove:
    board, mate = board_of(row), after["mate"]
    better = in_san(board, line or [to_move(row["best"])])
    return ReviewedMove(
        ply=after["ply"],
        colour=chess.COLOR_NAMES[board.turn],
        san=row["san"],
        loss=row["loss"],
        judgement=row["judgement"],
        best=better[0],
        line=better,
        refutation=in_san(board_of(after), answer),
        hung=row["hung_piece"] and f"{row['hung_piece']} on {row['hung_square']}",
        chance=_white_chance(after),
        pawns=after["pawns"] if mate is None else None,
        mate=mate and int(math.copysign(mate, after["pawns"])),
        clock=after["clock"],
    )


def review_game(
    game: dict[str, Any], moves: pl.DataFrame, engine: str, lines: Evaluator, removals: Evaluator
) -> Review:
    """`moves` are the `judged_moves` of one game, all with a score and a best move."""
    rows = list(moves.iter_rows(named=True))
    boards, count = [board_of(row) for row in rows], len(rows) - 1
    judged, best = moves["judgement"].is_not_null().to_numpy()[:-1], moves["best"].to_numpy()
    found = best_lines(boards[:-1] + boards[1:], [*best[:-1] * judged, *best[1:] * judged], lines)
    return Review(
        **{tag: game[tag] for tag in ("white", "black", "result", "termination", "date", "link")},
        engine=engine,
        removal_engine=removals.name,
        fen=boards[0].fen(),
        chance=_white_chance(rows[0]),
        accuracy=game_accuracy(moves["pawns"].to_numpy(), moves["white_to_move"].to_numpy()[:-1]),
        moves=list(map(_reviewed, rows, rows[1:], found[:count], found[count:])),
        pieces=piece_histories(boards, removals),
    )
