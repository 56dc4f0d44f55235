"""The adjusted method: a ridge regression of the evaluation on all the pieces at once.

    evaluation = the move + the sum over White's pieces of (mean + square) - the same for Black's

Only the squares' parts are shrunk. This module finds the optimum exactly; `nets.AdjustedNet` is
the same model in Lightning.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chessworth.board.position import KINGS, material_counts
from chessworth.studies.squares.method.estimate import Estimate
from chessworth.studies.squares.method.sample import (
    CLASSICAL,
    PIECE,
    PLACEMENTS,
    Floats,
    Matrix,
    Sample,
    cells,
    indicator,
    ranks,
    scale_rows,
)

FOLDS = 5
FREE_PENALTY, FREE_SPREAD = 0.1, 3.0
"""Terms that are not shrunk still get a tenth of a position's pull, towards the classical value
or zero. Games with no queen imbalance then give 9 with a standard error of 3, and not a failure.
"""


def folds(sample: Sample, seed: int) -> NDArray[np.int8]:
    """Each position's fold. A game lies in one fold, and the folds hold equally many games."""
    order = np.random.default_rng(seed).permutation(sample.games)
    return (order % FOLDS).astype(np.int8)[ranks(sample.group)]


def material_lead(sample: Sample) -> NDArray[np.int8]:
    """Shape (n, 5): White's lead in pawns, knights, bishops, rooks and queens."""
    counts = material_counts(sample.positions).astype(np.int8)
    return counts[:, :KINGS] - counts[:, 6 : 6 + KINGS]


def material(sample: Sample) -> Floats:
    """Columns for White's lead in each of five pieces, the move, and a player's strength."""
    return np.column_stack([material_lead(sample), sample.turn, sample.strength()])


