import csv
import dataclasses
import json
import resource
import signal
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from chessworth.compute.atomic import atomic_folder, to_json, write_text
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import read_parquet, write_csv, write_parquet

NOISE = pl.DataFrame({"x": np.random.default_rng(0).random(400_000)})


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_text(path, "x" * 3_000_000),
        lambda path: write_parquet(path, NOISE),
        lambda path: write_csv(path, NOISE),
    ],
)
def test_a_write_that_runs_out_of_space_keeps_the_old_file(tmp_path, write):
    path = tmp_path / "out"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(ChessworthError, match="Free some space"):
            write(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def fill(name, fail):
        with atomic_folder(tmp_path / "model") as scratch:
            (scratch / name).touch()
            if fail:
                raise KeyboardInterrupt

    fill("first", False)
    fill("second", False)
    with pytest.raises(KeyboardInterrupt):
        fill("third", True)
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "second"]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "+x", "-x", "@x", " =x", 'a,"b"']
    write_csv(tmp_path / "out.csv", pl.DataFrame({"name": names, "value": -1}))
    with (tmp_path / "out.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [[f"'{name}", "-1"] for name in names[:-1]] + [[names[-1], "-1"]]


def test_damaged_and_newer_tables_are_named(tmp_path):
    path = tmp_path / "table[1].parquet"
    write_parquet(path, NOISE.head())
    assert read_parquet(path).equals(NOISE.head())
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ChessworthError, match="damaged"):
        read_parquet(path)
    NOISE.head().write_parquet(path, metadata={"chessworth_format": "99"})
    with pytest.raises(ChessworthError, match="Upgrade"):
        read_parquet(path)


def test_json_is_strict():
    record = dataclasses.make_dataclass("Record", ["path", "count"])(Path("é"), np.int64(3))
    values = [np.array([1, np.nan]), np.float32("inf"), np.float64("nan"), {np.int64(2): record}]
    assert json.loads(to_json(values)) == [[1, None], None, None, {"2": {"path": "é", "count": 3}}]
