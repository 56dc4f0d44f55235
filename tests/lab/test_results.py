import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.games.split import Split
from chessworth.lab.results import load_results, results_path, save_results, write_score
from chessworth.learning.intervals import Interval


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_results_come_back_as_they_were():
    plain = {(1, "a"): [Interval(1.0, 0.5, 2.0), Split(seed=3), Path("x"), frozenset({2}), None]}
    frame, array = pl.DataFrame({"a": [1, None]}, {"a": pl.UInt8}), np.eye(2, dtype=np.float32)
    save_results("study", plain=plain, frame=frame, array=array)
    loaded = load_results("study")
    assert loaded["plain"] == plain
    assert isinstance(loaded["plain"][1, "a"][0], Interval)
    assert loaded["frame"].equals(frame)
    np.testing.assert_array_equal(loaded["array"], array, strict=True)


@pytest.mark.parametrize("kind", ["pathlib:Path", "chessworth.lab.results:Path"])
def test_a_file_can_describe_nothing_but_results(kind):
    save_results("study")
    document = json.dumps({"format": 1, "results": {kind: {"dict": []}}}).encode()
    np.savez(buffer := io.BytesIO(), document=np.frombuffer(document, np.uint8))
    results_path("study").write_bytes(buffer.getvalue())
    with pytest.raises(ChessworthError, match="is no result"):
        load_results("study")


def test_a_score_leaves_out_what_is_unknown():
    write_score("arm", "val_mse", Interval(0.123456, np.nan, np.nan), 0.5)
    assert json.loads(Path("reports/scores/arm.json").read_text()) == {
        "val_mse": 0.1235,
        "accuracy": 0.5,
    }
