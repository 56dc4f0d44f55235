import shutil
from pathlib import Path

import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.params import read_params, update_params
from chessworth.lab.registry import load
from chessworth.lab.schema import check_params
from chessworth.lab.template import DEFAULT_PARAMS
from tests.conftest import ROOT


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(DEFAULT_PARAMS, tmp_path / "params.yaml"))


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
def test_a_bad_key_or_value_is_named(path, section, values, message, monkeypatch):
    (path.parent / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(path.parent)
    update_params(section, values, path)
    with pytest.raises(ChessworthError, match=message):
        load("checks", "sweep")(check_params(path).sweep)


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


def test_an_update_changes_one_line_and_keeps_the_comments(tmp_path):
    text = "# Top\narms:  # by name\n  wide: {widen: 4, seed: null}  # four\n\n# Next\nsplit: {}\n"
    (path := tmp_path / "params.yaml").write_text(text)
    update_params("arms.wide", {"rate": 1e-05}, path)
    assert path.read_text().split() == text.replace("{widen", "{rate: 1e-05, widen").split()
    assert read_params(path)["arms"]["wide"]["rate"] == 1e-05


ONLY_IN_THE_DEFAULT_RUN = {
    "label_squares.squares.ply_step",
    "label_squares.player.ply_step",
    "squares.adjusted.shrinkage",
}
"""It labels fewer plies than a user's own params do, and the shrinkage counts labels."""


def departures(settings, path, fallback=None):
    """The keys whose value is not the one that deleting them, or their group, would give.

    The entries of a mapping, such as arms, are definitions, and so have no such value.
    """
    for name in settings.model_fields_set:
        value, field = getattr(settings, name), type(settings).model_fields[name]
        key = f"{path}.{name}".lstrip(".")
        defaults = [] if field.is_required() else [field.get_default(call_default_factory=True)]
        if isinstance(value, Settings):
            yield from departures(value, key, *defaults)
        elif not isinstance(value, dict):
            defaults += [getattr(fallback, name)] if fallback else []
            if any(value != default for default in defaults):
                yield key


def test_deleting_a_shipped_key_changes_nothing(path):
    assert set(departures(check_params(path), "")) <= ONLY_IN_THE_DEFAULT_RUN
    update_params("split", {"test": 0.2}, path)
    assert "split.test" in departures(check_params(path), "")
