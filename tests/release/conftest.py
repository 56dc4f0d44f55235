import json
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.lab.lab import Lab

RELEASE = "deff785"
HERE = Path(__file__).parent
PROMISES = json.loads((HERE / "promises.json").read_text())
ANSWERS = json.loads((HERE / "answers.json").read_text())


@pytest.fixture
def stored(tmp_path):
    """What a tiny run of the release left, in a folder other than the one where it ran."""
    with tarfile.open(HERE / "project.tar.xz") as archive:
        archive.extractall(tmp_path / "lab", filter="data")
    return Lab(tmp_path / "lab")


@pytest.fixture
def release(tmp_path):
    """The release's source, from git."""
    packed = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip(f"needs the commit {RELEASE} in git")
    (tmp_path / "release").mkdir()
    subprocess.run(["tar", "x"], input=packed.stdout, cwd=tmp_path / "release", check=True)
    return tmp_path / "release"
