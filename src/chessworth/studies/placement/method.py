"""Evaluate a position with one piece on each free square in turn."""

from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import from_boards
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.protocol import Evaluator
from chessworth.studies.placement.routes import free_squares, is_taken, relocated, routes

LEAST_GAIN = 0.2
"""Pawns. A smaller gain is within what a short search gets wrong."""
RECOMMENDED = 3


@dataclass(frozen=True)
class SquareGain:
    """The piece on one square."""

    square: str
    gain: float
    """Pawns for the piece's owner, over the square where it stands."""
    value: float | None
    """The piece's worth here: its present value and the gain. None if it has no value."""
    moves: int | None
    """The fewest moves to get there; None if there is no way."""
    route: list[str] | None
    """The squares of such a way, this one last."""
    safe_route: list[str] | None
    """The shortest way on which it cannot simply be taken before it arrives, if there is one."""
    taken: bool
    """Whether the opponent would win material by taking it here."""


@dataclass(frozen=True)
class Placement:
    fen: str
    evaluator: str
    square: str
    piece: str
    """Its letter in a FEN: upper case for White."""
    value: float | None
    """The pawns that its owner would lose without it; None for a king, or if that is unknown."""
    advantage: float
    """The evaluation of the position as it is, in pawns for the piece's owner."""
    pinned: bool
    """Whether it is pinned to its king, which the routes ignore."""
    best: list[str]
    """Up to three squares that gain clearly, are safe and can be reached, the best first."""
    squares: list[SquareGain]
    """Its own square and every other where it can legally stand, the best first."""


def _white_pawns(boards: list[chess.Board], evaluator: Evaluator) -> NDArray[np.float64]:
    """NaN for an illegal position, and for one that the evaluator lacks."""
    legal = np.array([board.is_valid() for board in boards])
    pawns = np.full(len(boards), np.nan)
    pawns[legal] = evaluator.evaluate(from_boards(boards)[legal]).advantage
    return pawns


def _names(route: list[chess.Square] | None) -> list[str] | None:
    return None if route is None else [chess.square_name(square) for square in route]


def _describe(
    board: chess.Board, home: chess.Square, gains: dict[chess.Square, float], value: float | None
) -> list[SquareGain]:
    owner, stops = bool(board.color_at(home)), list(free_squares(board, home))
    if board.piece_type_at(home) == chess.KING:
        stops = [at for at in stops if not relocated(board, home, at, owner).is_check()]
        taken, arrivals = set(), {home, *stops}
    else:
        taken, arrivals = {at for at in (home, *stops) if is_taken(board, home, at)}, set(gains)
    shortest, safe = (
        {at: route for at, route in routes(board, home, allowed).items() if at in arrivals}
        for allowed in (stops, set(stops) - taken)
    )
    squares = []
    for at, gain in gains.items():
        route, safe_route = _names(shortest.get(at)), _names(safe.get(at))
        moves = None if route is None else len(route)
        if safe_route and len(safe_route) == moves:
            route = safe_route
        name, worth = chess.square_name(at), None if value is None else round(value + gain, 4)
        squares.append(SquareGain(name, gain, worth, moves, route, safe_route, at in taken))
    return sorted(squares, key=lambda found: (-found.gain, found.moves is None, found.moves))


def place_piece(board: chess.Board, home: chess.Square, evaluator: Evaluator) -> Placement:
    """What the piece on `home` gains on each free square of a valid board.

    If the owner is to move, a piece put down anywhere would strike at once, as none that walked
    there could. So each gain is then measured with the opponent to move too, and the smaller one
    counts. Where only one side can legally be to move, that side decides.
    """
    piece = board.piece_map()[home]
    squares = [home, *free_squares(board, home)]
    turns = board.turn, not board.turn
    boards = [relocated(board, home, at, turn) for at in (*squares, None) for turn in turns]
    pawns = _white_pawns(boards, evaluator).reshape(-1, 2) * (1 if piece.color else -1)
    if np.isnan(pawns[0, 0]):
        raise ChessworthError(
            f"{evaluator.name} has no value for {board.fen()}. Use an evaluator that covers it."
        )
    changes = pawns - pawns[0]
    same_turn, other_turn = changes[:-1].T
    second_look = np.isnan(same_turn) | (board.turn == piece.color)
    gains = np.where(second_look, np.fmin(same_turn, other_turn), same_turn).round(4) + 0.0
    known = {
        at: gain for at, gain in zip(squares, gains.tolist(), strict=True) if not np.isnan(gain)
    }
    losses = changes[-1][~np.isnan(changes[-1])]
    value = round(-float(losses[0]), 4) + 0.0 if len(losses) else None
    found = _describe(board, home, known, value)
    best = [s.square for s in found if s.gain >= LEAST_GAIN and s.moves and not s.taken]
    return Placement(
        fen=board.fen(),
        evaluator=evaluator.name,
        square=chess.square_name(home),
        piece=piece.symbol(),
        value=value,
        advantage=float(pawns[0, 0]),
        pinned=board.is_pinned(piece.color, home),
        best=best[:RECOMMENDED],
        squares=found,
    )
