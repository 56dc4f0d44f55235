"""What `chessworth sweep squares` tunes."""

from typing import Any

from chessworth.compute.errors import ChessworthError
from chessworth.lab.params import section
from chessworth.lab.project import DATA
from chessworth.lab.sweeps.nets import NetProblem
from chessworth.learning.settings import Training
from chessworth.studies.squares.settings import AdjustedTraining, Squares


class SquareProblem(NetProblem[Training]):
    study, tuned = "squares", AdjustedTraining

    def __init__(self, arm: str | None) -> None:
        arm, self._section = arm or "adjusted", section("squares", Squares)
        if arm not in ("paper", "adjusted"):
            raise ChessworthError(f"There is no arm '{arm}'. Choose paper or adjusted.")
        current = getattr(self._section, arm)
        super().__init__(
            arm,
            key=f"squares.{arm}",
            current=current,
            data=DATA / "splits" / "squares.parquet",
            code="chessworth.studies.squares.method.objective",
            fixed=self._section.seed,
        )

    def train(self, settings: Training, **trainer: Any) -> float:
        from chessworth.studies.squares.method.objective import validation_mse

        tried = self._section.model_copy(update={self.arm: settings})
        return validation_mse(self.frame, self.arm, tried, self.hardware, **trainer)
