"""A move's reasons: agreement with the pieces that experts marked, and seconds to print them.

The marks are those of Puri and others, "Explain Your Move" (arXiv:1912.12191).
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chess
import numpy as np
from scipy.stats import rankdata

from benchmarks.measure import SHARED, Result
from chessworth.board.tactics import points
from chessworth.compute.bundled import CACHE
from chessworth.evaluators.engine import Engine
from chessworth.lab.evaluators import user_store
from chessworth.learning.intervals import mean_interval
from chessworth.studies.shapley.api import NODES
from chessworth.studies.shapley.method.reasons import Weighting, find_reasons

PUZZLES = SHARED / "data" / "marked-puzzles.json"
GRID = [Weighting(*each) for each in itertools.product((1, 2), (0.5, 0.75), (0.25, 0.5), (0.5, 1))]
TARGET_AUC, TARGET_SECONDS = 0.83, 5
BLUNDER = "r1bqk2r/ppp2ppp/2n2n2/3p4/1bB2B2/2NP4/PPP2PPP/R2QK1NR w KQkq - 0 7", "Bxd5"
"""A slow case: a full board, and a mistake, which gets a second search."""


def auc(weights: dict[str, float], marked: list[str]) -> float:
    """The chance that a marked piece outweighs an unmarked one. A tie counts half."""
    ranks, hits = rankdata(list(weights.values())), np.isin(list(weights), marked)
    return float((ranks[hits].mean() - (hits.sum() + 1) / 2) / (~hits).sum())


def accuracy() -> Result:
    """The shipped weighting; and leave-one-out, each puzzle by the best of GRID on the others."""
    engine = Engine(nodes=NODES, store=user_store())
    table, material, effect = [], [], []
    for puzzle in json.loads(PUZZLES.read_text()):
        board, marked = chess.Board(puzzle["fen"]), puzzle["marked"]
        move = board.parse_san(puzzle["solution"][0])
        found = [find_reasons(board, move, engine, weighting).reasons for weighting in GRID]
        table.append([auc({r.square: r.weight for r in reasons}, marked) for reasons in found])
        shipped = found[GRID.index(Weighting())]
        effect.append(auc({r.square: r.effect for r in shipped}, marked))
        values = {r.square: points(board, chess.parse_square(r.square)) for r in shipped}
        material.append(auc(values, marked))
    scores, puzzles = np.array(table), np.arange(len(table))
    held_out = mean_interval(scores[puzzles, (scores.sum(0) - scores).argmax(1)], puzzles)
    ours = mean_interval(scores[:, GRID.index(Weighting())], puzzles)
    details = {
        "interval": ours.shown(".3f"),
        "cross_validated": held_out.shown(".3f"),
        "worst_weighting": float(scores.mean(0).min()),
        "effect_alone": float(np.mean(effect)),
        "material": float(np.mean(material)),
    }
    unit = "mean AUC, against the target"
    return Result(ours.value, TARGET_AUC, unit, at_least=1, details=details)


def _seconds(fen: str, move: str) -> float:
    """Wall-clock seconds from the start of the command to its first line, from an empty store."""
    command = [Path(sys.executable).with_name("chessworth"), "explain", fen, "--move", move]
    with tempfile.TemporaryDirectory() as cache:
        subprocess.check_output([*command, "--nodes=1", "--reasons-only", "--no-cache"])  # compiles
        start, environment = time.perf_counter(), os.environ | {CACHE: cache}
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            process.stdout.readline()
            seconds = time.perf_counter() - start
            process.communicate()
    return seconds


def run() -> dict[str, Result]:
    unit = "wall-clock seconds, against the target"
    results = {"reasons_seconds": Result(_seconds(*BLUNDER), TARGET_SECONDS, unit, at_most=1)}
    return results | ({"reasons_auc": accuracy()} if PUZZLES.exists() else {})
