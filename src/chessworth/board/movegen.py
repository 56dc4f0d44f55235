"""Legal moves of one position, for kernels. `board.rules` has the functions for arrays.

A move is a uint16: from | to << 6 | promotion << 12, where the promotion is 0, or KNIGHTS to
QUEENS. Castling is the king's move of two squares. 0 is no move.
"""

import numpy as np
from numpy.typing import NDArray

from chessworth.board.attacks import (
    BETWEEN,
    BISHOP_RAYS,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    ROOK_RAYS,
    Row,
    attacked_by,
    attackers,
    bishop_attacks,
    checkers,
    occupancy,
    pawn_attacks,
    rook_attacks,
    side,
    whites_turn,
)
from chessworth.board.bits import BACK_RANKS, EMPTY, FULL, ONE, Bitboard, bit, lowest
from chessworth.board.position import (
    BISHOPS,
    CASTLING,
    EP_SHIFT,
    KINGS,
    KNIGHTS,
    PAWNS,
    QUEENS,
    ROOKS,
    STATE,
    TURN,
    WHITE,
)
from chessworth.compute.kernels import kernel

MAX_MOVES = 512
"""Room for the moves of any position with at most 16 pieces a side."""

CASTLING_KINGS = (4, 4, 60, 60)
CASTLING_ROOKS = (7, 0, 63, 56)
"""Home squares for the rights K, Q, k and q."""

_RIGHTS_KEPT = np.full(64, CASTLING, np.uint64)
for _right, _squares in enumerate(zip(CASTLING_KINGS, CASTLING_ROOKS, strict=True)):
    _RIGHTS_KEPT[list(_squares)] &= ~np.uint64(2 << _right)


@kernel
def en_passant_takers(row: Row, square: int) -> Bitboard:
    """The mover's pawns that can legally take en passant on `square`."""
    white = whites_turn(row)
    own = side(row, white)
    victim = bit(square - 8 if white else square + 8)
    takers = pawn_attacks(bit(square), not white) & row[PAWNS] & own
    legal = EMPTY
    while takers:
        taker = bit(lowest(takers))
        takers ^= taker
        blockers = occupancy(row) ^ taker ^ victim ^ bit(square)
        if not attackers(row, not white, lowest(row[KINGS] & own), blockers) & ~victim:
            legal |= taker
    return legal


@kernel
def _pinned(row: Row, king: int, own: Bitboard, enemy: Bitboard) -> tuple[Bitboard, Bitboard]:
    """The pin lines, pinner included: those along ranks and files, and those along diagonals."""
    straight, diagonal = EMPTY, EMPTY
    snipers = enemy & (
        (ROOK_RAYS[king] & (row[ROOKS] | row[QUEENS]))
        | (BISHOP_RAYS[king] & (row[BISHOPS] | row[QUEENS]))
    )
    while snipers:
        sniper = lowest(snipers)
        snipers &= snipers - ONE
        line = BETWEEN[king, sniper]
        shields = line & (own | enemy)
        if shields & own and not shields & (shields - ONE):
            if ROOK_RAYS[king] & bit(sniper):
                straight |= line | bit(sniper)
            else:
                diagonal |= line | bit(sniper)
    return straight, diagonal


@kernel
def _targets(row: Row, start: int, straight: Bitboard, diagonal: Bitboard) -> Bitboard:
    """Where the piece on `start`, no king, may go given the pin lines; its own side included."""
    piece, blockers, white = bit(start), occupancy(row), whites_turn(row)
    # A pinned piece keeps to its line. No move leads from one pin line to another of its kind.
    along = EMPTY if piece & diagonal else straight if piece & straight else FULL
    across = EMPTY if piece & straight else diagonal if piece & diagonal else FULL
    if piece & row[PAWNS]:
        step = 8 if white else -8
        pushes = bit(start + step) & ~blockers
        if pushes and start >> 3 == (1 if white else 6):
            pushes |= bit(start + 2 * step) & ~blockers
        return (pushes & along) | (pawn_attacks(piece, white) & blockers & across)
    if piece & row[KNIGHTS]:
        return KNIGHT_ATTACKS[start] & along & across
    targets = EMPTY
    if not piece & row[BISHOPS]:
        targets |= rook_attacks(start, blockers) & along
    if not piece & row[ROOKS]:
        targets |= bishop_attacks(start, blockers) & across
    return targets


