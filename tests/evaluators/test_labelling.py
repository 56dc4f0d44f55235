import polars as pl
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.labelling import label_pawns
from chessworth.evaluators.settings import LabelSquares
from chessworth.games.ingest import ingest


@pytest.fixture
def fools_mate(tmp_path):
    moves = "1. f3 {[%eval -0.5]} e5 2. g4 {[%eval #-1]} Qh4# 0-1"
    (tmp_path / "game.pgn").write_text(f'[Result "0-1"]\n\n{moves}\n')
    ingest([tmp_path / "game.pgn"], tmp_path)
    return pl.read_parquet(tmp_path / "positions.parquet")


def test_engine_mates_are_kept_and_clipped(stockfish, fools_mate):
    labels = label_pawns(fools_mate, LabelSquares(first_ply=3, clip=7), Engine(nodes=1000))
    assert labels.select("ply", "pawns").rows() == [(3, -7), (4, -7)]


def test_eval_comments_label_the_positions_that_have_one(fools_mate):
    labels = label_pawns(fools_mate, LabelSquares(first_ply=0), None)
    assert labels.select("ply", "pawns").rows() == [(1, -0.5), (3, -10)]
    with pytest.raises(ChessworthError, match="Use an engine"):
        label_pawns(fools_mate, LabelSquares(first_ply=4), None)
