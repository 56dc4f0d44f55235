"""A game's moves, alpha-beta with quiescence, and whole games of that search against itself.

There is no castling, and a pawn promotes to a queen. A move is `start + 64 * target`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.board.bits import EMPTY, ONE, Bitboard, bit, lowest, mix, popcount
from chessworth.compute.kernels import kernel
from chessworth.studies.fairy.method.rules import CAPTURE, KING, NO_PIECE, PAWN, QUEEN, WALK, Rules

MAX_PLIES = 400
MAX_HEIGHT = 32
"""The most plies that a search looks ahead, captures and checks included."""
_LENGTH = MAX_PLIES + MAX_HEIGHT + 1

integer: Any = np.int64
"""Numba compiles a kernel again for each narrower type or constant that it is called with."""

Game: TypeAlias = Any
_GAME = np.dtype(
    [
        ("pieces", np.uint64, (NO_PIECE,)),
        ("sides", np.uint64, (2,)),
        ("board", np.uint8, (64,)),
        ("ply", np.int64),
        # By ply: the hash, the fifty-move clock, the en passant square as a bitboard, the score
        # for the side to move, and the move played with the pieces that it moved and took.
        ("key", np.uint64, (_LENGTH,)),
        ("clock", np.int64, (_LENGTH,)),
        ("passant", np.uint64, (_LENGTH,)),
        ("score", np.int64, (_LENGTH,)),
        ("played", np.int64, (_LENGTH, 3)),
        # The search's own: centipawns by piece and square, and lists of moves by height.
        ("table", np.int32, (NO_PIECE + 1, 64)),
        ("root", np.int64),
        ("killer", np.int64, (MAX_HEIGHT + 1,)),
        ("moves", np.int64, (MAX_HEIGHT + 1, 512)),
    ],
    align=True,
)


def new_game(board: NDArray[np.uint8]) -> Game:
    """A game from the piece on each square, with White to move."""
    game = np.zeros(1, _GAME)[0]
    game["board"] = board
    for square in np.flatnonzero(board != NO_PIECE).tolist():
        game["pieces"][board[square]] |= np.uint64(1 << square)
    game["sides"] = game["pieces"].reshape(-1, 2).sum(axis=0)
    return game


@kernel
def is_open(rules: Rules, piece: int, mode: int, start: int, target: int, taken: Bitboard) -> bool:
    """Whether a piece reaches one of its `targets`, when the squares `taken` are occupied."""
    if rules.leaps[piece, mode, start] & bit(target):
        return True
    row = integer(rules.first_way[piece, mode, start, target])
    while True:
        screens, hurdle = taken & rules.ways[row, 0], rules.ways[row, 2]
        if np.uint64(popcount(screens)) == rules.ways[row, 1] and screens & hurdle == hurdle:
            return True
        if not rules.ways[row, 3]:
            return False
        row += 1


@kernel
def is_attacked(rules: Rules, game: Game, square: int, side: int) -> bool:
    """Whether `side` could capture on `square`."""
    starts = EMPTY
    for kind in range(NO_PIECE // 2):
        starts |= rules.sources[2 * kind + side, square] & game.pieces[2 * kind + side]
    taken = game.sides[0] | game.sides[1]
    while starts:
        start = lowest(starts)
        if is_open(rules, integer(game.board[start]), integer(CAPTURE), start, square, taken):
            return True
        starts &= starts - ONE
    return False


@kernel
def in_check(rules: Rules, game: Game, side: int) -> bool:
    return is_attacked(rules, game, lowest(game.pieces[2 * KING + side]), 1 - side)


@kernel
def list_moves(rules: Rules, game: Game, mode: int, height: int, count: int) -> int:
    """Add the mover's walks or captures, legal or not, to the `count` in `game.moves[height]`.

    Gives the new count. Every promotion counts as a capture, so that the quiescence search sees it.
    """
    side = game.ply & 1
    starts, taken = game.sides[side], game.sides[0] | game.sides[1]
    last_rank = np.uint64(0xFF) << np.uint64(56 - 56 * side)
    while starts:
        start = lowest(starts)
        starts &= starts - ONE
        piece = integer(game.board[start])
        allowed = game.sides[1 - side] if mode == CAPTURE else ~taken
        targets = rules.targets[piece, mode, start] & allowed
        if piece >> 1 == PAWN:
            targets &= ~(last_rank & ~taken)
            if mode == CAPTURE:
                targets |= rules.targets[piece, CAPTURE, start] & game.passant[game.ply]
                promotion = rules.targets[piece, WALK, start] & last_rank & ~taken
                if promotion:
                    game.moves[height, count] = start + 64 * lowest(promotion)
                    count += 1
        while targets:
            target = lowest(targets)
            targets &= targets - ONE
            game.moves[height, count] = start + 64 * target
            count += is_open(rules, piece, mode, start, target, taken)
    return count


@kernel
def becomes(piece: int, target: int) -> int:
    """The piece that stands on `target` once `piece` has moved there."""
    return piece + 2 * QUEEN if piece >> 1 == PAWN and not 8 <= target < 56 else piece


@kernel
def _victim_square(game: Game, piece: int, target: int) -> int:
    return target ^ 8 if piece >> 1 == PAWN and game.passant[game.ply] == bit(target) else target


@kernel
def gain(game: Game, move: int) -> int:
    """What a move adds to the mover's score."""
    start, target = move & 63, move >> 6
    piece = integer(game.board[start])
    square = _victim_square(game, piece, target)
    moved = game.table[becomes(piece, target), target] - game.table[piece, start]
    return moved + game.table[game.board[square], square]


