"""What a sweep tunes: one arm of one study, as params.yaml and the data now have it."""

import hashlib
import importlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import optuna
import polars as pl

from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet
from chessworth.lab.params import section
from chessworth.lab.project import DATA
from chessworth.lab.provenance import file_hash
from chessworth.lab.sweeps.settings import Number, Range, Search, Sweep
from chessworth.learning.settings import Hardware, Training
from chessworth.studies.endgames.settings import TrainEndgames
from chessworth.studies.squares.settings import Squares

FORMAT_VERSION = 1
"""Of the attributes and names of stored studies."""


@dataclass(frozen=True)
class Problem:
    study: str
    arm: str
    key: str
    """Where params.yaml holds the arm's params, dotted."""
    settings: TrainEndgames | Squares
    current: Training
    search: Search
    space: Mapping[str, Range]
    hardware: Hardware
    data: Path

    @classmethod
    def from_params(cls, study: str, arm: str | None) -> Self:
        settings: TrainEndgames | Squares
        current: Training
        if study == "endgames":
            arm, settings = arm or "single", section("train_endgames", TrainEndgames)
            current = chosen = settings.arm(arm)
            key, data = f"train_endgames.arms.{arm}", DATA / "classified" / "endgames.parquet"
            unused = set() if chosen.router else {"members"}
        elif study == "squares":
            arm, settings = arm or "adjusted", section("squares", Squares)
            if arm not in ("paper", "adjusted"):
                raise ChessworthError(f"There is no arm '{arm}'. Choose paper or adjusted.")
            current = getattr(settings, arm)
            key, data = f"squares.{arm}", DATA / "splits" / "squares.parquet"
            unused = {"width", "depth"} if arm == "adjusted" else {"shrinkage"}
        else:
            raise ChessworthError(f"There is no study '{study}'. Choose squares or endgames.")
        search: Search = getattr(section("sweep", Sweep), study)
        space = {name: values for name, values in search.space.items() if name not in unused}
        if not space:
            raise ChessworthError(f"sweep.{study}.space has no param of the arm '{arm}'. Add one.")
        hardware = section("hardware", Hardware)
        return cls(study, arm, key, settings, current, search, space, hardware, data)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The training and validation rows. The test rows never leave the file."""
        return read_parquet(self.data, where=pl.col("split") != "test")

    @cached_property
    def name(self) -> str:
        """The Optuna study's name. It changes with all that makes trials incomparable."""
        fixed = self.current.model_dump(mode="json", exclude={*self.space, "seeds", "curve"})
        identity = [file_hash(self.data), self.search.model_dump(), fixed, self.hardware.precision]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return f"{self.study}-{self.arm}-{digest[:8]}"

    @property
    def start(self) -> dict[str, Number]:
        """The current values of the params that are searched."""
        return {name: getattr(self.current, name) for name in self.space}

    def suggest(self, trial: optuna.Trial, name: str) -> Number:
        values = self.space[name]
        if values.choices:
            return trial.suggest_categorical(name, values.choices)
        low, high = values.ends
        if type(self.current).model_fields[name].annotation is int:
            return trial.suggest_int(name, int(low), int(high), log=values.log)
        return trial.suggest_float(name, low, high, log=values.log)

    def validation_mse(
        self, values: Mapping[str, Number], on_epoch: Callable[[int, float], None]
    ) -> float:
        tuned = {self.arm: self.current.model_copy(update=values)}
        update = {"arms": tuned} if self.study == "endgames" else tuned
        # By name, so that sweeping one study does not depend on the other's code.
        objective = importlib.import_module(f"chessworth.studies.{self.study}.method.objective")
        settings = self.settings.model_copy(update=update)
        return objective.validation_mse(self.frame, self.arm, settings, self.hardware, on_epoch)