@kernel
def _king_targets(row: Row, king: int, own: Bitboard, danger: Bitboard) -> Bitboard:
    targets = KING_ATTACKS[king] & ~own & ~danger
    if row[STATE] & CASTLING and not danger & bit(king):
        first = 0 if whites_turn(row) else 2
        for right in range(first, first + 2):
            end = king + 2 if right == first else king - 2
            if (
                row[STATE] & bit(right + 1)
                and not BETWEEN[king, CASTLING_ROOKS[right]] & occupancy(row)
                and not (BETWEEN[king, end] | bit(end)) & danger
            ):
                targets |= bit(end)
    return targets


@kernel
def generate(row: Row, moves: NDArray[np.uint16]) -> int:
    """Write the legal moves of a playable position into `moves`, and return their number."""
    white = whites_turn(row)
    own, enemy = side(row, white), side(row, not white)
    king = lowest(row[KINGS] & own)
    danger = attacked_by(row, not white, (own | enemy) ^ bit(king))
    count = 0
    targets = _king_targets(row, king, own, danger)
    while targets:
        moves[count] = king | lowest(targets) << 6
        count += 1
        targets &= targets - ONE

    pieces = own ^ bit(king)
    if not pieces:
        return count
    allowed = ~own
    if danger & bit(king):
        checks = checkers(row, white)
        allowed = EMPTY if checks & (checks - ONE) else checks | BETWEEN[king, lowest(checks)]
    straight, diagonal = _pinned(row, king, own, enemy)
    while pieces:
        start = lowest(pieces)
        pieces &= pieces - ONE
        targets = _targets(row, start, straight, diagonal) & allowed
        promotes = bool(bit(start) & row[PAWNS]) and bool(targets & BACK_RANKS)
        while targets:
            move = start | lowest(targets) << 6
            targets &= targets - ONE
            if promotes:
                for kind in range(KNIGHTS, KINGS):
                    moves[count] = move | kind << 12
                    count += 1
            else:
                moves[count] = move
                count += 1

    square = np.int64(row[STATE] >> EP_SHIFT)
    takers = en_passant_takers(row, int(square)) if square else EMPTY
    while takers:
        moves[count] = lowest(takers) | square << 6
        count += 1
        takers &= takers - ONE
    return count


@kernel
def with_state(row: Row, state: np.uint64) -> Row:
    return row[0], row[1], row[2], row[3], row[4], row[5], row[6], state


@kernel
def _moved(board: Bitboard, origin: Bitboard, target: Bitboard) -> Bitboard:
    return (board ^ origin) | target if board & origin else board & ~target


@kernel
def play(row: Row, move: np.uint16) -> Row:
    """The position after a legal move."""
    code = np.int64(move)
    start, end, promotion = int(code & 63), int(code >> 6 & 63), code >> 12
    origin, target, white = bit(start), bit(end), whites_turn(row)
    pawns, knights = _moved(row[PAWNS], origin, target), _moved(row[KNIGHTS], origin, target)
    bishops, rooks = _moved(row[BISHOPS], origin, target), _moved(row[ROOKS], origin, target)
    queens, kings = _moved(row[QUEENS], origin, target), _moved(row[KINGS], origin, target)
    whites = _moved(row[WHITE], origin, target)
    skipped = 0
    if origin & row[PAWNS]:
        if promotion:
            pawns ^= target
            knights |= target if promotion == KNIGHTS else EMPTY
            bishops |= target if promotion == BISHOPS else EMPTY
            rooks |= target if promotion == ROOKS else EMPTY
            queens |= target if promotion == QUEENS else EMPTY
        elif end == np.int64(row[STATE] >> EP_SHIFT):
            victim = bit(end - 8 if white else end + 8)
            pawns ^= victim
            whites &= ~victim
        elif abs(end - start) == 16:
            skipped = (start + end) >> 1
    elif origin & row[KINGS] and abs(end - start) == 2:
        hop = bit(start + 3 if end > start else start - 4) | bit((start + end) >> 1)
        rooks ^= hop
        whites ^= hop if white else EMPTY
    state = (row[STATE] & _RIGHTS_KEPT[start] & _RIGHTS_KEPT[end]) | (EMPTY if white else TURN)
    after = (pawns, knights, bishops, rooks, queens, kings, whites, state)
    if skipped and en_passant_takers(after, skipped):
        return with_state(after, state | np.uint64(skipped) << EP_SHIFT)
    return after
