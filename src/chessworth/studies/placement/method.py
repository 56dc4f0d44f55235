"""Evaluate a position with one piece on each free square in turn, and find the routes there."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.tactics import gain_on
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.rules import RuledEvaluator

LEAST_GAIN = 0.2
"""Pawns. A smaller gain is within what a short search gets wrong."""
TIE = 0.1
"""Pawns. Squares whose gains lie this close together count as equally good."""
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
    """Up to three safe squares with a safe route that gain clearly, or tie with one that does.
    Of squares that tie, the nearest comes first."""
    tied: list[str]
    """The other squares that are as good as the first of `best`, and no nearer."""
    squares: list[SquareGain]
    """Its own square and every other where it can legally stand, the greatest gain first."""


def _relocated(
    board: chess.Board, home: chess.Square, square: chess.Square | None, turn: chess.Color
) -> chess.Board:
    """The board with the piece from `home` on `square`, or off it. It may be illegal.

    Nobody may take en passant, and a king or rook that has moved has lost its castling right.
    """
    result = board.copy(stack=False)
    piece = result.remove_piece_at(home)
    if square is not None:
        result.set_piece_at(square, piece)
    result.turn, result.ep_square = turn, None
    result.castling_rights = result.clean_castling_rights()
    return result


def _free_squares(board: chess.Board, home: chess.Square) -> chess.SquareSet:
    """The empty squares on which such a piece can stand."""
    barred = chess.BB_BACKRANKS if board.piece_type_at(home) == chess.PAWN else chess.BB_EMPTY
    return ~chess.SquareSet(board.occupied | barred)


def _is_taken(board: chess.Board, home: chess.Square, square: chess.Square) -> bool:
    """Whether the opponent wins material by taking the piece there. An even trade does not."""
    return gain_on(_relocated(board, home, square, not board.color_at(home)), square) > 0


def _routes(
    board: chess.Board, home: chess.Square, stops: Iterable[chess.Square]
) -> dict[chess.Square, list[chess.Square]]:
    """A shortest route from `home` to each free square that has one, pausing only on `stops`.

    A route lists the squares after `home`, and takes nothing. Pins are ignored.
    """
    free, stops = _free_squares(board, home), set(stops)
    found: dict[chess.Square, list[chess.Square]] = {home: []}
    waiting = [home]
    for start in waiting:
        there = _relocated(board, home, start, bool(board.color_at(home)))
        there.castling_rights = chess.BB_EMPTY
        for move in there.generate_pseudo_legal_moves(chess.BB_SQUARES[start], int(free)):
            if move.to_square not in found:
                found[move.to_square] = [*found[start], move.to_square]
                if move.to_square in stops:
                    waiting.append(move.to_square)
    return found


def _white_pawns(boards: list[chess.Board], evaluator: RuledEvaluator) -> NDArray[np.float64]:
    """NaN for an illegal position, and for one that the evaluator lacks."""
    legal = np.array([board.is_valid() for board in boards])
    pawns = np.full(len(boards), np.nan)
    pawns[legal] = evaluator.evaluate_boards(list(compress(boards, legal))).advantage
    return pawns


def _names(route: list[chess.Square] | None) -> list[str] | None:
    return None if route is None else [chess.square_name(square) for square in route]


def _describe(
    board: chess.Board, home: chess.Square, gains: dict[chess.Square, float], value: float | None
) -> list[SquareGain]:
    owner = bool(board.color_at(home))
    stops = set(_free_squares(board, home))
    if board.piece_type_at(home) == chess.KING:
        stops = {at for at in stops if not _relocated(board, home, at, owner).is_check()}
        taken = set()
        destinations = {home, *stops}
    else:
        taken = {at for at in (home, *stops) if _is_taken(board, home, at)}
        destinations = set(gains)
    shortest = _routes(board, home, stops)
    safe = _routes(board, home, stops - taken)

    squares = []
    for at, gain in gains.items():
        route = _names(shortest.get(at)) if at in destinations else None
        safe_route = _names(safe.get(at)) if at in destinations else None
        moves = None if route is None else len(route)
        if safe_route and len(safe_route) == moves:
            route = safe_route
        worth = None if value is None else round(value + gain, 4)
        name = chess.square_name(at)
        squares.append(SquareGain(name, gain, worth, moves, route, safe_route, at in taken))
    return sorted(squares, key=lambda found: (-found.gain, found.moves is None, found.moves))


def ties(squares: Iterable[SquareGain]) -> list[list[SquareGain]]:
    """The safe squares with a safe route, in groups that tie, from the greatest gain down.

    Within a group the nearest comes first. `squares` must be in order of falling gain.
    """
    groups: list[list[SquareGain]] = []
    for place in squares:
        if place.taken or not place.safe_route:
            continue
        if groups and round(groups[-1][0].gain - place.gain, 4) <= TIE:
            groups[-1].append(place)
        else:
            groups.append([place])
    return [sorted(group, key=lambda place: len(place.safe_route or ())) for group in groups]


def _recommend(squares: list[SquareGain]) -> tuple[list[str], list[str]]:
    """A placement's `best` and `tied`."""
    groups = ties(squares)
    if not groups or max(place.gain for place in groups[0]) < LEAST_GAIN:
        return [], []
    leaders = [place.square for place in groups[0]]
    others = [place.square for group in groups[1:] for place in group if place.gain >= LEAST_GAIN]
    return (leaders + others)[:RECOMMENDED], leaders[1:]


def place_piece(board: chess.Board, home: chess.Square, evaluator: RuledEvaluator) -> Placement:
    """What the piece on `home` gains on each free square of a valid board.

    If the owner is to move, a piece put down anywhere would strike at once, as none that walked
    there could. So each gain is then measured with the opponent to move too, and the smaller one
    counts. Where only one side can legally be to move, that side decides.
    """
    piece = board.piece_map()[home]
    squares = [home, *_free_squares(board, home)]
    turns = board.turn, not board.turn
    boards = [_relocated(board, home, at, turn) for at in (*squares, None) for turn in turns]
    pawns = _white_pawns(boards, evaluator).reshape(-1, 2) * (1 if piece.color else -1)
    if np.isnan(pawns[0, 0]):
        raise ChessworthError(
            f"{evaluator.name} has no value for {board.fen()}. Use an evaluator that covers it."
        )
    changes = pawns - pawns[0]

    same_turn, other_turn = changes[:-1].T
    both_turns = np.isnan(same_turn) | (board.turn == piece.color)
    gains = np.where(both_turns, np.fmin(same_turn, other_turn), same_turn)
    known = {
        at: round(gain, 4) + 0.0  # adding 0.0 turns -0.0 into 0.0
        for at, gain in zip(squares, gains.tolist(), strict=True)
        if not np.isnan(gain)
    }
    without_it = changes[-1][~np.isnan(changes[-1])]
    value = round(-float(without_it[0]), 4) + 0.0 if len(without_it) else None

    found = _describe(board, home, known, value)
    best, tied = _recommend(found)
    return Placement(
        fen=board.fen(),
        evaluator=evaluator.name,
        square=chess.square_name(home),
        piece=piece.symbol(),
        value=value,
        advantage=float(pawns[0, 0]),
        pinned=board.is_pinned(piece.color, home),
        best=best,
        tied=tied,
        squares=found,
    )
