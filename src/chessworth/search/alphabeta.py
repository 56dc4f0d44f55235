"""Alpha-beta with quiescence, in negamax form. It gives the same score as plain minimax.

A score is for the side to move, in units of 1 / PAWN. A searcher is one NumPy record, which holds
its evaluation, its limits and all its scratch space, so that kernels pass it on as one pointer.
"""

import time
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from chessworth.board.attacks import (
    Row,
    attacked_by,
    attackers,
    checkers,
    kind_at,
    load,
    occupancy,
    side,
    store,
    whites_turn,
)
from chessworth.board.bits import BACK_RANKS, EMPTY, FULL, ONE, bit, lowest, mix, popcount
from chessworth.board.movegen import MAX_MOVES, generate, play
from chessworth.board.position import (
    BISHOPS,
    EP_SHIFT,
    KINGS,
    KNIGHTS,
    PAWNS,
    QUEENS,
    ROOKS,
    STATE,
    WHITE,
)
from chessworth.board.walks import is_dead
from chessworth.compute.kernels import kernel
from chessworth.search import nnue
from chessworth.search.nnue import MAX_PLY
from chessworth.search.table import FULL_PHASE, PieceSquareTable

PAWN = 1000 * FULL_PHASE
MATE = 1 << 40
"""Less the number of plies to the mate."""
MAX_DEPTH, FIFTY_MOVES, NO_LIMIT = 40, 100, 1 << 62
UNKNOWN = -NO_LIMIT
"""What a term returns for a position that it cannot value yet."""
_GRACE = 50_000
"""The nodes for which the first iteration may run past the deadline."""

_KILLER, _CAPTURE, _FIRST = 1 << 40, 1 << 41, 1 << 52

_WORTH = np.array([1, 3, 3, 5, 9, 0])

SEARCHER = np.dtype(
    [
        ("net", nnue.NET),  # a residual to add to the table, unless its width is 0
        ("values", np.int64, (2, 6, 64)),  # by colour (1 is White), for White; see `pack`
        ("terms", np.uint64),  # the address of a C function that adds to the table, or 0
        ("context", np.uint64),  # that function's first argument; the position's words follow
        ("last_term", np.int64),  # its last value, which stands in where it is UNKNOWN
        ("guesses", np.int64),  # how often that happened
        ("every_capture", np.bool_),  # whether quiescence tries the risky captures too
        ("max_depth", np.int64),
        ("max_nodes", np.int64),  # another thread may lower this to stop the search
        ("movetime", np.int64),  # in nanoseconds, or 0
        ("deadline", np.int64),  # as `now`; another thread may lower this too
        ("stopped", np.bool_),
        ("nodes", np.int64),
        ("depth", np.int64),  # of the last iteration that finished
        ("score", np.int64),  # its result
        ("salt", np.uint64),  # breaks ties between moves at the root
        ("root", np.int64),  # the root's fifty-move clock, and its index in `history`
        ("history", np.uint64, (FIFTY_MOVES + MAX_PLY + 1, 8)),
        ("barred", np.uint8, KINGS << 12),  # by move code: not to be tried at the root
        ("best", np.uint16),
        ("killers", np.uint16, MAX_PLY),
        ("moves", np.uint16, (MAX_PLY, MAX_MOVES)),
        ("priorities", np.int64, (MAX_PLY, MAX_MOVES)),
    ],
    align=True,
)
Searcher: TypeAlias = Any
"""A record of SEARCHER."""


def pack(pawns: NDArray[np.float64]) -> NDArray[np.int64]:
    """Join the two phases of the first axis, so that one addition updates both. See `blend`."""
    middlegame, endgame = np.rint(1000 * pawns).astype(np.int64)
    return (middlegame << 32) + endgame


def searcher(table: PieceSquareTable, depth: int | None, nodes: int | None) -> Searcher:
    record = np.zeros(1, SEARCHER)[0]
    packed = pack(table.values)
    record["values"] = -packed[:, np.arange(64) ^ 56], packed
    record["max_depth"] = MAX_DEPTH if depth is None else depth
    record["max_nodes"] = NO_LIMIT if nodes is None else nodes
    record["deadline"] = NO_LIMIT
    return record


