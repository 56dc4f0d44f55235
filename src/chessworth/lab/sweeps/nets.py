"""The sweep of a net: the least validation MSE, with pruning by epoch."""

import math
from abc import abstractmethod
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import polars as pl

from chessworth.compute.frames import read_parquet
from chessworth.lab.params import section
from chessworth.lab.sweeps.problem import Objective, Problem
from chessworth.learning.plugins import plugin_digests
from chessworth.learning.settings import Hardware, Training

if TYPE_CHECKING:
    from chessworth.lab.sweeps.trials import TrackedTrial

Net = TypeVar("Net", bound=Training)


class NetProblem(Problem[Net]):
    objective = Objective("val_mse", "validation MSE")
    irrelevant: ClassVar[Collection[str]] = ("space",)

    def __init__(
        self,
        arm: str,
        *,
        key: str,
        current: Net,
        data: Path,
        code: str,
        fixed: Any = None,
    ) -> None:
        """`data` has a column `split`, and `code` is the module that trains on it."""
        self.hardware = section("hardware", Hardware)
        super().__init__(
            arm,
            key=key,
            current=current,
            datasets={self.study: data},
            code=[code],
            fixed=[fixed, self.hardware.precision, plugin_digests(current.plugins)],
            space=current.space,
            unused=current.unused,
        )

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The training and validation rows. The test rows never leave the file."""
        return read_parquet(self.datasets[self.study], where=pl.col("split") != "test")

    @abstractmethod
    def train(self, settings: Net, **trainer: Any) -> float:
        """The best validation MSE, given the Trainer's `logger` and further `callbacks`."""

    def evaluate(self, settings: Net, trial: "TrackedTrial") -> float:
        from chessworth.lab.sweeps.pruning import Pruning
        from chessworth.learning.training import Diverged

        try:
            return self.train(settings, logger=trial.run.logger(), callbacks=[Pruning(trial)])
        except Diverged:
            return math.nan
