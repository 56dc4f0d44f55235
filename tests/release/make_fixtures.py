"""Record what the release offers and writes. Run it on a clone of the release, not on this code:

git clone . ../release && git -C ../release checkout deff785
cd ../release && PYTHONPATH=$PWD/src:$PWD python ../chessworth/tests/release/make_fixtures.py
"""

import contextlib
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import surface
from tests.pipeline.lab import Lab

import chessworth

HERE = Path(__file__).parent
FENS = ["8/8/8/4k3/8/8/3PK3/8 w - - 0 1", "8/8/1r6/4k3/8/8/3QK3/8 b - - 0 1"]
STORED = ["params.yaml", "data/games/player", "data/labels", "data/splits", "data/classified"]
STORED += ["data/sections/multiway.json", "models", ".chessworth"]

os.environ["CHESSWORTH_CACHE"] = tempfile.mkdtemp()
promises = {"python": surface.python_api(), "flags": surface.flags()}
for name in surface.CALLS:
    with contextlib.chdir(tempfile.mkdtemp()):
        promises[name] = surface.command_output(name)

lab = Lab(chessworth.init(Path(tempfile.mkdtemp()) / "lab"))
lab.shrink()
lab.change({"train_endgames": {"arms": {"best": {"net": "pieces", "width": 8, "max_epochs": 2}}}})
lab.link_source()
lab.repro()
promises["project"] = {line for line in surface.project_files(lab.folder) if "best" not in line}
promises = {name: sorted(lines) for name, lines in promises.items()}
(HERE / "promises.json").write_text(json.dumps(promises, indent=0) + "\n")

models = sorted(path.parent for path in lab.folder.glob("models/**/model.json"))
answers = {
    "fens": FENS,
    "sweep": lab.sweep("endgames", "--arm=single", "--trials=2"),
    "models": {
        str(model.relative_to(lab.folder)): [
            value.score for value in chessworth.evaluate(FENS, evaluator=model)
        ]
        for model in models
    },
}
(HERE / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")

# Every logged model holds a copy of the source. That is in git, and the tests put it back.
for code in lab.folder.glob(".chessworth/artifacts/**/code/chessworth"):
    shutil.rmtree(code)
for bulky in ("*.svg", "*.html"):
    for path in lab.folder.glob(f".chessworth/artifacts/**/{bulky}"):
        path.unlink()
with tarfile.open(HERE / "project.tar.xz", "w:xz") as archive:
    for name in STORED:
        archive.add(lab.folder / name, name)
(HERE / "params.yaml").write_bytes(subprocess.check_output(["git", "show", "HEAD:params.yaml"]))
