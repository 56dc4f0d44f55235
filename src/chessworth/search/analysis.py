"""The one search, on any evaluator: for a board, or for a batch of positions to settle.

Tables and NNUE nets are evaluated inside the compiled search. Any other evaluator answers only in
batches, so the search runs ahead of it. Where it meets a leaf with no value, it notes the leaf and
guesses. The noted leaves, of many searches at once, are evaluated in one call, and the iteration is
repeated until it needs no guess. Its result is then exactly that of alpha-beta on that evaluator.
"""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import chess
import numba
import numpy as np
from numba import carray  # type: ignore[attr-defined]
from numpy.typing import NDArray

from chessworth.board.attacks import load, store, whites_turn
from chessworth.board.notation import from_boards, from_move, to_move
from chessworth.board.position import Positions, white_to_move
from chessworth.board.rules import playable
from chessworth.board.symmetry import hash_row
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import cached_beside, kernel
from chessworth.compute.progress import note
from chessworth.evaluators.protocol import (
    Evaluation,
    Evaluator,
    complete,
    lichess_score,
    mate_pawns,
)
from chessworth.evaluators.rules import RuledEvaluator, with_rules
from chessworth.search.alphabeta import (
    FIFTY_MOVES,
    MATE,
    PAWN,
    UNKNOWN,
    Searcher,
    begin,
    blend,
    deepen,
    evaluate,
    phase_of,
    search,
    searcher,
    set_root,
    table_sum,
)
from chessworth.search.nnue import MAX_PLY, Nnue
from chessworth.search.table import MATERIAL, MAX_PAWNS, PieceSquareTable

MAX_LEAVES, _MAX_NOTED, _CHAINS = 1 << 20, 1 << 14, 1 << 14
_SETTLED_AT_ONCE, _SETTLING_NODES = 1000, 200_000

_LEAVES = np.dtype(
    [
        # A hash table with chains. Its entries count from 1, and 0 ends a chain.
        ("known", np.int64),  # the entries up to this have values
        ("count", np.int64),  # the others are in `noted`
        ("heads", np.int32, _CHAINS),
        ("next", np.int32, MAX_LEAVES),
        ("keys", np.uint64, MAX_LEAVES),
        ("values", np.int64, MAX_LEAVES),  # for White, less the searcher's table
        ("noted", np.uint64, (_MAX_NOTED, 8)),
    ],
    align=True,
)


def _look_up(pointer: Any, p: Any, n: Any, b: Any, r: Any, q: Any, k: Any, w: Any, s: Any) -> int:
    """A leaf's value. One that has none is noted, if there is room."""
    leaves, row = carray(pointer, 1, _LEAVES)[0], (p, n, b, r, q, k, w, s)
    key = hash_row(row)
    chain = key & np.uint64(_CHAINS - 1)
    entry = leaves["heads"][chain]
    while entry and leaves["keys"][entry] != key:
        entry = leaves["next"][entry]
    if entry:
        return leaves["values"][entry] if entry <= leaves["known"] else UNKNOWN
    noted = leaves["count"] - leaves["known"]
    if noted < _MAX_NOTED:
        store(leaves["noted"], noted, row)
        leaves["count"] += 1
        leaves["keys"][leaves["count"]] = key
        leaves["next"][leaves["count"]] = leaves["heads"][chain]
        leaves["heads"][chain] = leaves["count"]
    return UNKNOWN


@functools.cache
def compiled_term(function: Any) -> Any:
    """A function of a pointer and a position's eight words, as a searcher can call it."""
    signature = numba.int64(numba.types.voidptr, *[numba.uint64] * 8)
    with cached_beside(function):
        return numba.cfunc(signature, cache=True, error_model="numpy")(function)


class Term(Protocol):
    """Compiled code that adds to a table or a net: White's advantage, in units of 1 / PAWN."""

    @property
    def name(self) -> str: ...

    def compile(self) -> tuple[Any, NDArray[np.void]]:
        """A `compiled_term`, and new memory for its first argument to point to."""


