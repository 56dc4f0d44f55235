"""One row for each position of some games, with what the move played from it lost."""

import bisect
import re
from typing import Any

import chess
import numpy as np
import polars as pl

from chessworth.board.notation import to_board, to_move
from chessworth.board.position import from_frame
from chessworth.board.tactics import POINTS, exchange_gain, played
from chessworth.evaluators.judging import (
    JUDGEMENTS,
    MISTAKE,
    loss,
    severity,
    winning_chance,
)
from chessworth.games.tags import ended_on_time
from chessworth.studies.coach.method.analysis import Scores

_OPENINGS = {
    "A00": "Irregular openings",
    "A01": "Nimzo-Larsen Attack",
    "A02": "Bird's Opening",
    "A04": "Réti Opening",
    "A10": "English Opening",
    "A40": "Queen's Pawn Game",
    "A43": "Benoni Defence",
    "A45": "Indian Defence",
    "A56": "Benoni Defence",
    "A80": "Dutch Defence",
    "B00": "1.e4 with a rare reply",
    "B01": "Scandinavian Defence",
    "B02": "Alekhine's Defence",
    "B06": "Pirc and Modern Defences",
    "B10": "Caro-Kann Defence",
    "B20": "Sicilian Defence",
    "C00": "French Defence",
    "C20": "King's Pawn Game",
    "C21": "Centre Game",
    "C23": "Bishop's Opening",
    "C25": "Vienna Game",
    "C30": "King's Gambit",
    "C40": "King's Pawn Game",
    "C41": "Philidor Defence",
    "C42": "Petrov's Defence",
    "C44": "Scotch and Ponziani Openings",
    "C46": "Three and Four Knights Games",
    "C50": "Italian Game",
    "C60": "Ruy Lopez",
    "D00": "Queen's Pawn Game",
    "D06": "Queen's Gambit",
    "D10": "Slav Defence",
    "D20": "Queen's Gambit",
    "D43": "Semi-Slav Defence",
    "D50": "Queen's Gambit",
    "D70": "Grünfeld Defence",
    "E00": "Catalan Opening",
    "E10": "Indian Defence",
    "E12": "Queen's Indian Defence",
    "E20": "Nimzo-Indian Defence",
    "E60": "King's Indian Defence",
}
"""Families few enough that a player meets each one often. A name holds from its ECO code up to
the next one listed."""

LEAST_GAIN = 2
"""What a hanging piece loses by static exchange, as for a rook against a knight."""

OPENING_MOVES = 10
ENDGAME_PIECES = 6
"""An endgame has at most this many knights, bishops, rooks and queens, as on Lichess."""

_DESCRIBED = dict.fromkeys(("san", "piece", "hung_piece", "hung_square"), pl.String)
_TIME_FORFEIT = r"(?i)^time forfeit$"


def opening_family(eco: str | None, first_moves: str | None) -> str | None:
    """The family of an ECO code; for a game without one, its first moves, such as "1.e4 c5"."""
    if not eco or not re.match(r"[A-E][0-9][0-9]", eco):
        return first_moves
    codes = list(_OPENINGS)
    return _OPENINGS[codes[bisect.bisect_right(codes, eco[:3]) - 1]]


def hanging_square(board: chess.Board, move: chess.Move, reply: chess.Move | None) -> int | None:
    """Where a knight, bishop, rook or queen is lost after `move`, beyond what that move took.

    `reply` is the best answer. If none is known, every capture is tried.
    """
    taken = POINTS[board.piece_type_at(move.to_square)]
    after = played(board, move)
    targets = after.occupied_co[board.turn] & ~after.pawns
    gains = {
        capture: exchange_gain(after, capture) - taken
        for capture in after.generate_legal_moves(to_mask=targets)
        if reply in (None, capture)
    }
    best = max(gains, key=gains.__getitem__, default=None)
    return best.to_square if best and gains[best] >= LEAST_GAIN else None


def board_of(row: dict[str, Any]) -> chess.Board:
    """The board of a row of `judged_moves`, with its move number."""
    board = to_board(np.array(row["packed"], np.uint64))
    board.fullmove_number = row["move_number"]
    return board


def _describe(packed: np.ndarray, code: int, lost: float, reply: int) -> tuple[str | None, ...]:
    if not code:
        return None, None, None, None
    board, move = to_board(packed), to_move(code)
    san, piece = board.san(move), chess.piece_name(board.piece_type_at(move.from_square) or 0)
    answer = to_move(reply) if reply else None
    if not lost >= MISTAKE or (square := hanging_square(board, move, answer)) is None:
        return san, piece, None, None
    board.push(move)
    return san, piece, chess.piece_name(board.piece_type_at(square) or 0), chess.square_name(square)


