"""What `chessworth sweep endgames` and the `sweep` stage tune."""

from typing import Any

from chessworth.compute.errors import ChessworthError
from chessworth.lab.params import section
from chessworth.lab.project import DATA, PARAMS
from chessworth.lab.sweeps.nets import NetProblem
from chessworth.lab.sweeps.settings import SweepStage
from chessworth.studies.endgames.settings import Arm, TrainEndgames


class EndgameProblem(NetProblem[Arm]):
    study, tuned = "endgames", Arm
    irrelevant = ("space", "seeds", "curve", "small")

    def __init__(self, arm: str | None) -> None:
        arm, self._section = arm or "single", section("train_endgames", TrainEndgames)
        current = self._section.arm(arm)
        super().__init__(
            arm,
            key=f"train_endgames.arms.{arm}",
            current=current,
            data=DATA / "classified" / "endgames.parquet",
            code="chessworth.studies.endgames.method.objective",
        )

    def train(self, settings: Arm, **trainer: Any) -> float:
        from chessworth.studies.endgames.method.objective import validation_mse

        tried = self._section.model_copy(update={"arms": {self.arm: settings}})
        return validation_mse(self.frame, self.arm, tried, self.hardware, **trainer)


def check(stage: SweepStage) -> None:
    """The stage's arm exists, and the arms' own spaces hold only values that they can take."""
    arms = section("train_endgames", TrainEndgames).arms
    if stage.arm not in arms:
        raise ChessworthError(
            f"{PARAMS}: sweep.arm is '{stage.arm}'. Choose from {', '.join(arms)}."
        )
    for name, arm in arms.items():
        where = f"{PARAMS}: train_endgames.arms.{name}.space"
        EndgameProblem.check_space(arm.space or {}, where, arm)