def _typed_call(typing_context: Any, address: Any, context: Any, row: Any) -> Any:
    """Call the C function at `address`. So terms are compiled apart, and only when they play."""

    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, pointer = ir.IntType(64), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(word, [pointer, *[word] * 8]).as_pointer()
        words = [builder.extract_value(arguments[2], index) for index in range(8)]
        function = builder.inttoptr(arguments[0], kind)
        return builder.call(function, [builder.inttoptr(arguments[1], pointer), *words])

    return types.int64(address, context, row), emit


_call: Any = intrinsic(_typed_call)
_clock_gettime: Any = types.ExternalFunction("clock_gettime", types.intc(types.intc, types.voidptr))
_MONOTONIC = time.CLOCK_MONOTONIC


@kernel
def now() -> int:
    """The monotonic clock, in nanoseconds."""
    reading = np.empty(2, np.int64)
    _clock_gettime(_MONOTONIC, reading.ctypes)
    return reading[0] * 10**9 + reading[1]


@kernel
def phase_of(row: Row) -> int:
    minors = popcount(row[KNIGHTS] | row[BISHOPS])
    return min(minors + 2 * popcount(row[ROOKS]) + 4 * popcount(row[QUEENS]), FULL_PHASE)


@kernel
def blend(packed: int, phase: int) -> int:
    """The score at a phase, of a sum of values that `pack` made."""
    middlegame = (packed + (1 << 31)) >> 32
    return middlegame * phase + (packed - (middlegame << 32)) * (FULL_PHASE - phase)


@kernel
def table_sum(s: Searcher, row: Row) -> int:
    total, pieces = 0, occupancy(row)
    while pieces:
        square = lowest(pieces)
        pieces &= pieces - ONE
        total += s["values"][int(row[WHITE] & bit(square) != EMPTY), kind_at(row, square), square]
    return total


@kernel
def _kind(row: Row, square: int) -> int:
    """As `kind_at`, with no branch to mispredict; a pawn where the square is empty."""
    ones = row[KNIGHTS] | row[ROOKS] | row[KINGS]
    twos, fours = row[BISHOPS] | row[ROOKS], row[QUEENS] | row[KINGS]
    at = np.uint64(square)
    return int(np.int64((ones >> at & ONE) + (twos >> at & ONE) * 2 + (fours >> at & ONE) * 4))


@kernel
def evaluate(s: Searcher, row: Row, total: int, ply: int) -> int:
    """The static score of `row`, whose `table_sum` is `total`."""
    white, phase = whites_turn(row), phase_of(row)
    score = blend(total, phase)
    if s["terms"]:
        term = _call(s["terms"], s["context"], row)
        if term == UNKNOWN:
            s["guesses"] += 1
        else:
            s["last_term"] = term
        score += s["last_term"]
    score = score if white else -score
    if s["net"]["width"]:
        score += nnue.output(s["net"], ply, white, phase) * PAWN // nnue.ONE_PAWN
    return score


@kernel
def set_root(s: Searcher, row: Row) -> int:
    """Work out the accumulators at ply 0 from the whole board, and return its `table_sum`."""
    if s["net"]["width"]:
        for white in (True, False):
            nnue.refresh(s["net"], int(np.int64(0)), row, white)  # a literal would compile twice
    return table_sum(s, row)


@kernel
def follow(s: Searcher, row: Row, move: np.uint16, after: Row, total: int, ply: int) -> int:
    """As `set_root` for `after` at `ply`, but from what `move` changed since the ply before."""
    start, end, mover = int(move & 63), int(move >> 6 & 63), whites_turn(row)
    kind, arrived, victim = _kind(row, start), _kind(after, end), _kind(row, end)
    captures = occupancy(row) & bit(end) != EMPTY
    # Castling and en passant change a third square.
    special = (occupancy(row) ^ occupancy(after)) & ~bit(end) != bit(start)
    if s["net"]["width"]:
        for white in (True, False):
            view, own = nnue.view_of(after, white), white == mover
            if special or (own and kind == KINGS and (start ^ end) & 4):
                nnue.refresh(s["net"], ply, after, white)
                continue
            plus = nnue.feature(view, own, arrived, end)
            minus = nnue.feature(view, own, kind, start)
            captured = nnue.feature(view, not own, victim, end) if captures else nnue.NO_FEATURE
            nnue.update(s["net"], ply, white, plus, minus, captured)
    if special:
        return table_sum(s, after)
    values, colour = s["values"], int(mover)
    total += values[colour, arrived, end] - values[colour, kind, start]
    return total - values[1 - colour, victim, end] if captures else total


