"""Explanations by real engines."""

import json
import shutil
from pathlib import Path

import chess
import numpy as np
import pytest

from chessworth.evaluators.engine import Engine
from chessworth.studies.shapley.method.claims import holds, published_gaps
from chessworth.studies.shapley.method.estimate import estimate
from chessworth.studies.shapley.method.explanation import compare_evaluators, explain_board
from chessworth.studies.shapley.method.game import PieceGame, interactions, shapley_values
from chessworth.studies.shapley.settings import Example, PieceClaim, Sampling

TWO_ROOKS = "8/2k5/2q5/8/4R3/4RK2/8/8 w - - 0 1"
CLAIMS = {
    "two rooks against a queen": {"alike": ["e3", "e4"], "cancel": ["e3", "e4", "c6"]},
    "self-blocking pawn": {"hinders": ["f4"]},
    "bishop against knight": {"outweighs": [["e3", "d6"]]},
    "good knight, bad bishop": {"outweighs": [["e5", "e7"]]},
    "trapped rook": {"outweighs": [["b2", "b5"]]},
    "pins": {"outweighs": [["f3", "b7"]]},
    "non-contributing piece": {"outweighs": [[s, "a7"] for s in ("e1", "c7", "b7", "a8")]},
}


def table_of(fen, stockfish):
    game = PieceGame(chess.Board(fen), Engine(stockfish, nodes=1000))
    return game.worth(np.arange(game.everyone + 1))


def shap_values(table):
    import shap

    players = len(table).bit_length() - 1
    return shap.KernelExplainer(
        lambda rows: table[rows.astype(int) @ 2 ** np.arange(players)], np.zeros((1, players))
    ).shap_values(np.ones(players), nsamples=len(table), l1_reg=0, silent=True)


def test_values_and_interactions_agree_with_the_shap_package(stockfish):
    table = table_of("rk2K3/NPR5/8/8/8/8/8/4Q3 w - - 0 1", stockfish)
    assert shapley_values(table) == pytest.approx(shap_values(table))
    pairs = interactions(table)
    for j in range(1, 5):
        there = (np.arange(32) >> j & 1).astype(bool)
        rise = shap_values(table[there]) - shap_values(table[~there])
        assert [pairs[i, j] for i in range(j)] == pytest.approx(rise[:j])


def test_a_second_engine_agrees_on_who_owns_what(stockfish):
    path = shutil.which("glaurung") or shutil.which("glaurung", path="/usr/games")
    if path is None:
        pytest.skip("needs a second UCI engine: Debian's glaurung")
    engines = Engine(stockfish, nodes=500), Engine(Path(path), nodes=500)
    found = compare_evaluators(chess.Board(TWO_ROOKS), *engines, Sampling())
    assert found.second.evaluator.startswith("Glaurung")
    assert all((c.second > 0.1) if c.piece == "R" else (c.second < -0.2) for c in found.changes)
    assert abs(found.changes[0].change) >= abs(found.changes[-1].change) > 0


@pytest.mark.slow
def test_intervals_cover_an_engines_exact_values(stockfish):
    table = table_of("8/4k3/1p1p4/pr1Pp3/4P3/PP1K4/1R6/8 w - - 0 31", stockfish)
    values, errors = np.stack([estimate(table.take, 10, 300, seed) for seed in range(100)], axis=1)
    assert 0.92 < np.mean(np.abs(values - shapley_values(table)) <= 1.96 * errors) < 0.98


@pytest.mark.slow
@pytest.mark.parametrize("name", CLAIMS)
def test_the_papers_claims_hold_at_10000_nodes(name, shared, stockfish):
    positions = json.loads((shared / "reference" / "shapley.json").read_text())["positions"]
    (paper,) = (position for position in positions if position["name"] == name)
    example = Example(name=name, fen=paper["fen"], published=paper["published"] or {})
    found = explain_board(chess.Board(example.fen), Engine(stockfish, nodes=10_000), Sampling())
    assert found.exact
    assert holds(PieceClaim(text=paper["claim"], **CLAIMS[name]), found)
    assert max(published_gaps(example, found), default=0) < 0.15