@kernel
def _toggle(game: Game, piece: int, square: int) -> np.uint64:
    """Put a piece on an empty square or lift it off, and give the change to the hash."""
    game.pieces[piece] ^= bit(square)
    game.sides[piece & 1] ^= bit(square)
    game.board[square] ^= piece ^ NO_PIECE
    return mix(np.uint64(64 * piece + square + 1))


@kernel
def make(game: Game, move: int) -> None:
    ply, start, target = game.ply, move & 63, move >> 6
    piece = integer(game.board[start])
    square = _victim_square(game, piece, target)
    victim, key = integer(game.board[square]), game.key[ply]
    game.score[ply + 1] = -game.score[ply] - gain(game, move)
    if victim != NO_PIECE:
        key ^= _toggle(game, victim, square)
    key ^= _toggle(game, piece, start)
    game.key[ply + 1] = key ^ _toggle(game, becomes(piece, target), target)
    is_pawn = piece >> 1 == PAWN
    game.clock[ply + 1] = 0 if is_pawn or victim != NO_PIECE else game.clock[ply] + 1
    game.passant[ply + 1] = bit(target ^ 8) if is_pawn and abs(target - start) == 16 else EMPTY
    game.played[ply, 0], game.played[ply, 1], game.played[ply, 2] = move, piece, victim
    game.ply = ply + 1


@kernel
def unmake(game: Game) -> None:
    game.ply = ply = game.ply - 1
    move, piece, victim = game.played[ply, 0], game.played[ply, 1], game.played[ply, 2]
    _toggle(game, becomes(piece, move >> 6), move >> 6)
    _toggle(game, piece, move & 63)
    if victim != NO_PIECE:
        _toggle(game, victim, _victim_square(game, piece, move >> 6))


@kernel
def repetitions(game: Game) -> int:
    """How often the pieces have stood like this before, with the same side to move."""
    count = 0
    for back in range(4, game.clock[game.ply] + 1, 2):
        count += game.key[game.ply - back] == game.key[game.ply]
    return count


MATE = 100_000
ENDINGS = ("checkmate", "a lasting lead", "stalemate", "repetition", "fifty moves", "length")
CHECKMATE, LEAD, STALEMATE, REPETITION, FIFTY_MOVES, LENGTH = range(len(ENDINGS))
_THREAT = 150
"""One ply from the horizon, the side to move is taken to lose no more centipawns than this."""
_LEAD_PLIES = 8
_NOISE = 9
"""Each game adds its own 0 to 8 centipawns to every entry of the tables, so that no two agree."""


@kernel
def _checks(rules: Rules, game: Game, move: int) -> bool:
    """Whether the moved piece would itself attack the enemy king."""
    start, target = move & 63, move >> 6
    piece = integer(game.board[start])
    king = lowest(game.pieces[2 * KING + 1 - (piece & 1)])
    if not rules.sources[piece, king] & bit(target):
        return False
    taken = (game.sides[0] | game.sides[1]) ^ bit(start)
    return is_open(rules, piece, integer(CAPTURE), target, king, taken)


@kernel
def _take_best(game: Game, height: int, count: int) -> int:
    """Remove the greatest of the first `count` entries of a list, and give its move."""
    best = 0
    for index in range(1, count):
        if game.moves[height, index] > game.moves[height, best]:
            best = index
    move = game.moves[height, best] & 4095
    game.moves[height, best] = game.moves[height, count - 1]
    return move