def _game_facts(games: pl.DataFrame) -> pl.DataFrame:
    fields = pl.col("final_fen").str.split(" ")
    last_ply = 2 * (fields.list.get(5).cast(pl.Int64) - 1) + (fields.list.get(1) == "b")
    points = {"1-0": 1.0, "0-1": 0.0, "1/2-1/2": 0.5}
    endings = games.select("termination", "white", "black").iter_rows()
    on_time = [ended_on_time(text, names) for text, *names in endings]
    return games.select(
        "game",
        "number",
        "base_time",
        first_ply=last_ply - pl.col("plies"),
        white_score=pl.col("result").replace_strict(points, default=None, return_dtype=pl.Float64),
        on_time=pl.Series(on_time, dtype=pl.Boolean),
        forfeit=pl.col("termination").str.contains(_TIME_FORFEIT).fill_null(False),
    )


def _with_flags(moves: pl.DataFrame) -> pl.DataFrame:
    """Add `walked_away` and `flagged`, and take the games of the first kind out of `on_time`.

    Lichess writes Time forfeit also for a player who left. The clock tells: more than a fifth of
    the time was left, and more than twice what that player had spent on any move of the game.
    """
    clock = pl.col("seconds").filter(pl.col("score") == 0).drop_nulls()
    longest_move = (-clock.diff()).max()
    has_plenty = clock.last() > pl.max_horizontal(pl.col("base_time").first() / 5, 2 * longest_move)
    walked_away = pl.col("forfeit") & has_plenty.over("game").fill_null(False)
    on_time = pl.col("on_time") & ~walked_away
    return moves.with_columns(
        walked_away=walked_away,
        on_time=on_time,
        flagged=pl.when(on_time.is_not_null()).then(on_time & (pl.col("score") == 0)),
    )


def _openings(games: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    firsts = (
        moves.filter(pl.col("ply") < 2, pl.col("first_ply") == 0, pl.col("phase") == "opening")
        .group_by("game")
        .agg(first_moves="1." + pl.col("san").str.join(" "))
    )
    tagged = games.join(firsts, "game", "left")
    names = [opening_family(*row) for row in tagged.select("eco", "first_moves").iter_rows()]
    return tagged.select("game", opening=pl.Series(names, dtype=pl.String))


def judged_moves(games: pl.DataFrame, positions: pl.DataFrame, scores: Scores) -> pl.DataFrame:
    """`positions`, with these columns. All but the first three are from the mover's side.

    `pawns`, `mate`, `best`: the scores. `chance`: the winning chance before the move.
    `san`, `piece`, `loss`, `judgement`: of the move; null in a game's last position.
    `hung_piece`, `hung_square`: what a mistake leaves to be taken.
    `seconds`: the time left before the move. `score`: 1, ½ or 0, as the game ended.
    `flagged`: whether the game was lost on time; null where no Termination tag tells.
    `move_number`, `phase`, `opening`, and the position as `packed`.
    """
    packed, played = from_frame(positions), positions["move"].to_numpy()
    signs = np.where(positions["white_to_move"].to_numpy(), 1, -1)
    before = signs * scores.pawns
    after = np.where(played != 0, signs * np.roll(scores.pawns, -1), np.nan)
    # The best move is never blamed for what only the next search saw.
    after = np.where((played != 0) & (played == scores.best), before, after)
    lost = loss(before, after)
    described = map(_describe, packed, played, lost, np.roll(scores.best, -1))

    kinds = ("knight", "bishop", "rook", "queen")
    pieces = pl.sum_horizontal(pl.col(f"{kind}_squares").bitwise_count_ones() for kind in kinds)
    number = (pl.col("first_ply") + pl.col("ply")) // 2 + 1
    score = pl.when("white_to_move").then("white_score").otherwise(1 - pl.col("white_score"))
    moves = (
        positions.hstack(pl.DataFrame(list(described), _DESCRIBED, orient="row"))
        .with_columns(
            packed=packed,
            pawns=scores.pawns,
            mate=pl.Series(scores.mate, nan_to_null=True).cast(pl.Int64),
            best=scores.best,
            chance=pl.Series(winning_chance(before), nan_to_null=True),
            loss=pl.Series(lost, nan_to_null=True),
            judgement=pl.Series(JUDGEMENTS).gather(np.where(lost >= 0, severity(before, after), 0)),
        )
        .join(_game_facts(games), "game", maintain_order="left")
        .with_columns(
            move_number=number,
            phase=pl.when(pieces <= ENDGAME_PIECES)
            .then(pl.lit("endgame"))
            .when(number <= OPENING_MOVES)
            .then(pl.lit("opening"))
            .otherwise(pl.lit("middlegame")),
            seconds=pl.col("clock").shift(1).over("game"),
            score=score,
        )
    )
    return _with_flags(moves).join(_openings(games, moves), "game", maintain_order="left")
