"""Learning from the move graph, against python-chess and real tablebases."""

import chess
import numpy as np
import pytest
import pytorch_lightning as pl

from chessworth.board.notation import from_boards, from_fens, to_board
from chessworth.board.position import from_frame, piece_count
from chessworth.board.symmetry import mirror_keys
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.exact import Syzygy, wdl_score
from chessworth.games.split import PARTS
from chessworth.learning.settings import Hardware
from chessworth.studies.endgames.method.neighbours import Neighbours, chances_of, wander
from chessworth.studies.endgames.method.nets import make_net
from chessworth.studies.endgames.settings import Arm
from tests.studies.endgames.training import task_of, train

NONE = from_fens([])
ARM = Arm(net="graph", max_epochs=3, width=8, batch_size=128, schedule="cosine")


def unsure(positions):
    return np.full((len(positions), 2), 0.5, np.float32)


@pytest.fixture(scope="module")
def labelled(classified):
    """Positions of up to four pieces, which the shared tables cover, and their scores."""
    rows = classified.filter(piece_count(from_frame(classified)) <= 4)[::4]
    return from_frame(rows), rows["score"].to_numpy()


@pytest.fixture(scope="module")
def tables(shared):
    return Syzygy(shared / "data/syzygy")


def test_one_random_move_is_a_legal_one(labelled):
    for before, after in zip(labelled[0], wander(labelled[0], 1, 0), strict=True):
        board, legal = to_board(before), set()
        for move in board.legal_moves:
            board.push(move)
            legal.add(board.epd())
            board.pop()
        assert to_board(after).epd() in (legal or {board.epd()})


def test_a_perfect_judge_makes_every_value_exact(labelled, tables):
    def judge(positions):
        return chances_of(wdl_score(tables.wdl(positions)))

    found, values = Neighbours(labelled[0], NONE).around(*labelled, judge, seed=0)
    assert len(found) > len(labelled[0]) / 3
    assert set(values.sum(axis=1)) == {0, 1, 2}
    assert (values == judge(found)).all()


def test_tables_replace_a_poor_judges_values(labelled, tables):
    found, guessed = Neighbours(labelled[0], NONE).around(*labelled, unsure, seed=0)
    exact = chances_of(wdl_score(tables.wdl(found)))
    assert (guessed != exact).any()
    assert (
        Neighbours(labelled[0], NONE, tables).around(*labelled, unsure, seed=0)[1] == exact
    ).all()


def test_held_out_positions_and_their_mirror_images_are_left_out(labelled):
    found, _ = Neighbours(labelled[0], NONE).around(*labelled, unsure, seed=0)
    images = from_boards(to_board(p).mirror().transform(chess.flip_horizontal) for p in found[::2])
    kept, _ = Neighbours(labelled[0], images).around(*labelled, unsure, seed=0)
    assert set(mirror_keys(kept)) == set(mirror_keys(found)) - set(mirror_keys(found[::2]))


@pytest.mark.parametrize("fen", ["R5k1/8/6K1/8/8/8/8/8 b", "8/8/8/4k3/8/8/4KB2/8 w"])
def test_a_finished_game_has_no_neighbours(fen):
    over = from_fens([fen])
    found, values = Neighbours(over, NONE).around(over, np.zeros(1), unsure, seed=0)
    assert (found.shape, values.shape) == ((0, 8), (0, 2))


def test_training_keeps_the_validation_and_test_positions_out(classified, monkeypatch):
    seen, around = [], Neighbours.around

    def spy(*arguments):
        seen.append(around(*arguments))
        return seen[-1]

    monkeypatch.setattr(Neighbours, "around", spy)
    # Each game's positions go to all three parts, so that the held-out ones are near.
    parts = np.array(PARTS)[mirror_keys(from_frame(classified)) % 3]
    mixed = classified.with_columns(split=parts)
    train(mixed, ARM)
    keys = mirror_keys(np.concatenate([found for found, _ in seen]))
    near = {
        part: np.isin(keys, mirror_keys(from_frame(mixed.filter(split=part)))).sum()
        for part in PARTS
    }
    assert near["train"] > near["validation"] == near["test"] == 0


@pytest.mark.slow
def test_a_resumed_training_ends_with_the_same_weights(classified, tmp_path):
    class Crash(pl.Callback):
        def on_train_batch_start(self, trainer, module, batch, index):
            if (trainer.current_epoch, index) == (2, 3):
                raise ZeroDivisionError

    task = task_of(ARM)
    rows = task.rows_of(classified)
    whole = task.train(rows, 0, Hardware())[0].weights
    with pytest.raises(ZeroDivisionError):
        task.train(rows, 0, Hardware(), checkpoints=tmp_path, callbacks=[Crash()])
    resumed = task.train(rows, 0, Hardware(), checkpoints=tmp_path)[0].weights
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)


def test_an_unknown_part_is_named():
    with pytest.raises(ChessworthError, match="races, messages"):
        make_net("graph", {"without": "race"}, 8, 1)
