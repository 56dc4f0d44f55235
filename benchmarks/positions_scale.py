"""Peak memory of reading, splitting and one epoch of `nnue`: 50 million positions against 5.

python -m benchmarks.positions_scale SMALL LARGE runs other sizes. The positions are CSV files of
quiet variations of the starter's games, nearly all distinct, so that few are dropped. Each size has
a fresh process. The full size takes several minutes and 12 GB of scratch space.
"""

import math
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import STARTER, Result
from chessworth.board.position import Positions, from_frame, material_counts
from chessworth.board.rules import children
from chessworth.compute.executors import core_count
from chessworth.labelled.fens import fen_column
from chessworth.labelled.scale import is_quiet
from chessworth.labelled.split import prepare_positions

LIMIT_GB = 2.0
FILE_ROWS = 2_500_000
ROOTS = 500
"""Positions of games that are varied at a time."""


def _master_positions() -> Positions:
    from chessworth.games.reading import read_games
    from chessworth.games.settings import GameFilter

    plies = read_games([STARTER / "masters.pgn.zst"], GameFilter())[1]
    return from_frame(plies.filter(pl.col("ply") > 10))


def _quiet_children(positions: Positions) -> Positions:
    after = children(positions)[2]
    return after[is_quiet(after, np.zeros(len(after), np.uint16))]


def _write_file(masters: Positions, path: Path, rows: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    with path.open("wb") as file:
        file.write(b"fen,cp\n")
        while rows:
            positions = random.choice(masters, ROOTS)
            for _ in range(3):
                positions = random.choice(_quiet_children(positions), ROOTS, replace=False)
            positions = _quiet_children(_quiet_children(positions))[:rows]
            counts = material_counts(positions).astype(np.int64)
            cp = (counts[:, :5] - counts[:, 6:11]) @ [100, 300, 300, 500, 900]
            fens = fen_column(positions, np.ones((len(positions), 2), np.int32))
            noise = random.integers(-50, 51, len(cp))
            pl.DataFrame({"fen": fens, "cp": cp + noise}).write_csv(file, include_header=False)
            rows -= len(positions)


def _measure(files: Path, rows: int) -> tuple[float, dict[str, float | str]]:
    """Peak GB, and what was done."""
    from chessworth.learning.hardware import quiet_lightning
    from chessworth.learning.nets import one_thread
    from chessworth.learning.settings import Hardware
    from chessworth.learning.training import fit
    from chessworth.studies.context.module import ContextData, ContextModule
    from chessworth.studies.context.settings import ContextArm

    arm, out = ContextArm(max_epochs=1), files.with_name(f"shards-{rows}")
    start = time.perf_counter()
    counts = prepare_positions(files, out, view="white", unit="cp", max_positions=rows)
    prepared = time.perf_counter()
    with one_thread(), quiet_lightning():
        fit(ContextModule(), ContextData(arm.batch_size, folder=out), arm, Hardware(), seed=0)
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9, {
        "rows": rows,
        "kept": counts.positions,
        "seconds_to_read_and_split": round(prepared - start),
        "seconds_to_train": round(time.perf_counter() - prepared),
    }


def run(small: int = 5_000_000, large: int = 50_000_000) -> dict[str, Result]:
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch:
        (files := Path(scratch, "files")).mkdir()
        with ProcessPoolExecutor(core_count(), context) as writers:
            masters = writers.submit(_master_positions).result()
            count = math.ceil(large / FILE_ROWS)
            size = math.ceil(large / count)
            jobs = [
                writers.submit(_write_file, masters, files / f"{seed:03}.csv", size, seed)
                for seed in range(count)
            ]
            for job in jobs:
                job.result()
        with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as process:
            baseline, _ = process.submit(_measure, files, small).result()
            peak, details = process.submit(_measure, files, large).result()
    return {
        "positions_memory": Result(peak, LIMIT_GB, "GB", at_most=1, details=details),
        "positions_memory_growth": Result(peak, baseline, "GB", at_most=1.5),
    }


if __name__ == "__main__":
    print(run(*map(int, sys.argv[1:])))
