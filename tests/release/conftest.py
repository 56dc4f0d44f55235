"""Each release's folder holds what make_fixtures.py recorded with that release's code."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.lab.lab import Lab

RELEASES = ("deff785", "40a2748")
HERE = Path(__file__).parent
ANSWERS = {name: json.loads((HERE / name / "answers.json").read_text()) for name in RELEASES}

CHANGED_ON_PURPOSE = (
    "fairy_values(method=",
    "reports/scores/endgames-",
    "reports/scores/squares-",
    "reports/scores/influence.json/mse",
    "reports/scores/sweep.json/mse",
)
"""How the promises begin that the changelog gives an upgrade step for."""


def promised(kind):
    """What any release offered of this kind."""
    records = [json.loads((HERE / name / "promises.json").read_text()) for name in RELEASES]
    lines = {line for record in records for line in record.get(kind, ())}
    return {line for line in lines if not line.startswith(CHANGED_ON_PURPOSE)}


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def project(release, tmp_path, monkeypatch):
    """What a tiny run of the release left, as the current folder, which is not where it ran."""
    with tarfile.open(HERE / release / "project.tar.xz") as archive:
        archive.extractall(tmp_path / "lab", filter="data")
    monkeypatch.chdir(tmp_path / "lab")
    return Lab(tmp_path / "lab")


@pytest.fixture
def source(release, tmp_path):
    """The release's checkout, from git."""
    packed = subprocess.run(["git", "archive", release], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip(f"needs the commit {release} in git")
    (tmp_path / "release").mkdir()
    subprocess.run(["tar", "x"], input=packed.stdout, cwd=tmp_path / "release", check=True)
    return tmp_path / "release"
