"""The calibrated method: a piece's mobility on real boards, weighted to fit its played value."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from chessworth.board.position import WHITE, from_frame, occupied, piece_count
from chessworth.compute.progress import progress
from chessworth.learning.intervals import Interval
from chessworth.studies.fairy.method.pieces import ORTHODOX, Piece
from chessworth.studies.fairy.method.published import Boards
from chessworth.studies.fairy.method.reach import for_colour, reach

SAMPLE_TABLE = "fairy-positions.parquet"
CALIBRATION_TABLE = "fairy-calibration.parquet"
"""The two tables that let a command give calibrated values outside a project."""

MEASURES = ("total", "moves", "control", "forward", "two_moves")
CALIBRATION_POSITIONS = 500
"""More would not help: at this many, the sample's error is a small part of the model's."""

_AHEAD = np.array([[(1 << square // 8 * 8) - 1] for square in range(64)], np.uint64)


def _mobility(placed: Piece, boards: Boards) -> dict[str, NDArray[np.float64]]:
    found = reach(placed.rays, boards.positions)
    moves = (found.walks & ~occupied(boards.positions)) | (
        found.attacks & boards.positions[:, WHITE]
    )
    twice = moves.copy()
    for start in range(64):
        ever = int(np.bitwise_or.reduce(moves[start]))
        for via in (square for square in range(64) if ever >> square & 1):
            twice[start] |= moves[via] * (moves[start] & np.uint64(1 << via) != 0)
        twice[start] &= ~np.uint64(1 << start)
    squares = {
        "moves": moves,
        "control": found.attacks,
        "forward": found.attacks & _AHEAD,
        "two_moves": twice,
    }
    return {
        name: np.bitwise_count(bitboards).mean(axis=0, where=boards.vacant)
        for name, bitboards in squares.items()
    }


def thinned(sample: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced rows, enough for the calibrated method."""
    return sample.gather_every(-(-sample.height // CALIBRATION_POSITIONS))


def measure(pieces: Iterable[Piece], sample: pl.DataFrame, mobility: bool = True) -> pl.DataFrame:
    """A row for each piece, colour and position: `piece`, `white`, `group`, `men` and MEASURES.

    `men` counts the pieces on the board, and `total` is the article's. The others, which need
    `mobility`, are means over the empty squares: `moves` counts the moves and captures that the
    piece would have, `control` the squares that it attacks, `forward` those of them that lie
    ahead, and `two_moves` the squares that it reaches in one move or two.
    """
    positions, listed = from_frame(sample), list(pieces)
    boards = Boards(np.concatenate([for_colour(positions, white) for white in (False, True)]))
    shared = {
        "white": np.repeat([False, True], len(positions)),
        "group": np.tile(sample["group"].to_numpy(), 2),
        "men": piece_count(boards.positions),
    }
    frames = []
    with progress("Placing pieces", len(listed)) as advance:
        for placed in listed:
            measures = _mobility(placed, boards) if mobility else {}
            measures["total"] = boards.scores(placed).sum(axis=0)
            frames.append(pl.DataFrame({"piece": placed.name, **shared, **measures}))
            advance(1)
    return pl.concat(frames)


TERMS = (*MEASURES, "moves²")
"""No weight may be negative. There is no constant, since a piece that does nothing is worth
nothing. The square lets a compound be worth more than its parts."""

BATCHES = 20
_LEAST = 0.5
"""An error is taken to grow as the square root of the value, from this many pawns up."""


def _spread(value: NDArray[np.float64] | float) -> NDArray[np.float64]:
    return np.sqrt(np.maximum(value, _LEAST))


@dataclass(frozen=True)
class Calibration:
    weights: dict[str, float]
    """Pawns for each unit of a term."""
    errors: dict[str, float]
    """For each piece of the fit: its value by a fit to the others, less its target."""
    targets: dict[str, float] = field(default_factory=lambda: dict[str, float](ORTHODOX))
    """A stored calibration that names none was fitted to the orthodox pieces."""

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        return cls(**frame.row(0, named=True))

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([asdict(self)])

    @property
    def name(self) -> str:
        return " + ".join(term for term, weight in self.weights.items() if weight > 0)

    @property
    def counts_quiet_moves(self) -> bool:
        """Whether a move that cannot capture adds anything."""
        return "moves" in self.name

    @property
    def error(self) -> float:
        """The mean absolute leave-one-out error, in pawns."""
        return float(np.mean(np.abs(list(self.errors.values()))))

    @property
    def left_out(self) -> dict[str, float]:
        """Each piece's value by a fit to the others."""
        return {name: self.targets[name] + error for name, error in self.errors.items()}


def _terms(means: Mapping[str, float], terms: tuple[str, ...]) -> NDArray[np.float64]:
    return np.array([means[term.rstrip("²")] ** (1 + term.endswith("²")) for term in terms])


def _means(measured: pl.DataFrame) -> dict[str, float]:
    return {name: measured[name].to_numpy().mean() for name in MEASURES}


def _by_piece(measured: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {part["piece"][0]: part for part in measured.partition_by("piece")}


def calibrate(
    measured: pl.DataFrame, targets: Mapping[str, float], terms: tuple[str, ...] = TERMS
) -> Calibration:
    """Fit the rows of `measure` to `targets`, by weighted non-negative least squares."""
    from scipy.optimize import nnls

    pieces, values = _by_piece(measured), np.array(list(targets.values()))
    design = np.stack([_terms(_means(pieces[name]), terms) for name in targets])
    rows, wanted = design / _spread(values)[:, None], values / _spread(values)
    errors = {}
    for row, name in enumerate(targets):
        weights = nnls(np.delete(rows, row, axis=0), np.delete(wanted, row))[0]
        errors[name] = float(design[row] @ weights - values[row])
    fitted = dict(zip(terms, nnls(rows, wanted)[0].tolist(), strict=True))
    return Calibration(fitted, errors, dict(targets))


def estimates(calibration: Calibration, measured: pl.DataFrame) -> dict[str, Interval]:
    """Each measured piece's value.

    The interval joins two errors: the model's, judged by the pieces left out of the fit, and the
    sample's, judged by the spread between batches of whole games.
    """
    terms, weights = tuple(calibration.weights), np.array(list(calibration.weights.values()))
    left_out = calibration.left_out
    scaled = [error / _spread(left_out[name]) for name, error in calibration.errors.items()]
    quantile = stdtrit(len(scaled) - 1, 0.975)
    result = {}
    for name, rows in _by_piece(measured).items():
        value = float(_terms(_means(rows), terms) @ weights)
        batches = rows.group_by(pl.col("group").rank("dense") % BATCHES, maintain_order=True)
        means = batches.agg(pl.col(MEASURES).mean()).iter_rows(named=True)
        values = [_terms(batch, terms) @ weights for batch in means]
        model_variance = np.mean(np.square(scaled)) * _spread(value) ** 2
        sample_variance = np.var(values) / max(len(values) - 1, 1)
        margin = float(quantile * np.sqrt(model_variance + sample_variance))
        result[name] = Interval(value, max(value - margin, 0.0), value + margin)
    return result
