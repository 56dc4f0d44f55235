"""Whose side a file's labels are from, and in what unit: by its format, or else by its data."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from chessworth.board.attacks import Row, attackers, checkers, kind_at, load, occupancy, whites_turn
from chessworth.board.bits import bit, lowest, popcount
from chessworth.board.movegen import MAX_MOVES, generate
from chessworth.board.position import (
    KINGS,
    PAWNS,
    WHITE,
    Positions,
    material_counts,
    white_to_move,
)
from chessworth.compute.errors import ChessworthError
from chessworth.compute.kernels import kernel
from chessworth.compute.progress import note, warn
from chessworth.labelled.layouts import (
    CENTIPAWN,
    PAWN,
    STOCKFISH_NO_SCORE,
    STOCKFISH_UNIT,
    Layout,
    View,
)
from chessworth.labelled.records import Records

Unit: TypeAlias = Literal["pawns", "cp"] | Annotated[float, Field(gt=0)]
Values: TypeAlias = NDArray[np.float64]

_UNITS = {"pawns": PAWN, "cp": CENTIPAWN}
_POINTS = np.array([1, 3, 3, 5, 9, 100])
_CODES = (
    {0.0: 0.0, 0.5: 0.5, 1.0: 1.0},
    {-1.0: 0.0, 0.0: 0.5, 1.0: 1.0},
    {0.0: 0.0, 1.0: 0.5, 2.0: 1.0},
    {-2.0: 0.0, -1.0: 0.5, 0.0: 0.5, 1.0: 0.5, 2.0: 1.0},
)
"""Ways to number a loss, a draw and a win. The last is Syzygy's."""
_MATE_SCORES = {"binpack": 32000, "plain": 32000, "epd": 32767}
"""By format, the score of a mate on the board. Each ply before the mate takes 1 from it."""
_MAX_MATE_PLIES = 246
_CLEAR = 2.5
"""Standard errors by which evidence must differ from chance."""
_PER_POINT = (0.4, 2.6)
"""The least and most pawns by which scores usually rise with a point of material."""


@kernel
def _exchange(row: Row, move: int, gains: NDArray[np.int64]) -> int:
    """The points that a move wins, after the captures on its square: static exchange evaluation."""
    start, end, promotion = move & 63, move >> 6 & 63, move >> 12
    blockers, white = occupancy(row), whites_turn(row)
    standing = promotion or kind_at(row, start)
    gains[0] = _POINTS[promotion] - _POINTS[PAWNS]
    if blockers & bit(end):
        gains[0] += _POINTS[kind_at(row, end)]
    elif not promotion:  # en passant
        gains[0] = _POINTS[PAWNS]
    depth = 0
    while True:
        blockers ^= bit(start)
        white = not white
        takers = attackers(row, white, end, blockers) & blockers & ~bit(end)
        if not takers:
            break
        depth += 1
        gains[depth] = _POINTS[standing] - gains[depth - 1]
        standing = PAWNS
        while not takers & row[standing]:
            standing += 1
        start = lowest(takers & row[standing])
    for step in range(depth, 0, -1):
        gains[step - 1] = min(gains[step - 1], -gains[step])
    return gains[0]


@kernel
def _changes_material(row: Row, move: int) -> bool:
    start, end = move & 63, move >> 6 & 63
    pawn_takes = row[PAWNS] & bit(start) and (start ^ end) & 7
    return bool(occupancy(row) & bit(end)) or bool(pawn_takes) or move >> 12 > 0


