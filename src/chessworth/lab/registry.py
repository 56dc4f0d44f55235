"""How a study joins the lab: by import strings, so that nothing is loaded before it is needed."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Declaration = Literal[
    "settings",
    "stages",
    "sections",
    "commands",
    "public",
    "models",
    "checks",
    "datasets",
    "tasks",
    "arms",
]


@dataclass(frozen=True)
class Study:
    """Every value is "module:name", with the module given from the study's folder."""

    settings: Mapping[str, str] = field(default_factory=dict)
    """The type of each of its sections of params.yaml."""
    stages: Mapping[str, str] = field(default_factory=dict)
    """What `python -m chessworth.stage NAME [ARGUMENT...]` calls."""
    sections: Mapping[str, str] = field(default_factory=dict)
    """What draws a section of the report, given the results that a stage saved under its name."""
    commands: Mapping[str, str] = field(default_factory=dict)
    """Typer commands."""
    public: Mapping[str, str] = field(default_factory=dict)
    """Names in the `chessworth` package."""
    models: Mapping[str, str] = field(default_factory=dict)
    """By a saved model's `study`, what turns the model and its name into an evaluator."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """What the `check` stage calls with the settings of a section, before any work.

    It raises a ChessworthError, or returns texts by path. Those are written under data/checked,
    for stages to depend on.
    """
    datasets: Mapping[str, str] = field(default_factory=dict)
    """What `load_dataset(NAME)` calls with the project's folder and one split."""
    tasks: Mapping[str, str] = field(default_factory=dict)
    """By the study's name, its subclass of `lab.task.Task`, if it trains nets."""
    arms: Mapping[str, str] = field(default_factory=dict)
    """By the same name, that task's `params_type`, which loads without torch."""


_CORE = Study(
    settings={
        "engine": "evaluators.settings:EngineSettings",
        "hardware": "learning.settings:Hardware",
        "ingest": "games.settings:Corpora",
        "split": "games.split:Split",
        "sweep": "lab.arms:Sweep",
    },
    stages={
        **{name: f"lab.stages.{name}:run" for name in ("check", "ingest", "split", "report")},
        "register": "lab.registered:run",
    },
    commands={name: f"cli.models:{name}" for name in ("compare", "promote")},
    public={
        "Batch": "learning.batch:Batch",
        "ChessworthError": "compute.errors:ChessworthError",
        "Evaluation": "evaluators.protocol:Evaluation",
        "Evaluator": "evaluators.protocol:Evaluator",
        "compare": "lab.compare.api:compare",
        "download_lichess": "games.downloads:download_lichess",
        "download_syzygy": "games.downloads:download_syzygy",
        "evaluate": "lab.evaluators:evaluate",
        "ingest": "games.api:ingest",
        "init": "lab.template:init",
        "load_dataset": "lab.datasets:load_dataset",
        "open_evaluator": "lab.evaluators:open_evaluator",
        "prepare_positions": "labelled.split:prepare_positions",
        "promote": "lab.compare.api:promote",
        "read_positions": "labelled.reader:read_positions",
        "register_models": "lab.registered:register_models",
        "sweep": "lab.sweeps.driver:sweep",
    },
    checks={
        "engine": "lab.engine:check",
        "hardware": "learning.hardware:check",
        "sweep": "lab.arms:check",
    },
)


@functools.cache
def declared(kind: Declaration) -> dict[str, str]:
    """Full import strings by name: the core's, then those of the studies in their order."""
    packages = {"chessworth": _CORE}
    for name in importlib.import_module("chessworth.studies").NAMES:
        package = f"chessworth.studies.{name}"
        packages[package] = importlib.import_module(package).STUDY
    return {
        name: f"{package}.{target}"
        for package, study in packages.items()
        for name, target in getattr(study, kind).items()
    }


def load(kind: Declaration, name: str) -> Any:
    return pkgutil.resolve_name(declared(kind)[name])