@kernel
def _order(rules: Rules, game: Game, count: int, prune: bool, floor: int) -> int:
    """Put a priority above each listed move, and give how many are kept.

    With `prune`, moves that give no check go if they gain no more than `floor`, since the opponent
    could stand pat. So do captures of a defended piece by a dearer one.
    """
    enemy = 1 - (game.ply & 1)
    height = game.ply - game.root
    kept = 0
    for index in range(count):
        move = game.moves[height, index]
        priority, victim = gain(game, move), game.board[move >> 6]
        if prune and priority <= floor and not _checks(rules, game, move):
            continue
        stake = rules.worth[game.board[move & 63]]
        if victim != NO_PIECE:
            priority -= stake >> 4
            if stake > rules.worth[victim] + 100 and is_attacked(rules, game, move >> 6, enemy):
                if prune:
                    continue
                priority -= stake
        if move == game.killer[height]:
            priority = MATE if height == 0 else max(priority, 80)
        game.moves[height, kept] = priority << 12 | move
        kept += 1
    return kept


@kernel
def search(rules: Rules, game: Game, depth: int, alpha: int, beta: int) -> int:
    """The score for the side to move. The best move is left in `game.killer`, by height."""
    side = game.ply & 1
    height = game.ply - game.root
    static = game.score[game.ply]
    if height and (game.clock[game.ply] >= 100 or repetitions(game)):
        return 0
    if height == MAX_HEIGHT or rules.stopped:
        return static
    checked = in_check(rules, game, side)
    prune = depth <= 1 and height > 0 and not checked
    best = static if prune else -MATE
    if depth > 0 and prune:
        best -= _THREAT
    if best >= beta:
        return best
    count = list_moves(rules, game, integer(CAPTURE), height, integer(0))
    if depth > 0 or checked:
        count = list_moves(rules, game, integer(WALK), height, count)
    for left in range(_order(rules, game, count, prune, max(alpha, best) - static), 0, -1):
        move = _take_best(game, height, left)
        futile = prune and static + gain(game, move) <= max(alpha, best)
        if futile and not _checks(rules, game, move):
            continue
        make(game, move)
        if in_check(rules, game, side):
            unmake(game)
            continue
        score = -search(rules, game, depth - 1, -beta, -max(alpha, best))
        unmake(game)
        if score > best:
            best = score
            if height == 0 or (score > alpha and game.played[game.ply, 2] == NO_PIECE):
                game.killer[height] = move
            if score >= beta:
                return score
    if best == -MATE:
        return height - MATE if checked else 0
    return max(best, alpha) if prune else best


@kernel
def set_root(rules: Rules, game: Game, seed: int) -> None:
    """Search from the present position, with tables blended for the pieces that are left."""
    pawns = game.pieces[2 * PAWN] | game.pieces[2 * PAWN + 1]
    phase = min(max(popcount((game.sides[0] | game.sides[1]) ^ pawns) - 6, 0), 8)
    for piece in range(NO_PIECE):
        for square in range(64):
            blend = (
                phase * rules.bonus[0, piece, square] + (8 - phase) * rules.bonus[1, piece, square]
            )
            noise = integer(mix(np.uint64(seed + 64 * piece + square)) >> np.uint64(56)) * _NOISE
            game.table[piece, square] = rules.worth[piece] + (blend >> 3) + (noise >> 8)
    game.root, score = game.ply, 0
    for square in range(64):
        piece = game.board[square]
        score += game.table[piece, square] * (1 if piece & 1 == game.ply & 1 else -1)
    game.score[game.ply] = score


@kernel
def play(rules: Rules, game: Game, depth: int, seed: int) -> tuple[float, int]:
    """Play to the end, and give White's score and the index of its cause in ENDINGS.

    So shallow a search cannot always mate, so a lead that lasts four moves wins: 4 pawns, and
    0.15 more for each piece on the board.
    """
    streak = 0
    while game.ply < MAX_PLIES and not rules.stopped:
        set_root(rules, game, seed)
        sign, score = 1 - 2 * (game.ply & 1), 0
        game.killer[0] = 0
        for reach in range(1 + (depth > 1), depth + 1):
            score = search(rules, game, reach, integer(-MATE), integer(MATE))
        if game.killer[0] == 0:
            return (0.5 - sign / 2, CHECKMATE) if score else (0.5, STALEMATE)
        if game.clock[game.ply] >= 100:
            return 0.5, FIFTY_MOVES
        if repetitions(game) >= 2:
            return 0.5, REPETITION
        lead = 400 + 15 * popcount(game.sides[0] | game.sides[1])
        leader = np.sign(sign * score) * (abs(score) >= lead)
        streak = streak + leader if streak * leader > 0 else leader
        if abs(streak) >= _LEAD_PLIES and abs(score) < MATE - MAX_HEIGHT:
            return 0.5 + leader / 2, LEAD
        make(game, game.killer[0])
    return 0.5, LENGTH
