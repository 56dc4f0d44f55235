"""Peak memory in training the paper's endgame net on ten million positions, against a 4 GB limit.

A fresh process takes the training stage's path from a classified Parquet file through one whole
epoch. The file is the starter's endgames many times over, which saves no memory once it is read.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.endings import starter_endings
from benchmarks.measure import ROOT, Result
from chessworth.board.position import to_frame
from chessworth.compute.frames import STAMP, read_parquet

DISTINCT, COPIES = 10_000, 1_000
LIMIT_GB = 4.0


def _write(path: Path) -> None:
    positions, scores = starter_endings(DISTINCT)
    rows = to_frame(positions).with_columns(
        score=scores, walk_adjudicated=0.5, group=np.arange(DISTINCT, dtype=np.uint32)
    )
    train, validation = (rows.lazy().with_columns(split=pl.lit(s)) for s in ("train", "validation"))
    pl.concat([train] * COPIES + [validation]).sink_parquet(path, metadata=STAMP)


def _train(path: Path) -> None:
    """Print the positions trained on, and this process's peak resident memory in bytes."""
    from chessworth.learning.settings import Hardware
    from chessworth.studies.endgames.method.module import NEEDED
    from chessworth.studies.endgames.settings import Arm, Classify, TrainEndgames
    from chessworth.studies.endgames.task import EndgameTask

    task = EndgameTask("single", TrainEndgames(arms={"single": Arm(max_epochs=1)}))
    task.walks = Classify()
    model, _ = task.train(task.rows_of(read_parquet(path, NEEDED)), 0, Hardware())
    unit = 1 if sys.platform == "darwin" else 1024
    peak = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(model.config["train_positions"], peak)


def run() -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as scratch:
        _write(path := Path(scratch, "endgames.parquet"))
        command = [sys.executable, "-m", "benchmarks.training_memory", str(path)]
        output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    positions, peak = map(int, output.split())
    result = Result(peak / 1e9, LIMIT_GB, "GB", at_most=1, details={"positions": positions})
    return {"training_memory": result}


if __name__ == "__main__":
    _train(Path(sys.argv[1]))
