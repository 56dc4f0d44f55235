"""The baselines, against python-chess and the real Stockfish."""

from collections import defaultdict

import numpy as np
import pytest

from chessworth.board.notation import from_fens, to_board
from chessworth.board.position import from_frame
from chessworth.evaluators.engine import Engine
from chessworth.studies.endgames.method.baselines import (
    called_rightly,
    engine_baseline,
    material_baseline,
)


def material(position):
    board = to_board(position)
    pieces = board.piece_map().values()
    return tuple(sorted((piece.color == board.turn, piece.piece_type) for piece in pieces))


def test_the_material_baseline_is_the_movers_mean_result(classified):
    train, scores = classified[::5], defaultdict(list)
    for position, score in zip(from_frame(train), train["score"], strict=True):
        scores[material(position)].append(score)
    seen = from_frame(train[::7])
    expected = [np.mean(scores[material(position)]) for position in seen]
    assert material_baseline(train, seen) == pytest.approx(expected)
    unseen = from_fens(["8/8/8/4k3/8/8/8/NNN1K3 w"])
    assert material_baseline(train, unseen) == pytest.approx([train["score"].mean()])


def test_stockfish_calls_nearly_all_rightly(classified, stockfish):
    validation, test = (classified.filter(split=part)[::2] for part in ("validation", "test"))
    scores = engine_baseline(Engine(nodes=1000), validation, from_frame(test))
    assert called_rightly(scores, test["score"].to_numpy()).mean() > 0.85
