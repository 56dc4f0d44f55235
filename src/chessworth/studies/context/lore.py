"""Test chess lore on pairs of positions that differ in one feature.

Each maxim edits a position to give one board with its feature and one without. The feature always
belongs to White; Black's cases come from the mirrored board. What an evaluator makes of the feature
is the mean difference over such pairs.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import chess
import numpy as np
from chess import BLACK, WHITE, SquareSet, square_file, square_rank
from numpy.typing import NDArray

from chessworth.board import rules
from chessworth.board.notation import from_boards, to_board, to_fens
from chessworth.board.position import STATE, TURN, Positions
from chessworth.evaluators.protocol import Evaluator
from chessworth.learning.intervals import Interval, mean_interval, paired_interval
from chessworth.search.analysis import Quiescence
from chessworth.search.table import MATERIAL

Pair: TypeAlias = tuple[chess.Board, chess.Board]
"""With the feature, and without it."""

SHIPPED, ENGINE = "shipped net", "the engine"
"""The evaluators that stand beside the arms. No arm can have these names."""
LARGEST_EFFECT = 3.0
"""Pawns at which a pair's difference is cut off: more than that is a tactic, not the feature."""
_RIM = chess.BB_FILE_A | chess.BB_FILE_H
SPARE_PAIRS = 3
"""So many times the wanted pairs are made, as most edits leave something hanging."""


def _pawns(board: chess.Board, colour: chess.Color) -> int:
    return board.pieces_mask(chess.PAWN, colour)


def _file(square: int) -> int:
    return chess.BB_FILES[square_file(square)]


def _files_beside(square: int) -> int:
    return chess.shift_left(_file(square)) | chess.shift_right(_file(square))


def _ranks(first: int, last: int) -> int:
    """Counted from 1, both included."""
    return sum(chess.BB_RANKS[first - 1 : last])


def _ahead(square: int) -> int:
    return _ranks(square_rank(square) + 2, 8)


def _beside(square: int) -> SquareSet:
    return SquareSet(_files_beside(square) & chess.BB_RANKS[square_rank(square)])


def _moved(board: chess.Board, start: int, end: int) -> chess.Board:
    after = board.copy(stack=False)
    after.set_piece_at(end, after.remove_piece_at(start))
    return after


def _isolated(board: chess.Board, colour: chess.Color = WHITE) -> list[int]:
    own = _pawns(board, colour)
    return [pawn for pawn in SquareSet(own) if not own & _files_beside(pawn)]


def _structure(board: chess.Board, colour: chess.Color) -> tuple[int, int]:
    """How many of a side's pawns are isolated, and how many files have any."""
    files = {square_file(pawn) for pawn in board.pieces(chess.PAWN, colour)}
    return len(_isolated(board, colour)), len(files)


def _outpost(board: chess.Board) -> Iterator[Pair]:
    for knight in board.pieces(chess.KNIGHT, WHITE) & _ranks(4, 5) & ~_RIM:
        chasers = _pawns(board, BLACK) & _files_beside(knight)
        guarded = board.attackers_mask(WHITE, knight) & board.pawns
        if not guarded or chasers & _ahead(knight):
            continue
        for pawn in SquareSet(chasers):
            behind = chess.square(square_file(pawn), square_rank(knight) + 2)
            if not board.occupied & (chess.BB_SQUARES[behind] | chess.BB_SQUARES[behind - 8]):
                yield board, _moved(board, pawn, behind)


def _open_file(board: chess.Board) -> Iterator[Pair]:
    for rook in board.pieces(chess.ROOK, WHITE) & chess.BB_RANK_1:
        reach = [rook, *board.attacks(rook) & chess.BB_RANK_1 & ~board.occupied]
        opened = [square for square in reach if not board.pawns & _file(square)]
        for square in opened:
            for closed in _beside(square):
                if closed in reach and _pawns(board, WHITE) & _file(closed):
                    yield _moved(board, rook, square), _moved(board, rook, closed)