class Iteration(NamedTuple):
    """From the side to move."""

    depth: int
    move: chess.Move
    score: int
    nodes: int
    """In this iteration and those before it."""

    @property
    def pawns(self) -> float:
        return self.score / PAWN

    @property
    def mate(self) -> int | None:
        """Moves to mate, negative for the side that is mated."""
        plies = MATE - abs(self.score)
        return int(np.sign(self.score)) * ((plies + 1) // 2) if plies <= MAX_PLY else None


@contextmanager
def compiling(say: Callable[[str], None] = note) -> Iterator[None]:
    """Say why the block takes long, if it does."""
    notice = threading.Timer(2, say, ["Compiling the search, which happens only once."])
    notice.start()
    try:
        yield
    finally:
        notice.cancel()


def is_compiled(evaluator: Evaluator) -> bool:
    return isinstance(evaluator, PieceSquareTable | Nnue)


class Search:
    """A searcher, with the memory that it points into. `movetime` is in seconds."""

    def __init__(
        self,
        evaluator: Evaluator,
        depth: int | None = None,
        nodes: int | None = None,
        movetime: float | None = None,
        term: Term | None = None,
    ) -> None:
        self.evaluator = evaluator
        if isinstance(evaluator, Nnue):
            self.record = searcher(evaluator.base, depth, nodes)
            evaluator.fill(self.record["net"])
        elif isinstance(evaluator, PieceSquareTable):
            self.record = searcher(evaluator, depth, nodes)
        else:
            self.record = searcher(MATERIAL, depth, nodes)  # which guides the guesses
            self._attach(compiled_term(_look_up), np.zeros(1, _LEAVES))
        if term:
            if not is_compiled(evaluator):
                raise ChessworthError(f"Only a table or an nnue net can play with +{term.name}.")
            self._attach(*term.compile())
        self.record["movetime"] = 0 if movetime is None else max(1, round(1e9 * movetime))

    def _attach(self, function: Any, context: NDArray[np.void]) -> None:
        self.context = context[0]
        self.record["terms"] = function.address
        self.record["context"] = context.ctypes.data

    def hurry(self) -> None:
        """End the search for this move as if its time were up. Any thread may call this."""
        self.record["deadline"] = 0

    def abandon(self) -> None:
        """End this search and all later ones at their first node. Any thread may call this."""
        self.record["max_nodes"] = 0

    def forget_leaves(self) -> None:
        if not is_compiled(self.evaluator):
            self.context["known"] = self.context["count"] = self.context["heads"] = 0

    def set_board(self, board: chess.Board, only: Sequence[chess.Move] = ()) -> None:
        """Start the clock. The board's moves count for repetitions. `only` limits the root's."""
        record, clock = self.record, min(board.halfmove_clock, FIFTY_MOVES)
        begin(record, clock)
        self.forget_leaves()
        earlier = board.copy(stack=clock)
        record["history"] = 0
        for back in range(1, len(earlier.move_stack) + 1):
            earlier.pop()
            record["history"][clock - back] = from_boards([earlier])[0]
        record["barred"] = bool(only)
        record["barred"][[from_move(move) for move in only]] = False
        self._row = tuple(from_boards([board])[0]) if any(board.legal_moves) else None

    def iterations(self) -> Iterator[Iteration]:
        """Each iteration on that board, up to the limits; none if there is no legal move.

        An iteration that is cut short gives its move, with the depth and score of the one before.
        """
        record, over = self.record, False
        while self._row and not over:
            over = deepen(record, self._row)
            if record["guesses"]:
                evaluate_leaves([self])
                continue
            depth, score, nodes = (int(record[name]) for name in ("depth", "score", "nodes"))
            yield Iteration(depth, to_move(record["best"]), score, nodes)

    def analyse(self, board: chess.Board, only: Sequence[chess.Move] = ()) -> Iteration | None:
        """The last iteration; None if there is no legal move."""
        self.set_board(board, only)
        found = list(self.iterations())
        return found[-1] if found else None


@kernel
def _remember(s: Searcher, leaves: Any, pawns: NDArray[np.float64]) -> None:
    """Give the noted leaves their values."""
    for index in range(len(pawns)):
        row = load(leaves["noted"], index)
        table = blend(table_sum(s, row), phase_of(row))
        leaves["values"][leaves["known"] + 1 + index] = round(PAWN * pawns[index]) - table
    leaves["known"] = leaves["count"]


def evaluate_leaves(searches: Sequence[Search]) -> None:
    """Evaluate in one call what some searches on one evaluator have noted."""
    stores = [each.context for each in searches]
    noted = [leaves["noted"][: leaves["count"] - leaves["known"]] for leaves in stores]
    evaluator, positions = with_rules(searches[0].evaluator), np.concatenate(noted)
    pawns = complete(evaluator.evaluate_unfinished(positions), evaluator, positions).advantage
    pawns = np.clip(pawns, -MAX_PAWNS, MAX_PAWNS, dtype=np.float64)
    start = 0
    for each, rows in zip(searches, noted, strict=True):
        _remember(each.record, each.context, pawns[start : start + len(rows)])
        start += len(rows)
        if each.context["count"] + _MAX_NOTED >= MAX_LEAVES:
            each.forget_leaves()
            each.hurry()


@kernel
def _settle(
    s: Searcher, positions: Positions, scores: NDArray[np.float64], unsettled: NDArray[np.bool_]
) -> None:
    """Fill in the mover's score for each unsettled position, or NaN where there is none."""
    zero = int(np.int64(0))  # a literal would compile a second copy of the search
    for index in range(len(positions)):
        if not unsettled[index]:
            continue
        begin(s, zero)
        score = search(s, load(positions, index), zero)
        scores[index] = np.nan if s["stopped"] else score
        unsettled[index] = s["guesses"] > 0


class Quiescence(RuledEvaluator):
    """A static evaluator's value once captures, queenings and checks have been played out.

    The mover may decline every capture, but must answer a check. There is no value for a position
    that cannot be played, as where the side that is not to move is in check, nor where the
    captures take over 200,000 nodes to settle.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.name = evaluator, evaluator.name

    def evaluate_unfinished(self, positions: Positions) -> Evaluation:
        positions = np.require(positions, requirements=["C", "W"])
        settling = Search(self.evaluator, nodes=_SETTLING_NODES)
        settling.record["every_capture"] = True
        scores = np.full(len(positions), np.nan)
        for start in range(0, len(positions), _SETTLED_AT_ONCE):
            rows = slice(start, start + _SETTLED_AT_ONCE)
            _settle_all(settling, positions[rows], scores[rows])

        scores *= np.where(white_to_move(positions), 1, -1)
        plies = MATE - np.abs(scores)
        mate = np.where(plies <= MAX_PLY, np.sign(scores) * ((plies + 1) // 2), np.nan)
        pawns = np.where(np.isnan(mate), scores / PAWN, mate_pawns(mate))
        return Evaluation(lichess_score(pawns), pawns, np.zeros(len(positions), np.uint16), mate)


def _settle_all(settling: Search, positions: Positions, scores: NDArray[np.float64]) -> None:
    unsettled = playable(positions)
    settling.forget_leaves()
    _settle(settling.record, positions, scores, unsettled)
    while unsettled.any():
        evaluate_leaves([settling])
        if not settling.context["count"]:  # the leaves did not fit, so take them one at a time
            for index in np.flatnonzero(unsettled):
                _settle_all(settling, positions[index : index + 1], scores[index : index + 1])
            return
        _settle(settling.record, positions, scores, unsettled)


@kernel
def _static_scores(s: Searcher, positions: Positions) -> NDArray[np.int64]:
    scores = np.empty(len(positions), np.int64)
    for index in range(len(positions)):
        row = load(positions, index)
        score = evaluate(s, row, set_root(s, row), int(np.int64(0)))
        scores[index] = score if whites_turn(row) else -score
    return scores


def static_pawns(evaluator: PieceSquareTable | Nnue, positions: Positions) -> NDArray[np.float64]:
    """White's advantage as the search works it out at a leaf, in integers."""
    positions = np.require(positions, requirements=["C", "W"])
    return _static_scores(Search(evaluator).record, positions) / PAWN