@dataclass(frozen=True)
class Ridge:
    """A regression on a sample. Its first columns are the piece values and other free terms."""

    sample: Sample
    columns: Callable[[Sample], Matrix]
    """The design matrix of any part of the sample."""
    free: int
    """How many free terms there are."""
    shrinkage: float

    @cached_property
    def design(self) -> Matrix:
        return self.columns(self.sample)

    def chunks(self) -> Iterator[tuple[slice, Sample, Matrix]]:
        for at, chunk in self.sample.chunks():
            yield at, chunk, self.design if chunk is self.sample else self.columns(chunk)

    @cached_property
    def penalty(self) -> Floats:
        size = self.columns(self.sample.where(slice(1))).shape[1]
        return np.where(np.arange(size) < self.free, FREE_PENALTY, self.shrinkage)

    def _moments(self, labels: Floats, fold: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """Each fold's Gram matrix, and its columns' products with the labels."""
        size = len(self.penalty)
        grams, moments = np.zeros((FOLDS, size, size)), np.zeros((FOLDS, size))
        for at, _, design in self.chunks():
            for index in np.unique(fold[at]):
                chosen = np.flatnonzero(fold[at] == index)
                rows = design[chosen]
                grams[index] += (rows.T @ rows).toarray()
                moments[index] += rows.T @ labels[at][chosen]
        return grams, moments

    def _solve(self, gram: Floats, moment: Floats) -> Floats:
        pulled = moment + self.penalty * np.pad(CLASSICAL, (0, len(moment) - len(CLASSICAL)))
        return np.linalg.solve(gram + np.diag(self.penalty), pulled).astype(np.float64)

    def fit(self, labels: Floats) -> Floats:
        grams, moments = self._moments(labels, np.zeros(len(labels), np.int8))
        return self._solve(grams[0], moments[0])

    def cross_fit(self, labels: Floats, fold: NDArray[np.int8]) -> tuple[Floats, Floats, Floats]:
        """The coefficients, the Gram matrix, and each row's error when its fold is left out."""
        grams, moments = self._moments(labels, fold)
        gram, moment = grams.sum(axis=0), moments.sum(axis=0)
        others = np.column_stack(list(map(self._solve, gram - grams, moment - moments)))
        errors = labels.astype(np.float64)
        for at, chunk, design in self.chunks():
            errors[at] -= (design @ others)[np.arange(len(chunk)), fold[at]]
        return self._solve(gram, moment), gram, errors


def material_model(sample: Sample) -> Ridge:
    """The baseline: the adjusted model without its squares."""
    free = material(sample.where(slice(1))).shape[1]
    return Ridge(sample, lambda rows: sparse.csr_array(material(rows)), free, 0.0)


def square_model(
    sample: Sample,
    shrinkage: float,
    zones: bool = False,
    extra: Callable[[Sample], Floats] | None = None,
) -> Ridge:
    """The free terms, with `extra` as the last; the cells; and the opponents' cells, if any."""
    cell = cells(zones)

    def columns(rows: Sample) -> Matrix:
        free = np.column_stack([material(rows), extra(rows)]) if extra else material(rows)
        white, black = rows.own()
        tables = [white - black]
        if rows.side.any():
            tables.append(rows.white - rows.black - tables[0])
        if zones:
            tables = [table @ indicator(cell, cell.max() + 1) for table in tables]
        return sparse.hstack([sparse.csr_array(free), *tables], format="csr")

    return Ridge(sample, columns, material_model(sample).free + bool(extra), shrinkage)


def _prior_variance(model: Ridge, fitted: Floats, kept: Floats, noise: Floats) -> Floats:
    """How far the true coefficients lie from where they are pulled, as variances.

    For the squares of one piece this is a moment estimate: what the fitted values vary beyond
    their noise, scaled up by what shrinkage took. `kept` maps true coefficients to fitted ones.
    """
    variance = np.full(len(fitted), FREE_SPREAD**2)
    signal = (kept[:, model.free :] ** 2).sum(axis=1)
    squares = np.arange(model.free, len(fitted))
    per_piece = PLACEMENTS // 6 if len(squares) % PLACEMENTS == 0 else cells(True).max() // 6 + 1
    for block in squares.reshape(-1, per_piece):
        excess = np.sum(fitted[block] ** 2 - noise[block])
        # The estimate is itself noisy, and with few games often negative. It is never taken to be
        # less than its own standard error, since too small a value gives false certainty.
        doubt = np.sqrt(2 * np.sum(noise[block] ** 2))
        seen = signal[block].sum()
        usual = min(max(excess, doubt) / seen, FREE_SPREAD**2) if seen > 1e-9 else FREE_SPREAD**2
        variance[block] = np.maximum(usual, fitted[block] ** 2)
    return variance


def coefficients(model: Ridge, sample: Sample, seed: int) -> tuple[Floats, Floats]:
    """The fitted coefficients, and the covariance of their distance from the truth.

    That has two parts. Noise is the sandwich estimate with games as clusters, from out-of-fold
    errors, because a rare square's own errors are fitted away. Bias is what shrinkage takes from
    coefficients of the usual size. Without it, rare squares get the narrowest intervals.
    """
    fitted, gram, errors = model.cross_fit(sample.pawns, folds(sample, seed))
    inverse = np.linalg.inv(gram + np.diag(model.penalty))
    scores: Matrix = sum(
        chunk.by_game(scale_rows(design, errors[at])) for at, chunk, design in model.chunks()
    )
    noise = inverse @ (scores.T @ scores).toarray() @ inverse
    lost = inverse * model.penalty
    prior = _prior_variance(model, fitted, np.eye(len(fitted)) - lost, np.diag(noise))
    return fitted, noise + (lost * prior) @ lost.T


def adjusted_values(sample: Sample, shrinkage: float, zones: bool, seed: int) -> Estimate:
    """The 768 states' values, each with its piece's base value. Both colours have the same."""
    model, cell = square_model(sample, shrinkage, zones), cells(zones)
    fitted, covariance = coefficients(model, sample, seed)
    visits: Matrix = sum(chunk.by_game(own) for _, chunk in sample.chunks() for own in chunk.own())
    in_cell = visits @ indicator(cell, cell.max() + 1)

    weights = np.zeros((PLACEMENTS, len(fitted)))
    weights[np.arange(PLACEMENTS), model.free + cell] = 1
    weights[np.flatnonzero(PIECE != KINGS), PIECE[PIECE != KINGS]] = 1
    # Each side always has a king, so only differences between its squares can be measured.
    kings = visits.sum(axis=0) * (PIECE == KINGS)
    weights[PIECE == KINGS] -= kings @ weights / max(kings.sum(), 1)
    return Estimate(
        weights @ fitted,
        weights @ covariance @ weights.T,
        np.full(PLACEMENTS, max(sample.games - 1.0, 1)),
        (in_cell > 0).sum(axis=0)[cell],
        in_cell.sum(axis=0)[cell],
    ).take(np.tile(np.arange(PLACEMENTS), 2))


def unexplained(sample: Sample, table: Floats) -> Floats:
    """What is left of each label after a table of states' values, from White's side.

    The piece values, the move and a player's strength are fitted afresh, so that only the
    table's squares are held to it.
    """
    table = np.nan_to_num(table[:PLACEMENTS])
    left, grams, moments = sample.pawns.astype(np.float64), [], []
    for at, chunk in sample.chunks():
        left[at] -= chunk.white @ table - chunk.black @ table
        free = material(chunk)
        grams.append(free.T @ free)
        moments.append(free.T @ left[at])
    fitted = np.linalg.lstsq(np.sum(grams, axis=0), np.sum(moments, axis=0))[0]
    for at, chunk in sample.chunks():
        left[at] -= material(chunk) @ fitted
    return left
