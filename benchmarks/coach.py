"""`coach` and `review` from an empty cache, and how well `coach` finds Lichess's own blunders."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import polars as pl

from benchmarks.measure import SHARED, Result
from chessworth.games.reading import read_games
from chessworth.games.settings import GameFilter
from chessworth.lab.evaluators import open_engine
from chessworth.learning.intervals import Interval, mean_interval
from chessworth.studies.coach.method.analysis import COACH_NODES, coach_scores, recorded_scores
from chessworth.studies.coach.method.moves import judged_moves

GAMES = SHARED / "data" / "games"
TUNED_ON = 110
"""The searches' limits were chosen on the file's first games, so those are never scored."""


def blunder_agreement(count: int) -> dict[str, Interval]:
    """Precision and recall against the blunders that Lichess's evaluations show."""
    filters = GameFilter(max_games=TUNED_ON + count)
    games, positions, _ = read_games([GAMES / "lichess-amateur-evals.pgn.zst"], filters, True)
    positions = positions.filter(pl.col("game") >= TUNED_ON)
    truth = judged_moves(games, positions, recorded_scores(positions))
    scores = coach_scores(games, positions, open_engine("stockfish", nodes=COACH_NODES, cache=True))
    known = truth["loss"].is_not_null().to_numpy()
    theirs, ours = (
        moves["judgement"].eq_missing("blunder").to_numpy() & known
        for moves in (truth, judged_moves(games, positions, scores))
    )
    groups = np.array(positions["game"])
    return {
        "precision": mean_interval(theirs[ours], groups[ours]),
        "recall": mean_interval(ours[theirs], groups[theirs]),
    }


def _seconds(*arguments: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "chessworth", *arguments],
            cwd=folder,
            env=os.environ | {"CHESSWORTH_CACHE": folder},
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - start


def run() -> dict[str, Result]:
    if not GAMES.is_dir():
        return {}
    pupil = str(GAMES / "pupil-1500.pgn.zst")
    _seconds("review", pupil, "--nodes", "1")  # compile the kernels
    coach = _seconds("coach", pupil, "--player", "pupil", "--latest", "200", "--out", "page")
    review = _seconds("review", pupil, "--out", "game.html")
    return {
        "coach": Result(coach, 180, "seconds", at_most=1),
        "review": Result(review, 20, "seconds", at_most=1),
    }


if __name__ == "__main__":
    for name, share in blunder_agreement(150).items():
        print(name, share.shown(".3f"))
