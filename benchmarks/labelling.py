"""Labelling at 1,000 nodes into an empty store: whose CPU time it is, and how busy cores are."""

import tempfile
import time
from pathlib import Path

import polars as pl
import psutil

from benchmarks.measure import STARTER, Result
from chessworth.board.position import from_frame
from chessworth.compute.executors import core_count
from chessworth.evaluators.engine import Engine
from chessworth.games.ingest import ingest
from chessworth.games.settings import GameFilter


def _engine_seconds() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def run() -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ingest([STARTER / "masters.pgn.zst"], folder, GameFilter(max_games=200))
        frame = pl.read_parquet(folder / "positions.parquet").filter(pl.col("ply") >= 10)
        positions = from_frame(frame)
        Engine(nodes=1).evaluate(positions[:100])  # start the engines and load the kernels

        engine = Engine(nodes=1000, store=folder / "labels.sqlite")
        wall, ours, theirs = time.perf_counter(), time.process_time(), _engine_seconds()
        engine.evaluate(positions)
        wall, ours = time.perf_counter() - wall, time.process_time() - ours
        theirs = _engine_seconds() - theirs
    details = {"engine": engine.engine, "positions_per_second": engine.searched / wall}
    return {
        "labelling": Result(theirs, theirs + ours, "CPU seconds", at_least=0.9, details=details),
        "labelling_cores": Result((theirs + ours) / wall, core_count(), "cores", at_least=0.9),
    }