@kernel
def repetitions(s: Searcher, row: Row, index: int, clock: int) -> int:
    """How often the position at `index` of the history has stood before."""
    count = 0
    for earlier in range(index - 4, index - clock - 1, -2):
        if s["history"][earlier, WHITE] == row[WHITE] and load(s["history"], earlier) == row:
            count += 1
    return count


@kernel
def _captures(s: Searcher, row: Row, ply: int) -> int:
    """As `generate`, for captures and queenings alone, and with no regard to the mover's king."""
    white, occupied, count = whites_turn(row), occupancy(row), 0
    pieces, enemy = side(row, white), side(row, not white)
    passed = bit(np.int64(row[STATE] >> EP_SHIFT)) & ~ONE  # type: ignore[arg-type]
    pawns = row[PAWNS] & pieces
    pushes = (pawns << np.uint64(8) if white else pawns >> np.uint64(8)) & BACK_RANKS & ~occupied
    targets = (enemy & ~row[KINGS] & attacked_by(row, white, occupied)) | passed | pushes
    while targets:
        end = lowest(targets)
        targets &= targets - ONE
        takers = attackers(row, white, end, occupied) & (pawns if passed & bit(end) else FULL)
        takers = bit(end - 8 if white else end + 8) if pushes & bit(end) else takers
        while takers:
            start = lowest(takers)
            takers &= takers - ONE
            queens = pawns & bit(start) != EMPTY and BACK_RANKS & bit(end) != EMPTY
            s["moves"][ply, count] = start | end << 6 | QUEENS * queens << 12
            count += 1
    return count


@kernel
def _order(s: Searcher, row: Row, ply: int, count: int, everything: bool) -> int:
    """Rank the moves, and return how many are left to try.

    First come captures, of the most valuable victim by the least valuable attacker; then the move
    that last caused a cutoff at this ply; then the others, by what they gain in the table. A
    capture of a cheaper piece that is defended comes last, and in quiescence not at all.
    """
    white, phase, occupied, kept = whites_turn(row), phase_of(row), occupancy(row), 0
    for index in range(count):
        move = s["moves"][ply, index]
        start, end, promotion = move & 63, move >> 6 & 63, move >> 12
        kind, victim = _kind(row, start), _kind(row, end)
        if promotion or occupied & bit(end) or (kind == PAWNS and (start ^ end) & 7):
            priority = _CAPTURE + 8 * (victim + promotion) - kind
            if _WORTH[kind] > _WORTH[victim] and attackers(
                row, not white, end, occupied ^ bit(start)
            ):
                if not (everything or s["every_capture"]):
                    continue
                priority -= _CAPTURE + _KILLER
        elif move == s["killers"][ply]:
            priority = _KILLER
        else:
            gain = s["values"][int(white), kind, end] - s["values"][int(white), kind, start]
            priority = blend(gain if white else -gain, phase)
        if ply == 0:
            if s["barred"][move]:
                continue
            noise = np.int64(mix(s["salt"] + np.uint64(move)) >> np.uint64(56))
            priority = _FIRST if move == s["best"] else 256 * priority + noise
        s["moves"][ply, kept], s["priorities"][ply, kept] = move, priority
        kept += 1
    return kept


@kernel
def _take_next(s: Searcher, ply: int, left: int) -> np.uint16:
    """Remove and return the most promising of the `left` moves not yet tried."""
    top = -NO_LIMIT
    for index in range(left):
        top = max(top, (s["priorities"][ply, index] << 9) + index)
    move = s["moves"][ply, top & 511]
    s["moves"][ply, top & 511] = s["moves"][ply, left - 1]
    s["priorities"][ply, top & 511] = s["priorities"][ply, left - 1]
    return move