def _passed_pawn(board: chess.Board) -> Iterator[Pair]:
    for pawn in board.pieces(chess.PAWN, WHITE) & _ranks(4, 5):
        if _pawns(board, BLACK) & (_file(pawn) | _files_beside(pawn)) & _ahead(pawn):
            continue
        guard_posts = _files_beside(pawn) & _ahead(pawn + 8) & ~board.occupied
        for enemy in board.pieces(chess.PAWN, BLACK):
            for post in _beside(enemy) & guard_posts:
                guarded = _moved(board, enemy, post)
                if _structure(guarded, BLACK) == _structure(board, BLACK):
                    yield board, guarded


def _doubled_pawns(board: chess.Board) -> Iterator[Pair]:
    own = _pawns(board, WHITE)
    for pawn in SquareSet(own):
        if own & _file(pawn) & (chess.BB_SQUARES[pawn] - 1):
            for square in _beside(pawn) & ~board.occupied:
                if not own & _file(square):
                    yield board, _moved(board, pawn, square)


def _isolated_pawn(board: chess.Board) -> Iterator[Pair]:
    isolated = _isolated(board)
    for pawn in isolated:
        for helper in board.pieces(chess.PAWN, WHITE) & ~_file(pawn) & ~_ahead(pawn):
            for square in _beside(helper) & _files_beside(pawn) & ~board.occupied:
                joined = _moved(board, helper, square)
                if len(_isolated(joined)) < len(isolated):
                    yield board, joined


def _bishop_pair(board: chess.Board) -> Iterator[Pair]:
    bishops = board.pieces(chess.BISHOP, WHITE)
    is_pair = len(bishops) == 2 and len(bishops & chess.BB_DARK_SQUARES) == 1
    if is_pair and len(board.pieces(chess.KNIGHT, WHITE)) < 2:
        for bishop in bishops:
            swapped = board.copy(stack=False)
            swapped.set_piece_at(bishop, chess.Piece(chess.KNIGHT, WHITE))
            yield board, swapped


def _shelter(board: chess.Board) -> Iterator[Pair]:
    castled = board.pieces(chess.KING, WHITE) & (chess.BB_B1 | chess.BB_G1)
    for king in castled if board.pieces(chess.QUEEN, BLACK) else ():
        shield = king + 8
        can_advance = not (board.piece_at(shield + 8) or board.piece_at(shield + 16))
        if can_advance and shield in board.pieces(chess.PAWN, WHITE):
            yield board, _moved(board, shield, shield + 16)


@dataclass(frozen=True)
class LoreTest:
    name: str
    says: str
    control: str
    """What the feature is compared with."""
    is_good: bool
    pairs: Callable[[chess.Board], Iterator[Pair]]


MAXIMS = (
    LoreTest(
        "Outpost",
        "A guarded knight is stronger where no pawn can chase it.",
        "an enemy pawn is put back, from where it could chase the knight",
        True,
        _outpost,
    ),
    LoreTest(
        "Open file",
        "A rook belongs on an open file.",
        "the rook stands one file along, behind its own pawn",
        True,
        _open_file,
    ),
    LoreTest(
        "Passed pawn",
        "A pawn is worth more when no enemy pawn can stop it.",
        "an enemy pawn stands one file nearer, and guards its path",
        True,
        _passed_pawn,
    ),
    LoreTest(
        "Doubled pawns",
        "Two pawns on one file are a weakness.",
        "the front pawn stands on the next file",
        False,
        _doubled_pawns,
    ),
    LoreTest(
        "Isolated pawn",
        "A pawn with no neighbour is a weakness.",
        "another pawn stands one file nearer, and can support it",
        False,
        _isolated_pawn,
    ),
    LoreTest(
        "Bishop pair",
        "Two bishops are better than a bishop and a knight.",
        "one bishop is a knight",
        True,
        _bishop_pair,
    ),
    LoreTest(
        "King's shelter",
        "While the enemy has a queen, the pawn before the castled king should stay at home.",
        "that pawn stands two squares further on",
        True,
        _shelter,
    ),
)


