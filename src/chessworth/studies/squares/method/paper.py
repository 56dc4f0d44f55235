"""The paper's method: every piece on the board gets the evaluation of the whole position.

A net that is trained on those rows can do no better than each state's mean. So the tables are
the means themselves, whose intervals need no refitting.
"""

import numpy as np
from numpy.typing import NDArray

from chessworth.studies.squares.method.estimate import Estimate, game_means
from chessworth.studies.squares.method.sample import PLACEMENTS, Floats, Sample, cells, indicator


def state_cells(method: str, zones: bool) -> NDArray[np.intp]:
    """The cell of each of the 768 states. The adjusted method gives both colours the same ones."""
    cell = cells(zones)
    return np.concatenate([cell, cell + (cell.max() + 1) * (method == "paper")])


def state_means(sample: Sample, values: Floats, cell: NDArray[np.intp]) -> Estimate:
    """For each of the 768 states, the mean of `values` over its cell, from the owner's side."""
    pool = indicator(cell, cell.max() + 1)
    counts, sums = sample.totals(values)
    counts, sums = counts @ pool, sums @ pool
    return game_means(counts, sums).take(cell)


def state_rows(sample: Sample) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    """A row for each piece that is being valued: its state, and the evaluation for its owner."""
    (white_at, white), (black_at, black) = (own.nonzero() for own in sample.own())
    states = np.concatenate([white, black + PLACEMENTS]).astype(np.int16)
    targets = np.concatenate([sample.pawns[white_at], -sample.pawns[black_at]])
    return states, targets.astype(np.float32)
