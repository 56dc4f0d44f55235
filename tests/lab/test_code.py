"""A stage goes stale with its own code, and with no other."""

import ast
import re
import subprocess
import sys
from collections import Counter, defaultdict
from importlib.metadata import version
from pathlib import Path

import pytest

import chessworth
from chessworth.compute.sources import PACKAGE, fingerprint
from chessworth.lab.registry import declared
from chessworth.lab.stages.check import stage_files
from tests.conftest import ROOT

LAUNCHER = {PACKAGE / name for name in ("compute/errors.py", "lab/project.py", "lab/registry.py")}
STAGES = [name for name in declared("stages") if name != "check"]


def stale_after(*patterns):
    """The stages that depend on a file that one of these patterns names."""
    edited = {path for pattern in patterns for path in PACKAGE.glob(pattern)}
    assert edited
    return {stage for stage in STAGES if stage_files(stage) & edited}


@pytest.mark.xdist_group("repro")
def test_a_stage_imports_no_code_that_it_does_not_depend_on(finished):
    imported = {}
    for line in (finished.folder.parent / "imports").read_text().splitlines():
        stage, path = line.split(" ", 1)
        imported.setdefault(stage, set()).add(Path(path))
    ran = {stage.partition("@")[0] for stage in finished.stages}
    assert imported.keys() == {"check", *ran}
    for stage in ran:
        listed = (finished.folder / "data/checked/code" / stage).read_text().split()[1::2]
        unlisted = imported[stage] - LAUNCHER - {PACKAGE / name for name in listed}
        assert {path for path in unlisted if path.name != "__init__.py"} == set(), stage


def test_every_stage_of_dvc_yaml_depends_on_its_code():
    from ruamel.yaml import YAML

    text = (ROOT / "dvc.yaml").read_text()
    assert len(text.splitlines()) <= 300
    for name, stage in YAML().load(text)["stages"].items():
        stage = stage.get("do", stage)
        assert stage["cmd"].split()[3] == name
        assert stage.get("always_changed") or f"data/checked/code/{name}" in stage["deps"]


def test_a_pages_text_reruns_only_the_report():
    assert stale_after("**/*.html", "**/*.css", "**/*.js", "**/page/*.py") == {"report"}


def test_a_command_reruns_nothing():
    assert stale_after("cli/**/*.py", "**/command*.py", "studies/*/api.py") == set()


def test_a_method_reruns_only_its_study():
    assert stale_after("studies/multiway/method/*.py") == {"multiway", "report"}
    assert stale_after("studies/shapley/method/*.py") == {"shapley", "report"}
    assert "label_squares" in stale_after("evaluators/uci.py")


def test_training_does_not_depend_on_the_engines_client():
    assert {stage for stage in stale_after("evaluators/uci.py") if "train" in stage} == set()


def test_a_stage_depends_on_its_libraries_and_on_the_shipped_data_that_it_reads():
    training = fingerprint(stage_files("train_endgames"))
    for library in ("torch", "numba"):
        assert f"{version(library).partition('+')[0]}  {library}\n" in training
    assert "torch" not in fingerprint(stage_files("ingest")).split()
    assert "arena" in stale_after("**/pesto.csv")
    assert stale_after("**/*.npz")


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_every_public_name_is_typed_and_documented():
    tree = ast.parse((PACKAGE / "__init__.py").read_bytes())
    typed = {
        node.name
        for node in ast.walk(tree)
        if getattr(node, "asname", 0) and node.asname == node.name
    }
    assert typed == set(chessworth.__all__)
    manual = (ROOT / "docs/api.md").read_text()
    assert [name for name in typed if f"`{name}" not in manual] == []


def test_the_branches_of_make_run_wait_for_nothing_but_their_own_earlier_stages():
    drawn = subprocess.check_output([sys.executable, "-m", "dvc", "dag", "--dot"], cwd=ROOT)
    needs = defaultdict(set)
    for earlier, later in re.findall(r'"(\S+)" -> "(\S+)"', drawn.decode()):
        needs[later].add(earlier)

    makefile = (ROOT / "Makefile").read_text().replace("\\\n", "")
    left = needs.keys() - {"register", "report"}
    for branch in re.findall(r"(?m)^(?:MIDDLEGAMES|ENDGAMES) := (.*)", makefile):
        done = {"check"}
        for target in branch.split():
            stages = {stage for stage in left if target in (stage, stage.partition("@")[0])}
            assert stages, target
            assert all(needs[stage] <= done for stage in stages), target
            done |= stages
            left -= stages
    assert not left
