"""A run and git: nothing tracked changes, pulls go through, and the manual's recipe shares data."""

import re
import subprocess

import pytest

import chessworth
from chessworth.lab.template import cached_outputs
from tests.conftest import ROOT
from tests.lab.lab import Lab


def test_git_ignores_every_output_that_dvc_keeps(tmp_path):
    """DVC would otherwise add it to a tracked .gitignore."""
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_text((ROOT / ".gitignore").read_text())
    outputs = {f"{out.replace('*', 'name')}/file" for out in cached_outputs(ROOT / "dvc.yaml")}
    ignored = subprocess.check_output(["git", "check-ignore", *outputs], cwd=tmp_path, text=True)
    assert outputs - set(ignored.split()) == set()


@pytest.mark.slow
def test_a_clone_runs_pulls_experiments_and_shares(stockfish, tmp_path):
    def clone(origin, name):
        origin.run("git", "clone", "--quiet", ".", str(tmp_path / name))
        return Lab(tmp_path / name)

    def change_upstream(text):
        (upstream.folder / "README.md").write_text(text)
        upstream.run("git", "commit", "--all", "--message", text)

    upstream = Lab(chessworth.init(tmp_path / "upstream"))
    upstream.change({"multiway": {"depth": 2}})
    change_upstream("Shrink")
    lab = clone(upstream, "lab")
    lab.repro("multiway")
    assert lab.run("git", "status", "--porcelain", "--untracked-files=no") == ""
    change_upstream("News")
    lab.run("git", "pull", "--ff-only")

    manual = (ROOT / "docs/experiments.md").read_text()
    recipe = re.search(r"## Share.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    lab.run("bash", "-ec", recipe.replace("/path/to/a/folder", str(tmp_path / "remote")))
    colleague = clone(lab, "colleague")
    colleague.run("dvc", "pull", "multiway")
    results = "data/results/multiway.npz"
    assert (colleague.folder / results).read_bytes() == (lab.folder / results).read_bytes()
    assert colleague.repro("multiway") == []

    change_upstream("More news")
    lab.run("git", "pull", "--no-rebase", "--no-edit")
    lab.run("dvc", "exp", "run", "-S", "multiway.depth=3", "multiway")
    assert re.search(r"multiway\.json +ami +-?[\d.]+ +-?[\d.]+", lab.run("dvc", "metrics", "diff"))
