"""Positions to practise, each checked by a deep search before it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import chess
import numpy as np
import polars as pl

from chessworth.board.notation import to_move
from chessworth.board.position import from_frame
from chessworth.evaluators.judging import INACCURACY, best_lines, in_san, loss, winning_chance
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.coach.method.analysis import search_scores
from chessworth.studies.coach.method.moves import board_of


@dataclass(frozen=True)
class Drill:
    """A position from the player's games, with the player to move."""

    game: int
    """Its place in the input, from 1."""
    ply: int
    fen: str
    played: str | None
    """In SAN; None where the flag fell."""
    best: str | None
    """None if there was no engine."""
    line: list[str]
    """The best move and the play after it."""
    refutation: list[str]
    """The best play after the move played."""
    chance: float
    """The winning chance before the move."""
    loss: float
    """All of that chance, where the flag fell."""
    hung: str | None
    """What the move left hanging, such as "knight on e5"."""
    seconds: float | None
    """On the player's clock."""
    opponent: str
    date: str | None
    link: str | None
    """To the game, if the PGN has an http or https address."""
    file: str
    game_in_file: int
    review: str
    """The command that opens the whole game."""


def _drill(
    row: dict[str, Any], game: dict[str, Any], lines: Sequence[Sequence[chess.Move]], *sizes: float
) -> Drill:
    board = board_of(row)
    line, (chance, lost) = in_san(board, lines[0]), sizes
    return Drill(
        game=game["number"],
        ply=row["ply"] + 1,
        fen=board.fen(),
        played=row["san"],
        best=line[0] if line else None,
        line=line,
        refutation=in_san(board, [to_move(row["move"]), *lines[1]])[1:] if row["san"] else [],
        chance=chance,
        loss=lost if row["san"] else chance,
        hung=row["hung_piece"] and f"{row['hung_piece']} on {row['hung_square']}",
        seconds=row["seconds"],
        opponent=game["black" if board.turn else "white"],
        date=game["date"],
        link=game["link"],
        file=game["file"],
        game_in_file=game["game_in_file"],
        review=game["review"],
    )


def make_drills(
    games: pl.DataFrame,
    moves: pl.DataFrame,
    rows: Sequence[int],
    engines: tuple[Evaluator, Evaluator] | None,
) -> dict[int, Drill]:
    """By row of `moves`, those that stand up to the first engine; the second plays out the lines.

    The deep search changes no statistic, since the opponents' moves do not get it.
    """
    by_game = {game["game"]: game for game in games.iter_rows(named=True)}
    chosen = moves[list(rows)]
    records = dict(zip(rows, chosen.iter_rows(named=True), strict=True))
    if engines is None or not records:
        return {
            index: _drill(row, by_game[row["game"]], ([], []), row["chance"], row["loss"])
            for index, row in records.items()
        }
    played = chosen["move"].to_numpy()
    following = moves[np.array(rows) + (played != 0)]
    before, after = (search_scores(engines[0], from_frame(frame)) for frame in (chosen, following))
    signs = np.where(chosen["white_to_move"].to_numpy(), 1, -1)
    chances = winning_chance(signs * before.pawns)
    lost = loss(signs * before.pawns, signs * after.pawns)
    sound = (before.best != 0) & (before.best != played) & ((lost >= INACCURACY) | (played == 0))

    boards = [board_of(row) for frame in (chosen, following) for row in frame.iter_rows(named=True)]
    firsts = [*(before.best * sound), *(after.best * (sound & (played != 0)))]
    lines = best_lines(boards, firsts, engines[1])
    return {
        index: _drill(
            row, by_game[row["game"]], lines[at :: len(rows)], float(chances[at]), float(lost[at])
        )
        for at, (index, row) in enumerate(records.items())
        if sound[at]
    }
