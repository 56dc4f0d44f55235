"""One position for people: diagrams, scores, mobility tables, and what blocks a piece.

A diagram is eight strings, from rank 8 down to rank 1.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.notation import from_boards
from chessworth.board.position import PIECE_LETTERS, PIECE_NAMES, SQUARE_NAMES, piece_count
from chessworth.board.tactics import gain_on, played, points
from chessworth.studies.influence.method.activity import (
    MAX_NODES,
    NODE,
    ORDERS,
    activity,
    attacks_by_kind,
    cleared,
    search,
)
from chessworth.studies.influence.method.features import ScoreDistribution

Status = Literal["empty", "enemy", "friend_movable", "friend_stuck"]

WORST_PERCENTILE = 25
"""A piece is badly placed if it scores below this percentile of its kind."""
LEAST_RELIEF = 0.5
"""What a blocker must cost a piece in engagement, and a freeing move must give it."""
MOST_BLOCKERS = 3


@dataclass(frozen=True)
class Contact:
    """A row of a mobility table: from `start`, the piece meets `square` on move `order`."""

    order: int
    start: str
    square: str
    status: Status
    constrained: bool
    route: list[str]
    """The moves before it: "c1-e3", "e3xd4", or a friend's "a2-a4" or "clear b2"."""


@dataclass(frozen=True)
class PieceActivity:
    """A piece's diagrams, and its engagement score beside that of its kind in master games."""

    square: str
    colour: str
    piece: str
    score: float
    usual: float | None
    """The median score of its kind with about as many pieces on the board, if any was seen."""
    percentile: float | None
    trapped: bool
    influence: list[str]
    engagement: list[str]


@dataclass(frozen=True)
class PositionActivity:
    fen: str
    pieces: list[PieceActivity]
    """Every piece, from a1 to h8."""
    constraint_maps: dict[str, list[str]]
    """By colour: each square's cheapest attacker, with bishops written as knights."""
    worst_placed: list[str]
    """The squares of the knights, bishops, rooks and queens that are badly placed, worst first."""
    trapped: list[str]


@dataclass(frozen=True)
class Obstruction:
    """What holds back the piece on `square`, and the move that helps it most."""

    square: str
    blockers: list[str]
    """The squares of the pieces that stand in its way or guard its squares, the worst first."""
    move: str | None
    """In SAN, for its owner; None if no move helps without leaving something to be taken."""
    score_after: float | None
    """Its engagement score after that move."""


def _rows(marks: Mapping[int, str]) -> list[str]:
    return ["".join(marks.get(8 * r + f, ".") for f in range(8)) for r in reversed(range(8))]


def _squares(bitboard: np.uint64) -> chess.SquareSet:
    return chess.SquareSet(int(bitboard))


def _diagrams(record: np.void) -> tuple[list[str], list[str]]:
    letter = PIECE_LETTERS[record["kind"]]
    influence = {int(record["square"]): letter if record["white"] else letter.lower()}
    crosses: dict[int, str] = {}
    for order in range(ORDERS):
        reached = record["reached"][order]
        influence |= dict.fromkeys(_squares(reached), str(order + 1))
        crosses |= dict.fromkeys(_squares(reached & ~record["engaged"][order]), "X")
    return _rows(influence), _rows(influence | crosses)


def _constraint_map(position: NDArray[np.uint64], white: bool) -> list[str]:
    attacks = np.zeros(7, np.uint64)
    attacks_by_kind(tuple(position), white, attacks)
    marks: dict[int, str] = {}
    for squares, letter in zip(attacks[:6], "PNNRQK" if white else "pnnrqk", strict=True):
        marks = dict.fromkeys(_squares(squares), letter) | marks
    return _rows(marks)


def describe(board: chess.Board, usual: ScoreDistribution) -> PositionActivity:
    positions = from_boards([board])
    found = activity(positions)
    on_board = int(piece_count(positions)[0])
    pieces = [
        PieceActivity(
            SQUARE_NAMES[record["square"]],
            "white" if record["white"] else "black",
            PIECE_NAMES[record["kind"]],
            quarters / 4,
            usual.median(record["kind"], on_board),
            usual.percentile(record["kind"], on_board, quarters),
            trapped,
            *_diagrams(record),
        )
        for record, quarters, trapped in zip(
            found.pieces, found.quarters.tolist(), found.trapped.tolist(), strict=True
        )
    ]
    worst = sorted(
        (piece.percentile, piece.square)
        for piece, ranked in zip(pieces, found.minor_or_major, strict=True)
        if ranked and piece.percentile is not None and piece.percentile < WORST_PERCENTILE
    )
    maps = {name: _constraint_map(positions[0], name == "white") for name in ("white", "black")}
    trapped = [piece.square for piece in pieces if piece.trapped]
    return PositionActivity(board.fen(), pieces, maps, [square for _, square in worst], trapped)


def _route(nodes: NDArray[np.void], index: int) -> list[str]:
    node = nodes[index]
    if node["parent"] < 0:
        return []
    parent, via = nodes[node["parent"]], int(node["via"])
    if node["start"] == via:
        sign = "x" if via in _squares(parent["enemies"]) else "-"
        move = SQUARE_NAMES[parent["start"]] + sign + SQUARE_NAMES[via]
    elif landing := _squares(node["friends"] & ~parent["friends"]):
        move = f"{SQUARE_NAMES[via]}-{SQUARE_NAMES[landing.pop()]}"
    else:
        move = f"clear {SQUARE_NAMES[via]}"
    return [*_route(nodes, node["parent"]), move]


