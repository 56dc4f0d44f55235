"""What every evaluator does: engines, tablebases, label tables and trained nets alike."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chessworth.board.notation import to_fens
from chessworth.board.position import Positions
from chessworth.compute.errors import ChessworthError

LICHESS_SLOPE = 0.368208
"""Per pawn: the slope of Lichess's curve from an engine's evaluation to an expected score."""
CHECKMATE_PAWNS = 21.0
MAX_MISSING = 0.01
"""The share of positions that an evaluator may leave without a value before the work stops."""


@dataclass(frozen=True)
class Evaluation:
    """Answers for n positions, from White's side. Each array has shape (n,)."""

    score: NDArray[np.float64]
    """Expected score from 0 to 1; NaN where the evaluator has no answer."""
    pawns: NDArray[np.float64]
    """Advantage in pawns, mates as in `mate_pawns`; NaN where the evaluator has none."""
    best_move: NDArray[np.uint16]
    """A move code of `board.movegen`; 0 where the evaluator has none."""
    mate: NDArray[np.float64] | None = None
    """Moves to mate: negative if Black mates, 0 at checkmate, else NaN. It may be left out."""

    @property
    def moves_to_mate(self) -> NDArray[np.float64]:
        """`mate`, which is all NaN where it was left out."""
        return np.full(len(self.score), np.nan) if self.mate is None else self.mate

    @property
    def known(self) -> NDArray[np.bool_]:
        """The positions that the evaluator could answer."""
        return ~np.isnan(self.score)

    @property
    def advantage(self) -> NDArray[np.float64]:
        """`pawns`; where there is only a score, its pawns by Lichess's curve, within ±10."""
        with np.errstate(divide="ignore"):
            implied = np.log(self.score / (1 - self.score)) / LICHESS_SLOPE
        return np.where(np.isnan(self.pawns), implied.clip(-10, 10), self.pawns)

    @classmethod
    def of_scores(cls, score: NDArray[np.float64]) -> Self:
        return cls(score, np.full(len(score), np.nan), np.zeros(len(score), np.uint16))

    @classmethod
    def of_pawns(cls, pawns: NDArray[np.float64]) -> Self:
        return cls(lichess_score(pawns), pawns, np.zeros(len(pawns), np.uint16))

    @classmethod
    def of_results(cls, score: NDArray[np.float64]) -> Self:
        """Finished games: 1 or 0 after checkmate, and ½ for a draw. NaN stays unknown."""
        pawns = (2 * score - 1) * CHECKMATE_PAWNS
        mate = np.where(np.abs(pawns) > 0, 0.0, np.nan)
        return cls(score.copy(), pawns, np.zeros(len(score), np.uint16), mate)

    @classmethod
    def unknown(cls, count: int) -> Self:
        return cls.of_results(np.full(count, np.nan))

    def take(self, rows: ArrayLike) -> "Evaluation":
        """The answers in these rows."""
        index = np.asarray(rows)
        return Evaluation(
            self.score[index], self.pawns[index], self.best_move[index], self.moves_to_mate[index]
        )

    def put(self, rows: ArrayLike, answers: "Evaluation") -> None:
        """Overwrite these rows."""
        index = np.asarray(rows)
        self.score[index] = answers.score
        self.pawns[index] = answers.pawns
        self.best_move[index] = answers.best_move
        self.moves_to_mate[index] = answers.moves_to_mate


class Evaluator(Protocol):
    """Values batches of packed positions. Any object with these two members is one."""

    @property
    def name(self) -> str:
        """What a person would call it, such as "Stockfish 15.1, 1,000 nodes"."""

    def evaluate(self, positions: Positions) -> Evaluation:
        """Answer the positions that it covers, and leave the others unknown. It never guesses."""


def require(evaluator: Evaluator, positions: Positions) -> Evaluation:
    """Evaluate positions that must all be answered; a ChessworthError names one that was not."""
    return complete(evaluator.evaluate(positions), evaluator, positions)


def complete(result: Evaluation, evaluator: Evaluator, positions: Positions) -> Evaluation:
    """The check of `require`, for an evaluation that has been made."""
    if not result.known.all():
        missing = positions[~result.known]
        raise ChessworthError(
            f"{evaluator.name} has no value for {len(missing):,} of the {len(positions):,} "
            f"positions needed, such as {to_fens(missing[:1])[0]}. Use an evaluator that "
            "covers them."
        )
    return result


def check_missing(source: str, missing: int, wanted: int, advice: str) -> None:
    """Stop the work if more than MAX_MISSING of the positions have no value."""
    if missing > MAX_MISSING * wanted:
        raise ChessworthError(
            f"{source} left {missing:,} of {wanted:,} positions without a value, which is over "
            f"{MAX_MISSING:.0%}. {advice}"
        )


def lichess_score(pawns: NDArray[np.float64], clip: float = 10.0) -> NDArray[np.float64]:
    """White's expected score by Lichess's logistic curve, with the pawns clipped first."""
    return 1 / (1 + np.exp(-LICHESS_SLOPE * np.clip(pawns, -clip, clip)))


def mate_pawns(moves: NDArray[np.float64]) -> NDArray[np.float64]:
    """A mate in n moves counts as 21 - min(n, 10) pawns, as on Lichess; negative if Black mates."""
    return np.sign(moves) * (CHECKMATE_PAWNS - np.minimum(np.abs(moves), 10))
