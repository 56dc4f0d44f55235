"""Record what a release offers and writes. Run it on a clone of the release, not on this code:

git clone . ../release && git -C ../release checkout COMMIT && cd ../release
PYTHONPATH=$PWD/src:$PWD python ../chessworth/tests/release/make_fixtures.py SCRATCH_FOLDER
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import stored
import surface

import chessworth
from tests.lab.lab import Lab

RELEASE = Path.cwd()
COMMIT = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], text=True).strip()
TARGET = Path(__file__).parent / COMMIT
PLUGIN_ARM = {"net": "plugins/cnn.py:Cnn", "options": {"channels": 2}, "max_epochs": 1}
KEPT = [
    "params.yaml",
    "plugins/cnn.py",
    "data/games/player",
    "data/labels",
    "data/splits",
    "data/classified",
    "data/results",
    "data/sections",
    "models",
    "match",
    "exported.csv",
    "reports/arena/tuned.csv",
    ".chessworth",
]


def run_project(folder):
    """A tiny run with a plug-in, then a sweep, a match and an export. It resumes if cut off."""
    lab = Lab(folder)
    if not folder.exists():
        chessworth.init(folder)
        lab.shrink()
        lab.change({"train_endgames": {"arms": {"cnn": PLUGIN_ARM}}})
    lab.repro()
    lab.run("chessworth", "match", "tuned", "pesto", "--games=4", "--depth=1", "--out=match")
    lab.run("chessworth", "export", "adjusted", "--out=exported.csv")
    return lab


def documented(lines):
    """Those whose last name the user docs show as code."""
    pages = [RELEASE / "README.md", *RELEASE.glob("docs/*.md")]
    text = "".join(page.read_text() for page in pages if page.name != "architecture.md")
    code = " ".join(re.findall(r"```.*?```|`.+?`", text, re.DOTALL))
    shown = set(re.findall(r"[\w-]+", code)) | set(re.findall(r"[\w-]+\.\w+", code))

    def last_name(line):
        if "(" in line:
            return re.search(r"\(\**(\w+)", line)[1]
        return re.search(r"[\w-]+(\.(csv|json|parquet|svg|html|npz|pgn|graphml))?$|$", line)[0]

    return sorted(line for line in lines if last_name(line) in shown)


def promises(lab):
    found = {"python": documented(surface.python_api()), "flags": sorted(surface.flags())}
    for name in surface.CALLS:
        with contextlib.chdir(tempfile.mkdtemp()):
            found[name] = documented(surface.command_output(name))
    files = surface.project_files(lab.folder)
    return found | {"project": documented(line for line in files if "cnn" not in line)}


def answers(lab):
    sweep = lab.sweep("endgames", "--arm=single", "--trials=2")
    with contextlib.chdir(lab.folder):
        models = sorted(path.parent for path in Path().glob("models/**/model.json"))
        results = sorted(path.stem for path in Path().glob("data/results/*.npz"))
        tables = ["exported.csv", "reports/arena/tuned.csv"]
        return {
            "sweep": sweep,
            "models": {str(model): stored.model_scores(model) for model in models},
            "datasets": {name: stored.dataset(".", name) for name in ("endgames", "squares")},
            "results": {name: stored.result_total(name) for name in results},
            "tables": {table: stored.table_pawns(table) for table in tables},
            "summary": json.loads(lab.run("chessworth", "summary", "--json")),
        }


def archive(lab):
    """Without figures, and without each logged model's copy of the source, which git holds."""

    def is_bulky(member):
        is_artifact = member.name.startswith(".chessworth/artifacts")
        return is_artifact and re.search(r"/code/chessworth$|\.(svg|html|csv)$", member.name)

    with tarfile.open(TARGET / "project.tar.xz", "w:xz") as packed:
        for name in KEPT:
            packed.add(lab.folder / name, name, filter=lambda m: None if is_bulky(m) else m)


os.environ["CHESSWORTH_CACHE"] = tempfile.mkdtemp()
TARGET.mkdir(exist_ok=True)
project = run_project(Path(sys.argv[1]).absolute() / "lab")
(TARGET / "answers.json").write_text(json.dumps(answers(project), indent=1) + "\n")
(TARGET / "promises.json").write_text(json.dumps(promises(project), indent=0) + "\n")
archive(project)
shutil.copy(RELEASE / "params.yaml", TARGET)
