"""A real project on a tiny corpus, driven as a user would drive it."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from ruamel.yaml import YAML

from chessworth.lab.params import read_params

ROOT = Path(__file__).parents[2]


def _overlay(base, changes):
    for key, value in changes.items():
        if isinstance(value, dict):
            base[key] = base.get(key) or {}
            _overlay(base[key], value)
        else:
            base[key] = value


class Lab:
    def __init__(self, folder, programs=None):
        self.folder = folder
        path = os.pathsep.join([str(programs or Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = {**os.environ, "PATH": path, "OMP_NUM_THREADS": "1"}
        self.environment["DVC_SITE_CACHE_DIR"] = str(folder.parent / f"{folder.name}-dvc")
        for role in ("AUTHOR", "COMMITTER"):
            self.environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}

    def start(self, *command, **options):
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, text=True, **options
        )

    def run(self, *command, status=0):
        """Standard output, or standard error where a failure is expected."""
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate(timeout=1200)
        assert process.returncode == status, output + errors
        return errors if status else output

    def repro(self, *arguments):
        """The stages that ran after `check`, which always comes first."""
        first, *others = re.findall(r"Running stage '(.+)'", self.run("dvc", "repro", *arguments))
        assert first == "check"
        return others

    def sweep(self, *arguments):
        return json.loads(self.run("chessworth", "sweep", *arguments, "--json"))

    def change(self, changes, arms=None):
        yaml, path = YAML(), self.folder / "params.yaml"
        params = yaml.load(path)
        _overlay(params, changes)
        for arm in set(params["train_endgames"]["arms"]) - set(
            arms or params["train_endgames"]["arms"]
        ):
            del params["train_endgames"]["arms"][arm]
        yaml.dump(params, path)

    def shrink(self):
        """Lay each study's tiny.yaml over params.yaml, so that every stage runs in a moment."""
        tiny = {}
        for path in sorted(ROOT.glob("tests/studies/*/tiny.yaml")):
            _overlay(tiny, read_params(path))
        self.change(tiny, arms=tiny["train_endgames"]["arms"])

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Lab(folder)

    def query(self, store, sql):
        with closing(sqlite3.connect(self.folder / ".chessworth" / store, timeout=60)) as database:
            return database.execute(sql).fetchall()

    def mlflow(self):
        from mlflow import MlflowClient

        return MlflowClient(f"sqlite:///{self.folder}/.chessworth/mlflow.db")

    def runs(self, study, condition=""):
        client = self.mlflow()
        return client.search_runs([client.get_experiment_by_name(study).experiment_id], condition)

    def metrics(self):
        return {path.name: path.read_text() for path in self.folder.glob("reports/metrics/*.json")}
