"""Shapley values: error against the `shap` package's samplers, and seconds from an empty store."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chess
import numpy as np
import shap

from benchmarks.measure import Result
from chessworth.compute.bundled import CACHE
from chessworth.evaluators.engine import Engine
from chessworth.lab.evaluators import user_store
from chessworth.studies.shapley.method.estimate import estimate
from chessworth.studies.shapley.method.game import PieceGame, shapley_values

ACTIVE_KING = "5Q2/5p1p/1pPr2p1/6k1/8/3pP2P/2q2PP1/3R1K2 w - - 4 44"
PLAYERS, NODES, BUDGET, SEEDS = 14, 1000, 2000, 10
TARGET_RMSE = 0.007


def _command(cache: str, *arguments: str) -> tuple[float, dict]:
    """Wall-clock seconds of the whole command, start-up included, and its JSON."""
    program = Path(sys.executable).with_name("chessworth")
    start = time.perf_counter()
    output = subprocess.check_output(
        [program, "explain", *arguments, "--json"], env=os.environ | {CACHE: cache}
    )
    return time.perf_counter() - start, json.loads(output)


def _shap_values(explainer: type, table: np.ndarray, seed: int, **options: object) -> np.ndarray:
    np.random.seed(seed)  # noqa: NPY002 - shap draws from NumPy's global generator
    bits = 2 ** np.arange(PLAYERS)
    model = explainer(lambda rows: table[rows.astype(int) @ bits], np.zeros((1, PLAYERS)))
    return model.shap_values(np.ones(PLAYERS), nsamples=BUDGET, silent=True, **options)


def accuracy(table: np.ndarray) -> dict[str, Result]:
    """Every sampler draws on the same table of all coalitions, with the same budget."""
    exact, seeds = shapley_values(table), range(SEEDS)

    def rmse(estimates: object) -> float:
        return float(np.sqrt(np.mean((np.array(estimates) - exact) ** 2)))

    values, errors = np.stack([estimate(table.take, PLAYERS, BUDGET, s) for s in seeds], axis=1)
    kernel = rmse([_shap_values(shap.KernelExplainer, table, s, l1_reg=0) for s in seeds])
    sampling = rmse([_shap_values(shap.SamplingExplainer, table, s) for s in seeds])
    coverage = {"coverage_95": float(np.mean(np.abs(values - exact) <= 1.96 * errors))}
    ours, unit = rmse(values), f"RMSE at {BUDGET:,} evaluations"
    return {
        "shapley_rmse": Result(ours, TARGET_RMSE, f"{unit}, against the target", at_most=1),
        "shapley_vs_kernel_explainer": Result(ours, kernel, unit, at_most=1, details=coverage),
        "shapley_vs_sampling_explainer": Result(ours, sampling, unit, at_most=1),
    }


def run() -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as cache:
        _command(cache, "4k3/8/8/8/8/8/4P3/4K3 w", "--no-cache")  # Numba compiles once only
        full_seconds, full = _command(cache, chess.STARTING_FEN)
        exact_seconds, _ = _command(
            cache, ACTIVE_KING, "--nodes", str(NODES), "--budget", str(2**PLAYERS)
        )
        engine = Engine(nodes=NODES, store=Path(cache) / user_store().name)
        table = PieceGame(chess.Board(ACTIVE_KING), engine).worth(np.arange(2**PLAYERS))
    unit = "wall-clock seconds, against the target"
    details = {"max_stderr": max(piece["stderr"] for piece in full["pieces"])}
    return accuracy(table) | {
        "shapley_exact_14_pieces": Result(exact_seconds, 60, unit, at_most=1),
        "shapley_full_board": Result(full_seconds, 20, unit, at_most=1, details=details),
    }
