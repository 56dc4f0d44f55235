"""Projects and params of the release keep running."""

import shutil
import sys

import pytest
from ruamel.yaml import YAML

import chessworth
from chessworth.lab.params import read_params
from chessworth.lab.schema import check_params
from tests.lab.lab import Lab
from tests.release import surface
from tests.release.conftest import HERE, PROMISES


@pytest.mark.xdist_group("repro")
def test_a_run_writes_the_same_files_with_the_same_columns_and_keys(finished):
    assert set(PROMISES["project"]) - surface.project_files(finished.folder) == set()


def test_setup_makes_the_old_params_fit_the_present_stages(stockfish, tmp_path, monkeypatch):
    lab = Lab(chessworth.init(tmp_path / "lab"))
    shutil.copy(HERE / "params.yaml", lab.folder)
    lab.run("chessworth", "setup")
    old, new = read_params(HERE / "params.yaml"), read_params(lab.folder / "params.yaml")
    assert new["shapley"] == old["shapley"]
    assert new["train_endgames"]["arms"] == old["train_endgames"]["arms"]
    monkeypatch.chdir(lab.folder)
    assert len(check_params().shapley.positions) == 9
    for stage in YAML().load(lab.folder / "dvc.yaml")["stages"].values():
        for name in stage.get("do", stage).get("params", []):
            values = new
            for key in name.partition(".$")[0].split("."):
                values = values[key]


@pytest.mark.slow
def test_a_project_from_the_old_init_runs_and_then_upgrades(stockfish, release, stored, tmp_path):
    maker = Lab(tmp_path)
    maker.environment["PYTHONPATH"] = str(release / "src")
    maker.run(sys.executable, "-m", "chessworth", "init", "old")
    lab = Lab(tmp_path / "old")
    shutil.copy(stored.folder / "params.yaml", lab.folder)  # the release's, made tiny
    lab.run("chessworth", "setup")
    assert "Running stage 'ingest@player'" in lab.run("dvc", "repro", "ingest@player")

    lab.run("git", "add", "--all")
    lab.run("git", "commit", "--message", "Run")
    lab.run("chessworth", "setup", "--upgrade")
    assert not (lab.folder / "src/chessworth/__main__.py").exists()
    assert "chessworth" in (lab.folder / "requirements.txt").read_text()
    assert {"endgames", "shapley"} <= set(lab.repro("endgames", "shapley"))
    assert (lab.folder / "models/endgames/best_small/model.json").is_file()
