"""`setup` and `check` on projects that are mistyped, or from a release."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

import chessworth
from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError
from chessworth.lab import template
from chessworth.lab.params import read_params, update_params
from tests.conftest import ROOT


def setup(*options):
    result = CliRunner().invoke(build_app(), ["setup", *options, "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.fixture
def project(stockfish, tmp_path, monkeypatch):
    monkeypatch.chdir(chessworth.init(tmp_path / "lab"))
    shutil.copy(template.DEFAULT_PARAMS, "params.yaml")
    return Path.cwd()


def test_the_shipped_params_need_nothing(project):
    before = Path("params.yaml").read_bytes()
    assert setup()["added"] == []
    assert Path("params.yaml").read_bytes() == before


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ({"path": "engines/stokfish"}, "engines/stokfish, which does not exist"),
        ({"options": {"SyzygyPath": "tabels"}}, "tabels"),
    ],
)
def test_a_mistyped_engine_stops_setup_and_stays(project, stockfish, monkeypatch, engine, message):
    monkeypatch.setenv("CHESSWORTH_STOCKFISH", str(stockfish))
    update_params("engine", engine)
    before = Path("params.yaml").read_bytes()
    with pytest.raises(ChessworthError, match=message):
        setup()
    assert Path("params.yaml").read_bytes() == before


def test_committed_outputs_that_dvc_now_keeps_leave_git_and_stay_on_disk(project):
    table, score, own = "reports/squares/values.csv", "reports/scores/fairy.json", "reports/mine.md"
    for name in (table, score, own):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("1")
    subprocess.run(["git", "add", "--force", "reports"], check=True)
    assert template.untrack_cached_outputs() == [table]
    tracked = subprocess.check_output(["git", "ls-files", "reports"], text=True)
    assert set(tracked.split()) == {score, own}
    assert Path(table).read_text() == "1"


def leaves(values, path=()):
    if not isinstance(values, dict):
        return {path: values}
    return {k: v for key in values for k, v in leaves(values[key], (*path, key)).items()}


@pytest.mark.slow
@pytest.mark.parametrize("release", ["deff785", "40a2748"])
def test_a_releases_params_fit_the_present_stages_in_a_checkout(project, monkeypatch, release):
    """There, the params.yaml beside the source is the user's own."""
    from dvc.repo import Repo

    monkeypatch.setattr(template, "ROOT", project)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(project.parent / "dvc"))
    shutil.copy(ROOT / "tests/release" / release / "params.yaml", project)
    update_params("engine", {"path": "stockfish"})
    before = leaves(read_params())
    added = setup()["added"]
    after = leaves(read_params())
    assert {key: after[key] for key in before if key in after} == before
    assert not [name for name in added if name.startswith("label_squares")]
    assert setup()["added"] == []

    with Repo() as repository:
        stages = repository.index.stages
        outputs = [Path(out.fs_path) for stage in stages for out in stage.outs]
        for stage in stages:
            for params in stage.params:
                assert params.read_params().keys() == set(params.params), stage.name
            for path in (Path(dependency.fs_path) for dependency in stage.deps):
                is_made = any(path.is_relative_to(o) or o.is_relative_to(path) for o in outputs)
                assert is_made or path.exists(), (stage.name, path)


def test_an_older_pipeline_is_refused_until_it_is_upgraded(project, tmp_path, monkeypatch):
    newer = shutil.copytree(project, tmp_path / "newer")
    update_params("stages.check", {"meta": {"format": 99}}, newer / "dvc.yaml")
    monkeypatch.setattr(template, "ROOT", newer)
    with pytest.raises(ChessworthError, match="setup --upgrade"):
        setup()
    Path("requirements.txt").write_text("chessworth==0.1\nchessworth-extras==2\n")
    setup("--upgrade")
    assert Path("dvc.yaml").read_text() == (newer / "dvc.yaml").read_text()
    assert Path("requirements.txt").read_text() == template.requirement() + "chessworth-extras==2\n"
