import shutil
from pathlib import Path

import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.lab.params import read_params, update_params
from chessworth.lab.schema import check_params
from tests.conftest import ROOT


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(ROOT / "params.yaml", tmp_path))


@pytest.mark.parametrize(
    ("section", "values", "message"),
    [
        ("split", {"tset": 0.1}, r"split: unknown key 'tset' \(did you mean 'test'\?\)"),
        ("split", {"test": 0.95}, "split: validation and test must add up"),
        ("split", {"test": "0,1"}, r"split\.test: .* got '0,1'"),
        ("classify", {"walks": True}, "'walks' must be a number"),
        ("train_endgames.shared", {"learning_rate": -1}, r"shared\.learning_rate: .* got -1"),
        ("train_endgames.arms.degree", {"router": "degre"}, r"degree\.router: choose from"),
        ("sweep.endgames.space", {"widht": {"low": 2, "high": 3}}, "did you mean 'width'"),
        ("sweep.endgames.space", {"depth": {"low": 0, "high": 3}}, r"space\.depth"),
        ("hardwear", {"devices": 2}, "did you mean 'hardware'"),
    ],
)
def test_a_bad_key_or_value_is_named(path, section, values, message):
    update_params(section, values, path)
    with pytest.raises(ChessworthError, match=message):
        check_params(path)


def test_params_as_editors_save_them(path):
    expected = check_params(path)
    text = path.read_text().replace(": 0.001\n", ": 1e-3\n").replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    assert check_params(path) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"split:\n\ttest: 0.1\n", "line 2"),
        (b"split: {}\nsplit: {}\n", "line 2: found duplicate key"),
        (b"games: *.pgn\n", "starts with"),
        ("split: {}".encode("utf-16"), "UTF-8"),
        (b"", "no sections"),
    ],
)
def test_broken_files_name_the_cause(path, content, message):
    path.write_bytes(content)
    with pytest.raises(ChessworthError, match=message):
        read_params(path)


def test_an_update_changes_one_line_and_keeps_the_comments(path):
    before = path.read_text().splitlines()
    update_params("train_endgames.arms.wide", {"learning_rate": 1e-05}, path)
    after = path.read_text().splitlines()
    ((old, new),) = (pair for pair in zip(before, after, strict=True) if pair[0] != pair[1])
    assert old.partition("#")[2] == new.partition("#")[2] != ""
    assert check_params(path).train_endgames.arms["wide"].learning_rate == 1e-05
