import chess
import numpy as np
import polars as pl
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.protocol import Evaluation
from chessworth.games.ingest import ingest
from chessworth.games.reader import read_game
from chessworth.studies.squares.method.labels import LabelSquares, are_alike, label_pawns
from tests.studies.squares.conftest import STARTER


def positions_of(folder, *games):
    (folder / "games.pgn").write_text("\n".join(f'[Result "0-1"]\n\n{g} 0-1\n' for g in games))
    ingest([folder / "games.pgn"], folder / "read")
    return pl.read_parquet(folder / "read/positions.parquet")


class Scorer:
    """Calls every position level, but gives no score for the first few."""

    name = "Patchy"

    def __init__(self, unscored=0):
        self.unscored = unscored

    def evaluate(self, positions):
        return Evaluation.of_pawns(np.where(np.arange(len(positions)) < self.unscored, np.nan, 0))


@pytest.fixture
def fools_mate(tmp_path):
    return positions_of(tmp_path, "1. f3 {[%eval -0.5]} e5 2. g4 {[%eval #-1]} Qh4#")


def test_engine_mates_are_kept_and_clipped(stockfish, fools_mate):
    labels = label_pawns(fools_mate, LabelSquares(first_ply=3, clip=7), Engine(nodes=1000))
    assert labels.select("ply", "pawns").rows() == [(3, -7), (4, -7)]


def test_eval_comments_label_the_positions_that_have_one(fools_mate):
    labels = label_pawns(fools_mate, LabelSquares(first_ply=0), None)
    assert labels.select("ply", "pawns").rows() == [(1, -0.5), (3, -10)]
    with pytest.raises(ChessworthError, match="Use an engine"):
        label_pawns(fools_mate, LabelSquares(first_ply=4), None)


@pytest.mark.parametrize(
    ("step", "plies"),
    [(1, [10, 11, 12, 13]), (2, [10, 13, 14, 17]), (4, [10, 15, 18, 23]), (5, [10, 15, 20, 25])],
)
def test_a_step_keeps_both_sides_to_move_and_each_rows_own_move(positions, step, plies):
    few = positions.filter(pl.col("game") < 50)
    every, labels = (label_pawns(few, LabelSquares(ply_step=n), Scorer()) for n in (1, step))
    assert labels["ply"].unique().sort().head(4).to_list() == plies
    assert labels["white_to_move"].mean() == pytest.approx(0.5, abs=0.03)
    assert labels.height == pytest.approx(every.height / step, rel=0.05)
    assert labels.equals(every.join(labels, on=["game", "ply"], how="semi", maintain_order="left"))


def test_a_copy_that_is_out_of_step_shares_its_originals_group(tmp_path):
    games = (read_game(STARTER, number)[1] for number in range(1, 50))
    original, other, *_ = (moves for moves in games if len(moves) > 60)
    detour = [chess.Move.from_uci(move) for move in ("g1f3", "g8f6", "f3g1", "f6g8")]
    texts = map(chess.Board().variation_san, (original, other, detour + original))
    labels = label_pawns(positions_of(tmp_path, *texts), LabelSquares(ply_step=5), Scorer())
    groups = dict(labels.select("game", "group").unique().rows())
    assert groups[0] == groups[2] != groups[1]


def test_an_engine_that_leaves_over_one_percent_unscored_is_an_error(positions):
    rows = positions.filter(pl.col("ply") >= 10).head(1000)
    assert label_pawns(rows, LabelSquares(), Scorer(unscored=10)).height == 990
    with pytest.raises(ChessworthError, match=r"Patchy.* 11 of 1,000"):
        label_pawns(rows, LabelSquares(), Scorer(unscored=11))


def test_other_limits_are_other_labels(fools_mate):
    limits = ({"first_ply": 0}, {"first_ply": 1}, {"first_ply": 0, "clip": 5})
    labels = (label_pawns(fools_mate, LabelSquares(**each), Scorer()) for each in limits)
    sources = [frame["source"][0] for frame in labels]
    assert [are_alike(sources[0], source) for source in sources] == [True, False, False]
