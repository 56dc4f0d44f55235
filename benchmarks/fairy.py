"""One fairy piece valued by play, from the command line and on every core."""

import json
import subprocess
import sys
import time

from benchmarks.measure import Result

PIECE = "archbishop=BN"
"""It is played singly, so it needs the most games and gets the widest interval."""


def run() -> dict[str, Result]:
    command = [sys.executable, "-m", "chessworth", "fairy", "--method=played", f"--piece={PIECE}"]
    start = time.perf_counter()
    found = json.loads(subprocess.check_output([*command, "--json"]))
    seconds = time.perf_counter() - start
    low, high = found["intervals"]["archbishop"]
    details = {"value": found["values"]["archbishop"], "games": found["games"]["archbishop"]}
    return {
        "fairy_played_time": Result(seconds, 60, "s", at_most=1, details=details),
        "fairy_played_margin": Result((high - low) / 2, 0.3, "pawns", at_most=1),
    }
