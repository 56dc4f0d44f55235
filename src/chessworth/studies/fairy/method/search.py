"""Alpha-beta with quiescence over piece-square tables, and whole games of it against itself."""

import numpy as np

from chessworth.board.bits import bit, lowest, mix, popcount
from chessworth.compute.kernels import kernel
from chessworth.studies.fairy.method.moves import (
    MAX_HEIGHT,
    MAX_PLIES,
    Game,
    gain,
    in_check,
    integer,
    is_attacked,
    is_open,
    list_moves,
    make,
    repetitions,
    unmake,
)
from chessworth.studies.fairy.method.rules import CAPTURE, KING, NOBODY, PAWN, WALK, Rules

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
    """Whether the moved man would itself attack the enemy king."""
    start, target = move & 63, move >> 6
    man = integer(game.board[start])
    king = lowest(game.men[2 * KING + 1 - (man & 1)])
    if not rules.sources[man, king] & bit(target):
        return False
    taken = (game.sides[0] | game.sides[1]) ^ bit(start)
    return is_open(rules, man, integer(CAPTURE), target, king, taken)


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
    could stand pat. So do captures of a defended man by a dearer one.
    """
    kept, enemy, height = 0, 1 - (game.ply & 1), game.ply - game.root
    for index in range(count):
        move = game.moves[height, index]
        priority, victim = gain(game, move), game.board[move >> 6]
        if prune and priority <= floor and not _checks(rules, game, move):
            continue
        stake = rules.worth[game.board[move & 63]]
        if victim != NOBODY:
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
    side, height, static = game.ply & 1, game.ply - game.root, game.score[game.ply]
    if height and (game.clock[game.ply] >= 100 or repetitions(game)):
        return 0
    if height == MAX_HEIGHT:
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
            if height == 0 or (score > alpha and game.played[game.ply, 2] == NOBODY):
                game.killer[height] = move
            if score >= beta:
                return score
    if best == -MATE:
        return height - MATE if checked else 0
    return max(best, alpha) if prune else best


@kernel
def set_root(rules: Rules, game: Game, seed: int) -> None:
    """Search from the present position, with tables blended for the pieces that are left."""
    pawns = game.men[2 * PAWN] | game.men[2 * PAWN + 1]
    phase = min(max(popcount((game.sides[0] | game.sides[1]) ^ pawns) - 6, 0), 8)
    for man in range(NOBODY):
        for square in range(64):
            blend = phase * rules.bonus[0, man, square] + (8 - phase) * rules.bonus[1, man, square]
            noise = integer(mix(np.uint64(seed + 64 * man + square)) >> np.uint64(56)) * _NOISE
            game.table[man, square] = rules.worth[man] + (blend >> 3) + (noise >> 8)
    game.root, score = game.ply, 0
    for square in range(64):
        man = game.board[square]
        score += game.table[man, square] * (1 if man & 1 == game.ply & 1 else -1)
    game.score[game.ply] = score


@kernel
def play(rules: Rules, game: Game, depth: int, seed: int) -> tuple[float, int]:
    """Play to the end, and give White's score and the index of its cause in ENDINGS.

    So shallow a search cannot always mate, so a lead that lasts four moves wins: 4 pawns, and
    0.15 more for each man on the board.
    """
    streak = 0
    while game.ply < MAX_PLIES:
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
