import operator

import pytest

from chessworth.compute.executors import run_shards, stream_shards


def test_dasks_own_variable_sends_nothing_to_a_cluster(monkeypatch):
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", "no address")
    assert sorted(run_shards(operator.neg, [1, 2])) == [(0, -1), (1, -2)]


@pytest.mark.parametrize("ahead", [1, 3])
def test_a_stream_keeps_its_order_and_reads_only_so_far_ahead(ahead):
    made, results = [], []
    shards = (made.append(number) or number for number in range(10))
    for result in stream_shards(operator.neg, shards, ahead):
        assert len(made) - len(results) <= ahead
        results.append(result)
    assert results == [-number for number in range(10)]
