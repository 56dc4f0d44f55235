"""A game in progress, and its moves, for kernels.

There is no castling, and a pawn promotes to a queen. A move is `start + 64 * target`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chessworth.board.bits import EMPTY, ONE, Bitboard, bit, lowest, mix, popcount
from chessworth.compute.kernels import kernel
from chessworth.studies.fairy.method.rules import CAPTURE, KING, NOBODY, PAWN, QUEEN, WALK, Rules

MAX_PLIES = 400
MAX_HEIGHT = 32
"""The most plies that a search looks ahead, captures and checks included."""
_LENGTH = MAX_PLIES + MAX_HEIGHT + 1

integer: Any = np.int64
"""Numba compiles a kernel again for each narrower type or constant that it is called with."""

Game: TypeAlias = Any
_GAME = np.dtype(
    [
        ("men", np.uint64, (NOBODY,)),
        ("sides", np.uint64, (2,)),
        ("board", np.uint8, (64,)),
        ("ply", np.int64),
        # By ply: the hash, the fifty-move clock, the en passant square as a bitboard, the score
        # for the side to move, and the move played with the men that it moved and took.
        ("key", np.uint64, (_LENGTH,)),
        ("clock", np.int64, (_LENGTH,)),
        ("passant", np.uint64, (_LENGTH,)),
        ("score", np.int64, (_LENGTH,)),
        ("played", np.int64, (_LENGTH, 3)),
        # The search's own: centipawns by man and square, and lists of moves by height.
        ("table", np.int32, (NOBODY + 1, 64)),
        ("root", np.int64),
        ("killer", np.int64, (MAX_HEIGHT + 1,)),
        ("moves", np.int64, (MAX_HEIGHT + 1, 512)),
    ],
    align=True,
)


def new_game(board: NDArray[np.uint8]) -> Game:
    """A game from the man on each square, with White to move."""
    game = np.zeros(1, _GAME)[0]
    game["board"] = board
    for square in np.flatnonzero(board != NOBODY).tolist():
        game["men"][board[square]] |= np.uint64(1 << square)
    game["sides"] = game["men"].reshape(-1, 2).sum(axis=0)
    return game


@kernel
def is_open(rules: Rules, man: int, mode: int, start: int, target: int, taken: Bitboard) -> bool:
    """Whether a man reaches one of its `targets`, when the squares `taken` are occupied."""
    if rules.leaps[man, mode, start] & bit(target):
        return True
    row = integer(rules.first_way[man, mode, start, target])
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
    for kind in range(NOBODY // 2):
        starts |= rules.sources[2 * kind + side, square] & game.men[2 * kind + side]
    taken = game.sides[0] | game.sides[1]
    while starts:
        start = lowest(starts)
        if is_open(rules, integer(game.board[start]), integer(CAPTURE), start, square, taken):
            return True
        starts &= starts - ONE
    return False


@kernel
def in_check(rules: Rules, game: Game, side: int) -> bool:
    return is_attacked(rules, game, lowest(game.men[2 * KING + side]), 1 - side)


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
        man = integer(game.board[start])
        allowed = game.sides[1 - side] if mode == CAPTURE else ~taken
        targets = rules.targets[man, mode, start] & allowed
        if man >> 1 == PAWN:
            targets &= ~(last_rank & ~taken)
            if mode == CAPTURE:
                targets |= rules.targets[man, CAPTURE, start] & game.passant[game.ply]
                promotion = rules.targets[man, WALK, start] & last_rank & ~taken
                if promotion:
                    game.moves[height, count] = start + 64 * lowest(promotion)
                    count += 1
        while targets:
            target = lowest(targets)
            targets &= targets - ONE
            game.moves[height, count] = start + 64 * target
            count += is_open(rules, man, mode, start, target, taken)
    return count


@kernel
def becomes(man: int, target: int) -> int:
    """The man that stands on `target` once `man` has moved there."""
    return man + 2 * QUEEN if man >> 1 == PAWN and not 8 <= target < 56 else man


@kernel
def _victim_square(game: Game, man: int, target: int) -> int:
    return target ^ 8 if man >> 1 == PAWN and game.passant[game.ply] == bit(target) else target


@kernel
def gain(game: Game, move: int) -> int:
    """What a move adds to the mover's score."""
    start, target = move & 63, move >> 6
    man = integer(game.board[start])
    square = _victim_square(game, man, target)
    moved = game.table[becomes(man, target), target] - game.table[man, start]
    return moved + game.table[game.board[square], square]


@kernel
def _toggle(game: Game, man: int, square: int) -> np.uint64:
    """Put a man on an empty square or lift it off, and give the change to the hash."""
    game.men[man] ^= bit(square)
    game.sides[man & 1] ^= bit(square)
    game.board[square] ^= man ^ NOBODY
    return mix(np.uint64(64 * man + square + 1))


@kernel
def make(game: Game, move: int) -> None:
    ply, start, target = game.ply, move & 63, move >> 6
    man = integer(game.board[start])
    square = _victim_square(game, man, target)
    victim, key = integer(game.board[square]), game.key[ply]
    game.score[ply + 1] = -game.score[ply] - gain(game, move)
    if victim != NOBODY:
        key ^= _toggle(game, victim, square)
    key ^= _toggle(game, man, start)
    game.key[ply + 1] = key ^ _toggle(game, becomes(man, target), target)
    is_pawn = man >> 1 == PAWN
    game.clock[ply + 1] = 0 if is_pawn or victim != NOBODY else game.clock[ply] + 1
    game.passant[ply + 1] = bit(target ^ 8) if is_pawn and abs(target - start) == 16 else EMPTY
    game.played[ply, 0], game.played[ply, 1], game.played[ply, 2] = move, man, victim
    game.ply = ply + 1


@kernel
def unmake(game: Game) -> None:
    game.ply = ply = game.ply - 1
    move, man, victim = game.played[ply, 0], game.played[ply, 1], game.played[ply, 2]
    _toggle(game, becomes(man, move >> 6), move >> 6)
    _toggle(game, man, move & 63)
    if victim != NOBODY:
        _toggle(game, victim, _victim_square(game, man, move >> 6))


@kernel
def repetitions(game: Game) -> int:
    """How often the men have stood like this before, with the same side to move."""
    count = 0
    for back in range(4, game.clock[game.ply] + 1, 2):
        count += game.key[game.ply - back] == game.key[game.ply]
    return count
