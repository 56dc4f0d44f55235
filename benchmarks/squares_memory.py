"""Peak memory of `squares` on a month of Lichess games, with results as labels, against 2 GB.

It needs the reference data, and takes a few minutes.
"""

import resource
import sys
import tempfile
import time

import chessworth
from benchmarks.measure import SHARED, Result

MONTH = SHARED / "data" / "games" / "lichess-2013-01.pgn.zst"
LIMIT_GB = 2.0


def run() -> dict[str, Result]:
    if not MONTH.exists():
        print(f"squares_memory: skipped, as it needs {MONTH}")
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        found = chessworth.square_values(MONTH, scratch, labels="result")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    details: dict[str, float | str] = {
        "games": found.games,
        "cpu_seconds": round(time.process_time()),
    }
    return {"squares_memory": Result(peak / 1e9, LIMIT_GB, "GB", at_most=1, details=details)}