def mobility_table(board: chess.Board, home: int) -> list[Contact]:
    """The contacts of the piece on `home`, lowest order first.

    As in the article, third-order contacts on squares reached at a lower order are left out.
    """
    positions = from_boards([board])
    pieces, row = activity(positions).pieces, tuple(positions[0])
    (record,) = pieces[pieces["square"] == home]
    nodes = np.zeros(MAX_NODES, NODE)
    nodes = nodes[: search(row, home, record["unsafe"], nodes)]
    early = _squares(np.bitwise_or.reduce(nodes["contacts"][nodes["order"] < ORDERS]))
    table = []
    for index, node in enumerate(nodes):
        squares = _squares(node["contacts"])
        if node["order"] == ORDERS:
            squares -= early
        start, route = SQUARE_NAMES[node["start"]], _route(nodes, index)
        unsafe = _squares(record["unsafe"] & ~node["advanced"])
        for square in squares:
            status: Status = "enemy" if square in _squares(node["enemies"]) else "empty"
            if square in _squares(node["friends"]):
                movable, _ = cleared(row, bool(record["white"]), nodes, index, square)
                status = "friend_movable" if movable else "friend_stuck"
            constrained = bool(node["constrained"]) or square in unsafe
            order, name = int(node["order"]), SQUARE_NAMES[square]
            table.append(Contact(order, start, name, status, constrained, route))
    return table


def _scores(boards: list[chess.Board], squares: list[chess.Square]) -> list[float]:
    """The engagement score of one piece on each board."""
    found = activity(from_boards(boards))
    wanted = found.pieces["square"] == np.take(squares, found.pieces["position"])
    return (found.quarters[wanted] / 4).tolist()


def _blockers(board: chess.Board, home: chess.Square) -> list[chess.Square]:
    """Of the pieces that it meets, or that guard its squares, those whose absence helps most."""
    owner = bool(board.color_at(home))
    suspects = board.attacks(home) & board.occupied
    for square in board.attacks(home) & ~board.occupied_co[owner]:
        suspects |= board.attackers(not owner, square)
    boards = [board]
    for square in suspects:
        boards.append(board.copy(stack=False))
        boards[-1].remove_piece_at(square)
    now, *without = _scores(boards, [home] * len(boards))
    ranked = sorted(zip(without, suspects, strict=True), reverse=True)
    return [square for score, square in ranked if score >= now + LEAST_RELIEF][:MOST_BLOCKERS]


def _hanging(board: chess.Board, owner: chess.Color) -> dict[chess.Square, int]:
    """By square, the points that the opponent would win by taking one of the owner's pieces."""
    board = board.copy(stack=False)
    board.turn = not owner
    pieces = chess.SquareSet(board.occupied_co[owner] & ~board.kings)
    return {square: gain_on(board, square) for square in pieces}


def _sound_moves(board: chess.Board, home: chess.Square) -> Iterator[chess.Move]:
    """Moves that hang nothing new and allow no mate in one.

    It does not count to trade the piece off, or to bury another minor piece on the back rank.
    """
    back_rank = chess.BB_RANK_1 if board.turn else chess.BB_RANK_8
    other_minors = chess.SquareSet((board.knights | board.bishops) & ~chess.BB_SQUARES[home])
    before = _hanging(board, board.turn)
    before.pop(home, None)
    for move in board.generate_legal_moves(to_mask=~board.kings):
        if move.from_square in other_minors and back_rank & chess.BB_SQUARES[move.to_square]:
            continue
        allowed = before | {move.to_square: 0}
        if move.from_square != home:
            allowed[move.to_square] = points(board, move.to_square)
        after = played(board, move)
        if any(loss > allowed.get(at, 0) for at, loss in _hanging(after, board.turn).items()):
            continue
        if not any(played(after, reply).is_checkmate() for reply in after.legal_moves):
            yield move


def obstruction(board: chess.Board, home: chess.Square) -> Obstruction:
    """Its owner is taken to have the move. No search checks that move's deeper tactics."""
    piece = board.piece_map()[home]
    board = board.copy(stack=False)
    if board.turn != piece.color:
        board.push(chess.Move.null())

    def square_in(after: chess.Board) -> chess.Square:
        if after.piece_at(home) == piece:
            return home
        arrivals = chess.SquareSet(after.occupied_co[piece.color] & ~board.occupied_co[piece.color])
        return max(arrivals, key=lambda at: after.piece_at(at) == piece)  # castling moves two

    moves = list(_sound_moves(board, home))
    boards = [board, *(played(board, move) for move in moves)]
    now, *scores = _scores(boards, [square_in(each) for each in boards])
    blockers = [SQUARE_NAMES[square] for square in _blockers(board, home)]
    best = max(scores, default=now)
    if best < now + LEAST_RELIEF:
        return Obstruction(SQUARE_NAMES[home], blockers, None, None)
    san = board.san(moves[scores.index(best)])
    if board.was_into_check():  # the opponent's king is attacked already, so this gives no check
        san = san.rstrip("+#")
    return Obstruction(SQUARE_NAMES[home], blockers, san, best)
