"""Score two models on the same held-out positions, and find where and why they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.notation import to_fens
from chessworth.board.position import Positions, from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.lab.provenance import data_hash
from chessworth.lab.record import TrainingRecord, may_have_trained_on
from chessworth.lab.references import LocatedModel
from chessworth.lab.registry import declared, load
from chessworth.lab.task import Predictions, Task
from chessworth.lab.tracking import flattened
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.learning.saved import SavedModel, damaged
from chessworth.search.table import middlegame_share

MOST_CATEGORIES = 10
EXAMPLES = 6
"""Half of them favour each model."""
_PHASES = np.array(["endgame", "middlegame", "opening"])
_PHASE_ENDS = (1 / 3, 5 / 6)
"""Shares of the pieces, pawns aside, that are still on the board."""


@dataclass(frozen=True)
class Changes:
    """What differed between two trainings."""

    params: dict[str, list[Any]]
    """By dotted name, the first model's value and the second's."""
    code: list[str]
    """The source files, plug-ins and libraries that differ."""
    data: bool
    """Whether they were trained on different datasets."""


@dataclass(frozen=True)
class CategoryDifference:
    """The comparison within one kind of ending, or one phase."""

    name: str
    positions: int
    first: float
    second: float
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Disagreement:
    """A position in which one model's error is far greater. Values are on the target's scale."""

    fen: str
    target: float
    first: float
    second: float


@dataclass(frozen=True)
class Comparison:
    """Two models' MSEs on the same positions. Intervals are 95%, over games."""

    models: list[str]
    study: str
    split: str
    first: float
    second: float
    difference: float
    """The first MSE less the second."""
    low: float
    high: float
    better: Literal["first", "second"] | None
    """None if the interval holds 0."""
    positions: int
    games: int
    left_out: int
    """Positions of the split that are not scored, as one of the models trained on them."""
    seed_spread: float | None
    """The wider range of validation MSEs among a model's seeds, or None if it is unknown."""
    within_seed_spread: bool | None
    """Whether seeds alone give as large a difference; None where that cannot be told."""
    changed: Changes
    target: str
    """What the models predict, in words."""
    by_category: list[CategoryDifference]
    examples: list[Disagreement]
    sentence: str
    notes: list[str]


@dataclass(frozen=True)
class Candidate:
    """A saved model with the record of its training."""

    located: LocatedModel
    model: SavedModel
    record: TrainingRecord

    @classmethod
    def of(cls, located: LocatedModel) -> Self:
        model = SavedModel.load(located.folder)
        if model.study not in declared("tasks"):
            raise ChessworthError(
                f"{located.name} is a model of the study {model.study}, which has no arms. Name "
                f"one of {', '.join(declared('tasks'))}."
            )
        return cls(located, model, TrainingRecord.load(located.folder, located.name))

    def predictions(self, rows: pl.DataFrame, rival: Self) -> Predictions:
        task: type[Task[Any, Any]] = load("tasks", self.model.study)
        try:
            with self.located.plugins():
                return task.comparable_predictions(self.model, rival.model, rows)
        except (KeyError, ValueError, TypeError, RuntimeError) as error:
            raise damaged(self.located.folder, error) from error


def _unseen(rows: pl.DataFrame, candidates: Sequence[Candidate], data: str) -> pl.DataFrame:
    """The rows that no candidate trained on. A game that it mostly knows goes as a whole."""
    seen = np.zeros(rows.height, bool)
    for candidate in candidates:
        if candidate.record.data != data:
            seen |= may_have_trained_on(candidate.located.folder, from_frame(rows))
    game = np.unique(rows["group"].to_numpy(), return_inverse=True)[1]
    share_seen = np.bincount(game, seen) / np.bincount(game)
    return rows.filter(~seen & (share_seen[game] < 0.5))


def _changes(first: TrainingRecord, second: TrainingRecord) -> Changes:
    one, other = (dict(flattened(record.params)) for record in (first, second))
    params = {name: [one.get(name), other.get(name)] for name in sorted(one | other)}
    files = sorted(first.code | second.code)
    return Changes(
        params={name: pair for name, pair in params.items() if pair[0] != pair[1]},
        code=[name for name in files if first.code.get(name) != second.code.get(name)],
        data=first.data != second.data,
    )


def _by_category(
    kinds: NDArray[np.str_], first: Predictions, second: Predictions, games: NDArray[Any]
) -> list[CategoryDifference]:
    names, counts = np.unique(kinds, return_counts=True)
    common = names[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]].tolist()
    masks = {name: kinds == name for name in common} | {"others": ~np.isin(kinds, common)}
    return [
        CategoryDifference(
            name,
            len(np.unique(first.rows[mask])),
            float(first.errors[mask].mean()),
            float(second.errors[mask].mean()),
            *mean_interval((first.errors - second.errors)[mask], games[mask]),
        )
        for name, mask in masks.items()
        if mask.any()
    ]