@kernel
def is_quiet(positions: Positions, moves: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Whether the game goes on, the mover is not in check, and no capture or promotion gains.

    Nor may the position's own move, unless that is 0, be a capture or a promotion.
    """
    quiet = np.zeros(len(positions), np.bool_)
    legal, gains = np.empty(MAX_MOVES, np.uint16), np.empty(33, np.int64)
    for index in range(len(positions)):
        row, own_move = load(positions, index), int(np.int64(moves[index]))
        if checkers(row, whites_turn(row)) or (own_move and _changes_material(row, own_move)):
            continue
        count = generate(row, legal)
        quiet[index] = count > 0
        for code in legal[:count]:
            move = int(np.int64(code))
            if _changes_material(row, move) and _exchange(row, move, gains) > 0:
                quiet[index] = False
                break
    return quiet


@kernel
def continues_game(positions: Positions) -> NDArray[np.bool_]:
    """Whether each row looks like the game of the row before: half the pieces have not moved."""
    result = np.zeros(len(positions), np.bool_)
    for index in range(1, len(positions)):
        before, after = load(positions, index - 1), load(positions, index)
        changed = before[WHITE] ^ after[WHITE]
        for kind in range(KINGS + 1):
            changed |= before[kind] ^ after[kind]
        pieces = popcount(occupancy(before))
        unmoved = popcount(occupancy(before) & ~changed)
        result[index] = 2 * unmoved >= pieces and popcount(occupancy(after)) <= pieces + 1
    return result


@dataclass(frozen=True)
class LabelScale:
    """How to read one file's labels. `view` and `unit` are None if it has no scores."""

    view: View | None = None
    unit: float | None = None
    result_view: View | None = None
    result_codes: int = 0
    """An index into `_CODES`."""

    @property
    def unit_name(self) -> str | float | None:
        return next((name for name, size in _UNITS.items() if size == self.unit), self.unit)

    def applied(self, records: Records) -> Records:
        """With White's `score` in pawns, `mate` and `result`. Rows that do not fit are rejected."""
        codes = _CODES[self.result_codes]
        score, result = pl.col("score"), pl.col("result")
        is_odd = ~result.is_in(list(codes))
        known = ", ".join(f"{code:g}" for code in codes)
        reasons = [pl.when(is_odd).then(pl.format(f"The result {{}} is none of {known}.", result))]
        if self.view is None:
            has_score = score.is_not_null() | pl.col("mate").is_not_null()
            late = pl.lit("It has a score, unlike the first rows.")
            reasons.append(pl.when(has_score).then(late))
        if self.result_view is None:
            late = pl.lit("It has a result, unlike the first rows.")
            reasons.append(pl.when(result.is_not_null()).then(late))
        records = records.without(pl.coalesce(reasons))

        movers = pl.Series(np.where(white_to_move(records.positions), 1, -1).astype(np.int32))
        sign = movers if self.view == "mover" else 1
        if self.result_codes:
            result = result.replace_strict(codes, return_dtype=pl.Float64)
        if self.result_view == "mover":
            result = (result - 0.5) * movers + 0.5
        labels = records.labels.with_columns(
            score=pl.when(pl.col("mate").is_null()).then(score * sign / (self.unit or 1) + 0.0),
            mate=pl.col("mate") * sign,
            result=result,
        )
        return replace(records, labels=labels)


def without_marks(records: Records, layout: Layout) -> Records:
    """Turn a score that stands for a mate into `mate`, and one that stands for none into null."""
    score, mate = pl.col("score"), pl.col("mate")
    if layout.format in _MATE_SCORES:
        plies = _MATE_SCORES[layout.format] - score.abs()
        moves = (score.sign() * ((plies + 1) // 2)).cast(pl.Int32, strict=False)
        mate = pl.coalesce(mate, pl.when(plies.is_between(0, _MAX_MATE_PLIES)).then(moves))
    if layout.unit == STOCKFISH_UNIT:
        score = pl.when(score.abs() != STOCKFISH_NO_SCORE).then(score)
    return replace(records, labels=records.labels.with_columns(score=score, mate=mate))


def with_stockfish_unit(layout: Layout, sample: list[Records]) -> Layout:
    """A table made from a binpack gives itself away by Stockfish's mark for no score."""
    is_marked = any((part.labels["score"] == STOCKFISH_NO_SCORE).any() for part in sample)
    return replace(layout, unit=STOCKFISH_UNIT) if is_marked and layout.unit is None else layout


class Evidence:
    """What a file's first rows say of its labels."""

    def __init__(self, sample: list[Records], is_whole_file: bool) -> None:
        positions = np.concatenate([part.positions for part in sample])
        labels = pl.concat(part.labels for part in sample)
        self.scores: Values = labels["score"].to_numpy()
        self.results: Values = labels["result"].to_numpy()
        mates = labels["mate"].cast(pl.Float64).to_numpy()
        self.leads: Values = np.sign(np.where(np.isnan(mates), self.scores, mates))
        """1, 0 or -1 by the score or the mate."""
        self.movers = np.where(white_to_move(positions), 1, -1)
        counts = material_counts(positions).astype(np.int64)
        material = (counts[:, :6] - counts[:, 6:]) @ _POINTS
        quiet = is_quiet(positions, np.zeros(len(positions), np.uint16))
        self.material: Values = np.where(quiet, material, np.nan)
        """White's lead, where no capture is about to change it."""
        self._replies = continues_game(positions)[1:] & (np.diff(self.movers) != 0)
        self._is_whole_file = is_whole_file

    def view(self, leads: Values, reference: Values) -> View | None:
        """The view of `leads`, if it is clear. `reference` is some measure of White's lead."""
        if self._is_whole_file and not np.nan_to_num(leads[self.movers < 0]).any():
            return "white"  # both views would give the same
        views = {self._view_by_reference(leads, reference), self._view_by_neighbours(leads)} - {
            None
        }
        return views.pop() if len(views) == 1 else None

    def _view_by_reference(self, leads: Values, reference: Values) -> View | None:
        """The views agree where White is to move, so those rows show whether labels follow it.

        Among tactics they do not. Where they do, the rows with Black to move tell the view.
        """
        white, black = (
            _correlation(leads[rows], reference[rows].clip(-3, 3))
            for rows in (self.movers > 0, self.movers < 0)
        )
        if white <= 0 or not black:
            return None
        return "white" if black > 0 else "mover"

    def _view_by_neighbours(self, leads: Values) -> View | None:
        """From one move of a game to the next, White's score keeps its sign. The mover's flips."""
        products = (leads[1:] * leads[:-1])[self._replies]
        kept, flipped = np.sum(products > 0), np.sum(products < 0)
        if abs(kept - flipped) <= max(_CLEAR * math.sqrt(kept + flipped), (kept + flipped) / 3):
            return None
        return "white" if kept > flipped else "mover"

    def unit(self, view: View) -> float | None:
        """Pawns or centipawns, if the scores' size fits one of them."""
        scores = self.scores * (self.movers if view == "mover" else 1)
        sizes = np.abs(scores[np.nan_to_num(scores) != 0])
        if not len(sizes):
            return PAWN
        if len(sizes) >= 30 and sizes.max() <= 1:
            return None  # chances of winning, perhaps
        unequal = (np.abs(self.material) >= 1) & (np.abs(self.material) <= 5) & ~np.isnan(scores)
        if np.sum(unequal) >= 30 and _correlation(np.sign(scores), self.material.clip(-3, 3)) > 0:
            per_point = np.median(scores[unequal] / self.material[unequal])
            low, high = _PER_POINT
            return next((unit for unit in _UNITS.values() if low <= per_point / unit <= high), None)
        typical, are_whole = np.median(sizes), np.all(sizes % 1 == 0)
        if are_whole:
            return CENTIPAWN if 15 <= typical <= 1000 else None
        return PAWN if typical <= 10 else None


def _correlation(first: Values, second: Values) -> float:
    """Pearson's, over the rows that have both; or 0 if it is weak, or may be chance."""
    both = ~np.isnan(first + second)
    first, second = first[both], second[both]
    if len(first) < 5 or not np.ptp(first) or not np.ptp(second):
        return 0
    value = float(np.corrcoef(first, second)[0, 1])
    standard_errors = math.atanh(min(abs(value), 0.95)) * math.sqrt(len(first) - 3)
    return value if abs(value) >= 0.2 and standard_errors >= _CLEAR else 0


def settle(
    name: str, layout: Layout, evidence: Evidence, view: View | None, unit: Unit | None
) -> LabelScale:
    """The scale of a file's labels, given what the user asked for. It says what it chose."""
    scale = LabelScale()
    reference = evidence.material
    if not np.isnan(evidence.leads).all():
        chosen = _score_view(name, layout, evidence, view)
        scale = LabelScale(chosen, _unit(name, layout, evidence, chosen, unit))
        reference = evidence.leads * (evidence.movers if chosen == "mover" else 1)
    if np.isnan(evidence.results).all():
        return replace(scale, result_view=layout.result_view)

    codes = _result_codes(evidence.results)
    if layout.result_view:
        return replace(scale, result_view=layout.result_view, result_codes=codes)

    results = pl.Series(evidence.results).replace_strict(_CODES[codes], default=np.nan).to_numpy()
    shown = evidence.view(results - 0.5, reference)
    # Beside scores, --view speaks of those, and results are often from the other side.
    result_view = (shown or scale.view) if scale.view else (view or shown)
    if result_view is None:
        raise _unclear_view(name, "results")
    loss, *_, win = _CODES[codes]
    note(f"{name}: results are read from {_side(result_view)} side, from {loss:g} to {win:g}.")
    return replace(scale, result_view=result_view, result_codes=codes)


def _result_codes(results: Values) -> int:
    """The first of `_CODES` that explains the results as well as any, but for stray cells."""
    fits = [np.isin(results, list(codes)).sum() for codes in _CODES]
    stray = min(max(fits) / 50, 3 + max(fits) / 1000)
    return next(index for index, count in enumerate(fits) if count >= max(fits) - stray)


def _side(view: View) -> str:
    return "White's" if view == "white" else "the mover's"


def _unclear_view(name: str, labels: str) -> ChessworthError:
    return ChessworthError(
        f"{name} does not show whose side its {labels} are from. Give `--view white` or "
        "`--view mover` (in params.yaml, positions.view)."
    )


def _score_view(name: str, layout: Layout, evidence: Evidence, asked: View | None) -> View:
    has_black = np.nan_to_num(evidence.leads[evidence.movers < 0]).any()
    shown = evidence.view(evidence.leads, evidence.material)
    is_contradicted = has_black and shown not in (None, layout.view)
    if layout.is_standard and layout.view:
        if layout.format == "epd" and is_contradicted:  # some programs write White's score as `ce`
            if asked is None:
                raise ChessworthError(
                    f"{name} is EPD, whose `ce` is the mover's, but its scores look like White's. "
                    "Give `--view white` or `--view mover` (in params.yaml, positions.view)."
                )
            return asked
        if asked not in (None, layout.view):
            warn(f"{name}: its format fixes the side of its scores, so --view is unused.")
        return layout.view
    if asked:
        if has_black and shown not in (None, asked):
            warn(f"{name}: --view is {asked}, but the scores look like {_side(shown or asked)}.")
        return asked
    if (view := shown or layout.view) is None:
        raise _unclear_view(name, "scores")
    note(f"{name}: scores are read from {_side(view)} side. --view changes that.")
    return view


def _unit(name: str, layout: Layout, evidence: Evidence, view: View, asked: Unit | None) -> float:
    given = _UNITS[asked] if isinstance(asked, str) else asked
    if layout.is_standard and layout.unit and layout.unit != STOCKFISH_UNIT:
        if given not in (None, layout.unit):
            warn(f"{name}: its format fixes the unit of its scores, so --unit is unused.")
        return layout.unit
    if given:
        return given
    if layout.format == "pipes" and evidence.unit(view) == PAWN:
        unit: float | None = PAWN
    else:
        unit = layout.unit or evidence.unit(view)
    if unit is None:
        raise ChessworthError(
            f"{name} does not show the unit of its scores. Give `--unit pawns`, `--unit cp`, or "
            "the number of units in a pawn (in params.yaml, positions.unit)."
        )
    words = {PAWN: "pawns", CENTIPAWN: "centipawns"}.get(unit, f"units of 1/{unit:g} pawn")
    note(f"{name}: scores are read as {words}. --unit changes that.")
    return unit
