"""What `chessworth sweep arena` tunes: the fit of a table, for its Elo against an opponent."""

import hashlib
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet
from chessworth.lab.params import section
from chessworth.lab.sweeps.problem import Objective, Problem
from chessworth.learning.settings import Hardware
from chessworth.studies.arena.settings import FitArena, TableTraining
from chessworth.studies.arena.stages.paths import LABELS

if TYPE_CHECKING:
    from chessworth.lab.sweeps.trials import TrackedTrial


class ArenaProblem(Problem[TableTraining]):
    study, tuned = "arena", TableTraining
    objective = Objective("elo", "Elo", maximise=True, digits=0)

    def __init__(self, arm: str | None) -> None:
        from chessworth.search.shipped.named import load_table

        if arm not in (None, "tuned"):
            raise ChessworthError(f"There is no arm '{arm}'. The arena has only tuned.")
        self.params, self.hardware = section("fit_arena", FitArena), section("hardware", Hardware)
        self.opponent = load_table(self.params.trial.opponent)
        super().__init__(
            "tuned",
            key="fit_arena.tuned",
            current=self.params.tuned,
            datasets={"arena": LABELS},
            code=[f"chessworth.studies.arena.method.{name}" for name in ("fit", "match")],
            space=self.params.tuned.space,
            unused=self.params.tuned.unused,
            fixed={
                "match": self.params.trial.model_dump(),
                "opponent": hashlib.sha256(self.opponent.csv().encode()).hexdigest(),
                "seed": self.params.seed,
                "precision": self.hardware.precision,
            },
        )

    @cached_property
    def labels(self) -> pl.DataFrame:
        return read_parquet(LABELS, where=pl.col("split") != "test")

    def evaluate(self, settings: TableTraining, trial: "TrackedTrial") -> float:
        from chessworth.search.book.openings import openings
        from chessworth.studies.arena.method.fit import fit_table
        from chessworth.studies.arena.method.match import Contestant, play_match

        seed, match = self.params.seed, self.params.trial
        lines = openings(match.games // 2, match.seed, tuning=True)
        table, fit = fit_table(
            self.labels, settings, self.hardware, seed, logger=trial.run.logger()
        )
        one, other = (Contestant(each, match.depth, match.nodes) for each in (table, self.opponent))
        result = play_match(one, other, lines, match.seed)[0]
        trial.run.log_metrics({"low": result.low, "high": result.high, "best_val_mse": fit.val_mse})
        trial.run.log_text(table.csv(), "tuned.csv")
        return result.elo
