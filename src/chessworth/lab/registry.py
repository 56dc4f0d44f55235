"""How a study joins the lab: by import strings, so that nothing is loaded before it is needed."""

import functools
import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Part = Literal["settings", "stages", "sections", "commands", "public", "models", "checks", "sweeps"]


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
    sweeps: Mapping[str, str] = field(default_factory=dict)
    """What `chessworth sweep NAME` tunes."""


_CORE = Study(
    settings={
        "engine": "evaluators.settings:EngineSettings",
        "hardware": "learning.settings:Hardware",
        "ingest": "games.settings:Corpora",
        "split": "games.split:Split",
        "sweep": "lab.sweeps.settings:Sweep",
    },
    stages={name: f"lab.stages.{name}:run" for name in ("check", "ingest", "split", "report")},
    public={
        "ChessworthError": "compute.errors:ChessworthError",
        "Evaluation": "evaluators.protocol:Evaluation",
        "Evaluator": "evaluators.protocol:Evaluator",
        "download_lichess": "games.downloads:download_lichess",
        "download_syzygy": "games.downloads:download_syzygy",
        "evaluate": "lab.evaluators:evaluate",
        "ingest": "games.api:ingest",
        "init": "lab.template:init",
        "load_dataset": "lab.datasets:load_dataset",
        "open_evaluator": "lab.evaluators:open_evaluator",
        "register_models": "lab.registered:register_models",
        "sweep": "lab.sweeps.api:sweep",
    },
    checks={"engine": "lab.engine:check", "hardware": "learning.hardware:check"},
)


@functools.cache
def declared(part: Part) -> dict[str, str]:
    """Full import strings by name: the core's, then those of the studies in their order."""
    packages = {"chessworth": _CORE}
    for name in importlib.import_module("chessworth.studies").NAMES:
        package = f"chessworth.studies.{name}"
        packages[package] = importlib.import_module(package).STUDY
    return {
        name: f"{package}.{target}"
        for package, study in packages.items()
        for name, target in getattr(study, part).items()
    }


def load(part: Part, name: str) -> Any:
    module, _, attribute = declared(part)[name].partition(":")
    return getattr(importlib.import_module(module), attribute)