def _examples(
    positions: Positions, first: Predictions, second: Predictions, games: NDArray[Any]
) -> list[Disagreement]:
    """Where each model gains most, with one position at most from a game."""
    examples = []
    for gain in (second.errors - first.errors, first.errors - second.errors):
        order = np.argsort(-gain, kind="stable")
        best_of_game = order[np.sort(np.unique(games[order], return_index=True)[1])]
        for index in best_of_game[gain[best_of_game] > 0][: EXAMPLES // 2]:
            (fen,) = to_fens(positions[index : index + 1])
            values = first.targets[index], first.predicted[index], second.predicted[index]
            examples.append(Disagreement(fen, *map(float, values)))
    return examples


def _sentence(names: list[str], mses: list[float], difference: Interval, split: str) -> str:
    if mses[0] == mses[1] and difference.low == difference.high:
        return f"{names[0]} and {names[1]} give the same answers on the {split} positions."
    worse = difference.exceeds(0)
    if worse is None:
        return (
            f"Neither model is clearly better: the {split} MSE of {names[0]} differs from that of "
            f"{names[1]} by {difference.shown('+.4f')}."
        )
    winner, loser = (1, 0) if worse else (0, 1)
    gain = 1 - mses[winner] / mses[loser]
    least, most = sorted(abs(end) / mses[loser] for end in (difference.low, difference.high))
    return (
        f"{names[winner]} is better than {names[loser]}: its {split} MSE is {gain:.1%} lower "
        f"({least:.1%} to {most:.1%})."
    )


def _seed_spread(candidates: Sequence[Candidate], difference: float) -> float | None:
    """The wider range of a model's seeds. One model's alone serves only if it covers this."""
    by_seed = [candidate.record.val_mse_by_seed for candidate in candidates]
    counts = [len(errors) for errors in by_seed]
    spread = max(float(np.ptp(errors)) for errors in by_seed)
    if min(counts) > 1 or (max(counts) > 1 and abs(difference) <= spread):
        return spread
    return None


def _about_seeds(spread: float | None, difference: float) -> str:
    if spread is None:
        return (
            "The spread between seeds is unknown, as a model was trained with only one. Set "
            "`seeds: 3` to measure it."
        )
    if abs(difference) > spread:
        return f"The difference exceeds the spread between seeds, {spread:.4f}."
    return f"The difference is within the spread between seeds, {spread:.4f}, so it may be luck."


def paired_comparison(one: Candidate, other: Candidate, split: str) -> Comparison:
    """On the current project's positions of this split."""
    candidates = one, other
    names = [candidate.located.name for candidate in candidates]
    if one.model.study != other.model.study:
        raise ChessworthError(
            f"{names[0]} is a model of the task {one.model.study}, and {names[1]} of "
            f"{other.model.study}. They predict different things, so name two of one task."
        )
    task: type[Task[Any, Any]] = load("tasks", one.model.study)
    held_out = task.held_out(split)
    rows = _unseen(held_out, candidates, data_hash(task.dataset))
    if rows["group"].n_unique() < 2:
        raise ChessworthError(
            f"Too few of the {held_out.height:,} {split} positions are new to both models, as one "
            "trained on another split. Train both on the present one with `dvc repro`."
        )

    first, second = one.predictions(rows, other), other.predictions(rows, one)
    positions = from_frame(rows)[first.rows]
    games = rows["group"].to_numpy()[first.rows]
    mses = [float(first.errors.mean()), float(second.errors.mean())]
    difference = mean_interval(first.errors - second.errors, games)
    worse = difference.exceeds(0)
    kinds = task.categories(positions)
    if kinds is None:
        kinds = _PHASES[np.digitize(middlegame_share(positions), _PHASE_ENDS)]

    spread = _seed_spread(candidates, difference.value)
    notes = [_about_seeds(spread, difference.value)]
    if left_out := held_out.height - rows.height:
        notes.append(
            f"{left_out:,} of the {held_out.height:,} {split} positions are left out, as one of "
            "the models had other data, and may have trained on them."
        )
    if split == "test":
        notes.append("These are test positions. A choice made on them spoils the test scores.")
    return Comparison(
        models=names,
        study=task.study,
        split=split,
        first=mses[0],
        second=mses[1],
        difference=difference.value,
        low=difference.low,
        high=difference.high,
        better=None if worse is None else "second" if worse else "first",
        positions=len(np.unique(first.rows)),
        games=len(np.unique(games)),
        left_out=left_out,
        seed_spread=spread,
        within_seed_spread=None if spread is None else abs(difference.value) <= spread,
        changed=_changes(one.record, other.record),
        target=first.meaning or task.target,
        by_category=_by_category(kinds, first, second, games),
        examples=_examples(positions, first, second, games),
        sentence=_sentence(names, mses, difference, split),
        notes=notes,
    )