@dataclass(frozen=True)
class Lore:
    """What one maxim's feature is worth, in pawns for its owner."""

    name: str
    says: str
    control: str
    is_good: bool
    pairs: int
    effects: dict[str, Interval]
    """By the name of the evaluator."""
    example: tuple[str, str]
    """The FENs of a typical pair, with the feature and without it."""
    example_effects: dict[str, float]
    beyond_baseline: dict[str, Interval]
    """Each effect less the baseline's, pair by pair; empty if there is no baseline."""

    def holds(self, evaluator: str) -> bool | None:
        """Whether the evaluator agrees with the maxim; None if the interval cannot tell."""
        gains = self.effects[evaluator].exceeds(0)
        return None if gains is None else gains == self.is_good


def _is_quiet(positions: Positions) -> NDArray[np.bool_]:
    """Whoever were to move, there would be a legal move, no check, and no material to win."""
    quiet = np.ones(len(positions), np.bool_)
    passed = positions.copy()
    passed[:, STATE] ^= TURN
    for each in (positions, rules.cleaned(passed)):
        quiet &= rules.playable(each) & ~rules.in_check(each) & (rules.degree(each) > 0)
        settled = Quiescence(MATERIAL).evaluate(each).pawns
        quiet &= np.isclose(settled, MATERIAL.evaluate(each).pawns)
    return quiet


def find_pairs(
    maxim: LoreTest, boards: list[chess.Board], wanted: int
) -> tuple[NDArray[np.intp], Positions, Positions]:
    """Up to `wanted` quiet pairs, one to a board: its index, and the positions with and without."""
    random = np.random.default_rng(0)
    origins: list[int] = []
    chosen: list[Pair] = []
    for index, board in enumerate(boards):
        if pairs := list(maxim.pairs(board)):
            origins.append(index)
            chosen.append(pairs[random.integers(len(pairs))])
        if len(chosen) == SPARE_PAIRS * wanted:
            break
    having = rules.cleaned(from_boards(pair[0] for pair in chosen))
    lacking = rules.cleaned(from_boards(pair[1] for pair in chosen))
    kept = np.flatnonzero(_is_quiet(having) & _is_quiet(lacking))[:wanted]
    return np.array(origins, np.intp)[kept], having[kept], lacking[kept]


def measure_lore(
    positions: Positions,
    games: NDArray[np.uint32],
    judges: Mapping[str, Evaluator],
    wanted: int,
    baseline: str | None = None,
) -> list[Lore]:
    """Every maxim for which the positions give pairs from at least two games."""
    # Castling rights go, so that moving a rook does not also cost the right.
    stripped = positions.copy()
    stripped[:, STATE] &= TURN
    boards = [view for board in map(to_board, stripped) for view in (board, board.mirror())]

    found = []
    for maxim in MAXIMS:
        origins, having, lacking = find_pairs(maxim, boards, wanted)
        differences = np.array(
            [
                judge.evaluate(having).pawns - judge.evaluate(lacking).pawns
                for judge in judges.values()
            ]
        ).clip(-LARGEST_EFFECT, LARGEST_EFFECT)
        known = np.flatnonzero(np.isfinite(differences).all(axis=0))
        differences, groups = differences[:, known], games[origins[known] // 2]
        if len(set(groups)) < 2:
            continue

        by_judge = dict(zip(judges, differences, strict=True))
        beyond = {}
        if baseline in by_judge:
            for name, row in by_judge.items():
                beyond[name] = paired_interval(row, by_judge[baseline], groups)
        typical = np.abs(differences.T - differences.mean(axis=1)).sum(axis=1).argmin()
        first, second = to_fens(np.array([having[known[typical]], lacking[known[typical]]]))
        found.append(
            Lore(
                maxim.name,
                maxim.says,
                maxim.control,
                maxim.is_good,
                pairs=len(known),
                effects={name: mean_interval(row, groups) for name, row in by_judge.items()},
                example=(first, second),
                example_effects={name: float(row[typical]) for name, row in by_judge.items()},
                beyond_baseline=beyond,
            )
        )
    return found
