"""Install the package away from the checkout, and run the whole pipeline with it."""

import json
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.lab.lab import Lab

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("packaging")]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """A new virtual environment. The two installs share it, as its libraries take minutes."""
    folder = tmp_path_factory.mktemp("clean")
    Lab(folder).run(sys.executable, "-m", "venv", "env")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        yield Lab(folder, programs=folder / "env/bin")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_makes_a_project_that_runs(stockfish, clean, tmp_path, source):
    if source == "wheel":
        Lab(tmp_path).run("python", "-m", "build", "--outdir", str(tmp_path), str(ROOT))
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    clean.run("pip", "uninstall", "--yes", "chessworth")
    clean.run("pip", "install", "--no-compile", "-c", str(ROOT / "constraints.txt"), str(package))
    assert str(clean.folder) in clean.run("python", "-c", "import chessworth; print(chessworth)")

    clean.run("chessworth", "init", str(tmp_path / "lab"))
    lab = Lab(tmp_path / "lab", programs=clean.folder / "env/bin")
    assert not (lab.folder / "src").exists()
    assert "chessworth @ " in (lab.folder / "requirements.txt").read_text()
    assert json.loads(lab.run("chessworth", "setup", "--json"))["added"] == []
    worth = json.loads(lab.run("chessworth", "worth", "r3k3/8/8/8/8/8/8/3QK3 w", "--json"))
    values = {piece["square"]: piece["value"] for piece in worth["pieces"]}
    assert values["d1"] > values["a8"] > 0

    lab.shrink()
    if source == "git":  # pip builds the same wheel from it, so one stage is enough
        assert lab.repro("multiway") == ["multiway"]
    else:
        assert lab.repro()[-1] == "report"
        check_the_installed_pipeline(lab, clean, tmp_path)


def check_the_installed_pipeline(lab, clean, tmp_path):
    fairy = json.loads(clean.run("chessworth", "fairy", "--json"))
    assert fairy["values"]["rook"] < fairy["values"]["queen"]
    games = "data/starter/kasparov.pgn.zst"
    lab.run("chessworth", "coach", games, "--player=Kasparov", "--latest=2", "--out=lessons")
    assert (lab.folder / "lessons/moves.csv").exists()
    match = lab.run("chessworth", "match", "tuned", "material", "--games=20", "--depth=2", "--json")
    assert json.loads(match)["elo"] > 0

    (stage,) = clean.folder.glob("env/lib/*/site-packages/chessworth/studies/multiway/stages.py")
    stage.write_text(stage.read_text() + "# a comment\n")
    assert lab.repro() == []
    stage.write_text(stage.read_text() + "CHANGED = True\n")
    assert lab.repro()[0] == "multiway"

    lab.environment["CHESSWORTH_CACHE"] = str(tmp_path / "cache")
    tables = json.loads(lab.run("chessworth", "tables", "--json"))
    assert {Path(table).parent for table in tables} == {tmp_path / "cache/tables"}
