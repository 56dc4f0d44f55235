"""What the benchmarks share: a result, and a stopwatch."""

import importlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parent.parent
STARTER = ROOT / "data" / "starter"
SHARED = ROOT.parent / "shared"


@dataclass(frozen=True)
class Result:
    """Ours and a baseline from the same run, in one unit; the ratio is ours / baseline."""

    ours: float
    baseline: float
    unit: str
    at_least: float | None = None
    """The target for the ratio, where more is better."""
    at_most: float | None = None
    """The target for the ratio, where less is better."""
    details: dict[str, float | str] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        return self.ours / self.baseline

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.ratio <= (self.at_most or math.inf)


def run_module(name: str) -> dict[str, Result]:
    return importlib.import_module(f"benchmarks.{name}").run()


def rate(work: Callable[[], float], repeats: int = 3) -> float:
    """The best of several runs, in units per second of this process's CPU time, on all threads.

    `work` returns how many units it did. Counting CPU time makes it one core against one core.
    """
    rates = []
    for _ in range(repeats):
        start = time.process_time()
        units = work()
        rates.append(units / (time.process_time() - start))
    return max(rates)