@kernel
def _count_node(s: Searcher) -> None:
    s["nodes"] += 1
    reads_clock = s["nodes"] & 255 == 0 and (s["depth"] > 0 or s["nodes"] > _GRACE)
    if s["nodes"] > s["max_nodes"] or (reads_clock and _is_late(s)):
        s["stopped"] = True


@kernel
def _is_late(s: Searcher) -> bool:
    return s["deadline"] != NO_LIMIT and now() > s["deadline"]


@kernel
def negamax(
    s: Searcher, row: Row, total: int, clock: int, depth: int, ply: int, alpha: int, beta: int
) -> int:
    """The score of `row`, whose `table_sum` is `total`. It is void once the search has stopped.

    At depth 0 a side that is not in check may stand on the evaluation, or capture or queen.
    """
    _count_node(s)
    white, index = whites_turn(row), s["root"] + ply
    if ply and (is_dead(row) or repetitions(s, row, index, clock)):
        return 0
    in_check = checkers(row, white) != EMPTY
    if ply and clock >= FIFTY_MOVES and not (in_check and generate(row, s["moves"][ply]) == 0):
        return 0

    best, everything = -MATE, depth > 0 or in_check
    if not everything or ply == MAX_PLY - 1:
        best = evaluate(s, row, total, ply)
        if best >= beta or ply == MAX_PLY - 1:
            return best

    count = generate(row, s["moves"][ply]) if everything else _captures(s, row, ply)
    if count == 0 and everything:
        return ply - MATE if in_check else 0
    store(s["history"], index, row)
    for left in range(_order(s, row, ply, count, everything), 0, -1):
        move = _take_next(s, ply, left)
        after = play(row, move)
        if not everything and checkers(after, white):
            continue
        captures = occupancy(row) & bit(int(move >> 6 & 63)) != EMPTY
        ticks = 0 if captures or row[PAWNS] != after[PAWNS] else clock + 1
        changed = follow(s, row, move, after, total, ply + 1)
        score = -negamax(s, after, changed, ticks, depth - 1, ply + 1, -beta, -max(alpha, best))
        if s["stopped"]:
            if ply == 0 and not s["best"]:
                s["best"] = move
            break
        if score > best:
            best = score
            if ply == 0:
                s["best"] = move
            if score >= beta:
                if not captures:
                    s["killers"][ply] = move
                break
    return best


@kernel
def search(s: Searcher, row: Row, depth: int) -> int:
    """One iteration from the root, which tries `best` first and leaves its choice there."""
    zero, infinity = np.int64(0), np.int64(MATE)  # as literals they would compile a second copy
    return negamax(s, row, set_root(s, row), s["root"], depth, zero, -infinity, infinity)  # type: ignore[arg-type]


@kernel
def begin(s: Searcher, clock: int) -> None:
    """Start on a move. The game's positions must stand in `history`, up to the fifty-move clock."""
    s["root"], s["nodes"], s["stopped"] = clock, 0, False
    s["best"], s["depth"], s["score"], s["guesses"] = 0, 0, 0, 0
    s["deadline"] = now() + s["movetime"] if s["movetime"] else NO_LIMIT


@kernel
def deepen(s: Searcher, row: Row) -> bool:
    """Search one ply deeper, and say whether the search for this move is over.

    An iteration with `guesses` leaves no trace, so it can be repeated once the term knows more.
    """
    s["guesses"] = 0
    if s["depth"] and _is_late(s):
        return True
    best, nodes, killers = s["best"], s["nodes"], s["killers"].copy()
    score = search(s, row, s["depth"] + 1)
    if s["guesses"]:
        s["best"], s["nodes"], s["stopped"] = best, nodes, False
        for ply in range(MAX_PLY):
            s["killers"][ply] = killers[ply]
        return False
    if s["stopped"]:
        return True
    s["depth"], s["score"] = s["depth"] + 1, score
    return s["depth"] >= s["max_depth"] or abs(score) >= MATE - s["depth"]
