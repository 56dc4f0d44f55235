"""Ingest at ten times the size: CPU time against that for one copy, and peak memory against 2 GB.

The games are the reference data's 145,716 classic masters, or else as many from the starter.
Each run has a fresh process. This takes a few minutes and 2 GB of scratch space.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measure import SHARED, STARTER, Result
from chessworth.games.ingest import ingest

BOOK = SHARED / "data" / "games" / "classic-masters.pgn.zst"
COPIES = 10
LIMIT_GB = 2.0


def _measure(path: Path, keep_duplicates: bool) -> tuple[float, float, int]:
    """CPU seconds, peak GB and games read."""
    out = path.with_name("out")
    ingest([STARTER / "kasparov.pgn.zst"], out)  # start-up would flatter the ratio
    start = time.process_time()
    counts = ingest([path], out, keep_duplicates=keep_duplicates)
    seconds, unit = time.process_time() - start, 1 if sys.platform == "darwin" else 1024
    peak = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / 1e9, counts.games + counts.duplicates


def run() -> dict[str, Result]:
    once = BOOK.read_bytes() if BOOK.exists() else (STARTER / "masters.pgn.zst").read_bytes() * 73
    context, results = multiprocessing.get_context("spawn"), {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as process,
    ):
        small, large = Path(scratch, "once.pgn.zst"), Path(scratch, "many.pgn.zst")
        small.write_bytes(once)
        large.write_bytes(once * COPIES)
        for name, keep in (("duplicates_kept", True), ("duplicates_dropped", False)):
            baseline, _, _ = process.submit(_measure, small, keep).result()
            seconds, peak, games = process.submit(_measure, large, keep).result()
            details: dict[str, float | str] = {"games": games}
            results[f"ingest_scale_{name}"] = Result(
                seconds, baseline, "CPU s", at_most=12, details=details
            )
            results[f"ingest_memory_{name}"] = Result(
                peak, LIMIT_GB, "GB", at_most=1, details=details
            )
    return results
