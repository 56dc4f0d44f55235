"""Programs written against a release keep working."""

import pytest

from tests.release import surface
from tests.release.conftest import promised


def test_functions_keep_their_arguments_and_results_their_fields():
    assert promised("python") - surface.python_api() == set()


def test_commands_keep_their_flags():
    assert promised("flags") - surface.flags() == set()


@pytest.mark.parametrize("name", surface.CALLS)
def test_commands_keep_their_json_keys_and_files(stockfish, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert promised(name)
    assert promised(name) - surface.command_output(name) == set()


@pytest.mark.xdist_group("repro")
def test_a_run_writes_the_same_files_with_the_same_columns_and_keys(finished):
    assert promised("project") - surface.project_files(finished.folder) == set()
