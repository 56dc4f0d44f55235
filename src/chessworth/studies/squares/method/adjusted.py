"""The adjusted method: a ridge regression of the evaluation on all the pieces at once.

    evaluation = the move + the sum over White's pieces of (mean + square) - the same for Black's

Only the squares' parts are shrunk. This module finds the optimum exactly; `nets.AdjustedNet` is
the same model in Lightning.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chessworth.board.position import KINGS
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
    scale_rows,
)

FOLDS = 5
FREE_PENALTY, FREE_SPREAD = 0.1, 3.0
"""Terms that are not shrunk still get a tenth of a position's pull, towards the classical value
or zero. Games with no queen imbalance then give 9 with a standard error of 3, and not a failure.
"""


def folds(sample: Sample, seed: int) -> NDArray[np.intp]:
    """Each position's fold. A game lies in one fold, and the folds hold equally many games."""
    games, index = np.unique(sample.group, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(games)) % FOLDS)[index]


def material(sample: Sample) -> Floats:
    """Columns for White's lead in each of five pieces, the move, and a player's strength."""
    lead = ((sample.white - sample.black) @ indicator(PIECE, 6)).toarray()[:, :KINGS]
    return np.column_stack([lead, sample.turn, sample.strength()])


@dataclass(frozen=True)
class Ridge:
    """A regression whose first columns are the piece values and other free terms."""

    design: Matrix
    free: int
    """How many such columns there are."""
    shrinkage: float

    @property
    def penalty(self) -> Floats:
        return np.where(np.arange(self.design.shape[1]) < self.free, FREE_PENALTY, self.shrinkage)

    @property
    def start(self) -> Floats:
        return np.pad(CLASSICAL, (0, self.design.shape[1] - len(CLASSICAL)))

    def _moments(self, labels: Floats, mask: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        rows = self.design[np.flatnonzero(mask)]
        return (rows.T @ rows).toarray(), rows.T @ labels[mask]

    def _solve(self, gram: Floats, moment: Floats) -> Floats:
        pulled = moment + self.penalty * self.start
        return np.linalg.solve(gram + np.diag(self.penalty), pulled).astype(np.float64)

    def fit(self, labels: Floats) -> Floats:
        return self._solve(*self._moments(labels, np.ones(len(labels), bool)))

    def cross_fit(self, labels: Floats, fold: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
        """The coefficients, the Gram matrix, and each row's error when its fold is left out."""
        parts = [self._moments(labels, fold == index) for index in range(FOLDS)]
        gram, moment = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
        others = np.column_stack([self._solve(gram - g, moment - m) for g, m in parts])
        predicted = (self.design @ others)[np.arange(len(labels)), fold]
        return self._solve(gram, moment), gram, labels - predicted


def material_model(sample: Sample) -> Ridge:
    """The baseline: the adjusted model without its squares."""
    columns = material(sample)
    return Ridge(sparse.csr_array(columns), columns.shape[1], 0.0)


def square_model(
    sample: Sample, shrinkage: float, zones: bool = False, extra: Floats | None = None
) -> Ridge:
    """The free terms, with `extra` as the last; the cells; and the opponents' cells, if any."""
    free = material(sample) if extra is None else np.column_stack([material(sample), extra])
    cell = cells(zones)
    white, black = sample.own()
    tables = [white - black]
    if sample.side.any():
        tables.append(sample.white - sample.black - tables[0])
    blocks = [table @ indicator(cell, cell.max() + 1) for table in tables]
    design = sparse.hstack([sparse.csr_array(free), *blocks], format="csr")
    return Ridge(design, free.shape[1], shrinkage)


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
    scores = sample.by_game(scale_rows(model.design, errors))
    noise = inverse @ (scores.T @ scores).toarray() @ inverse
    lost = inverse * model.penalty
    prior = _prior_variance(model, fitted, np.eye(len(fitted)) - lost, np.diag(noise))
    return fitted, noise + (lost * prior) @ lost.T


def adjusted_values(sample: Sample, shrinkage: float, zones: bool, seed: int) -> Estimate:
    """The 768 states' values, each with its piece's base value. Both colours have the same."""
    model, cell = square_model(sample, shrinkage, zones), cells(zones)
    fitted, covariance = coefficients(model, sample, seed)
    white, black = sample.own()
    visits = sample.by_game(white + black)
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
    left, free = sample.pawns - (sample.white - sample.black) @ table, material(sample)
    return left - free @ np.linalg.lstsq(free, left)[0]
