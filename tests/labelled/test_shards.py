import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import from_boards
from chessworth.board.position import to_frame
from chessworth.compute.errors import ChessworthError
from chessworth.labelled import shards
from chessworth.labelled.shards import Shards, write_families


@pytest.fixture
def stored(tmp_path, random_boards, monkeypatch):
    """Families of four rows, whose `pawns` number them: 801 train, in four shards."""
    monkeypatch.setattr(shards, "SHARD_ROWS", 240)
    row = pl.int_range(1001)
    labels = to_frame(from_boards(random_boards[20:1021])).with_columns(
        pawns=row.cast(pl.Float32),
        family=row // 4,
        group=row // 20,
        split=pl.Series(["validation"] * 100 + ["test"] * 100 + ["train"] * 801),
    )
    assert write_families(tmp_path, labels) == {"train": 801, "validation": 100, "test": 100}
    return Shards(tmp_path)


def numbers(batches):
    return [batch.pawns.astype(int).tolist() for batch in batches]


@pytest.mark.parametrize("size", [1, 64, 300, 2000])
def test_an_epoch_has_every_training_row_once(stored, size):
    batches = numbers(stored.epoch(size, seed=0, epoch=0))
    assert len(batches) == stored.batch_count("train", size)
    assert all(len(batch) == size for batch in batches[:-1])
    assert sorted(np.concatenate(batches)) == list(range(200, 1001))


def test_the_order_follows_from_seed_and_epoch(stored):
    first = numbers(stored.epoch(64, 0, 0))
    assert first == numbers(stored.epoch(64, 0, 0))
    assert first != numbers(stored.epoch(64, 0, 1)) != numbers(stored.epoch(64, 1, 0))


def test_families_stay_together_and_columns_in_step(stored, random_boards):
    (batch,) = stored.epoch(2000, 0, 0)
    row = batch.pawns.astype(int)
    assert (batch.positions == from_boards(random_boards[20:1021])[row]).all()
    assert (batch.game == row // 20).all()
    cut_by_shards = 3
    assert np.count_nonzero(np.diff(batch.family)) <= 200 + cut_by_shards


def test_devices_share_each_batch_and_none_is_idle(stored):
    whole = numbers(stored.epoch(100, 0, 0))
    parts = [numbers(stored.epoch(100, 0, 0, device, 3)) for device in range(3)]
    for batch, *shares in zip(whole, *parts, strict=True):
        assert min(map(len, shares)) >= 2
        assert set(np.concatenate(shares)) == set(batch)
        assert len(batch) < 100 or sum(map(len, shares)) == 100


def test_a_capped_read_is_a_sample_that_batches_repeat(stored):
    sample = stored.read("train", 300).pawns
    assert len(sample) == 300
    assert abs(sample.mean() - 600) < 80
    assert np.concatenate(numbers(stored.batches("train", 7, 300))).tolist() == sample.tolist()


def test_it_knows_its_positions_and_their_mirror_images(stored, random_boards):
    boards = [random_boards[30], random_boards[520], random_boards[520].mirror()]
    assert stored.contains("train", from_boards(boards)).tolist() == [False, True, True]


def test_a_cut_shard_is_named(stored):
    shard = stored.folder / "test-00000.npy"
    shard.write_bytes(shard.read_bytes()[:500])
    with pytest.raises(ChessworthError, match=r"test-00000\.npy is missing or damaged"):
        stored.read("test")
